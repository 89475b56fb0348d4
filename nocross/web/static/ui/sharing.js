// Games that leave and enter the page, as links and as files.

import { PEOPLE } from "../play/match.js";
import { readGameFile } from "../records/file.js";
import { linkFragment, positionFromLink } from "../records/link.js";
import { recordToJson } from "../records/record.js";
import { excerpt } from "../text/refusal.js";
import { t } from "../text/translate.js";
import { connectDialog } from "./dialogs.js";
import { byId, html, onClick, typedById } from "./dom.js";
import { playersOfMoves } from "./names.js";
import { notify, notifyRefusal } from "./notices.js";

/** @import { Play } from "../play/play.js" */
/** @import { GameRecord } from "../records/record.js" */
/** @import { Message } from "../text/translate.js" */
/** @import { Tab } from "./tab.js" */

/** @param {Play} play @param {Tab} tab */
export function connectSharing(play, tab) {
  const link = typedById("link", HTMLInputElement);
  const picker = typedById("file", HTMLInputElement);
  const dialog = connectDialog("share", () => {
    link.value = new URL(linkFragment(play.position), location.href).href;
    byId("copy").textContent = t("copy");
  });
  onClick("copy", async () => {
    if (await copy(link)) byId("copy").textContent = t("copied");
  });
  onClick("download", () => download(play));
  onClick("upload", () => picker.click());
  picker.addEventListener("change", async () => {
    const file = picker.files?.[0];
    if (!file) return;
    dialog.close();
    try {
      const { games: count, ...record } = await readGameFile(file, play.siteRules);
      open(tab, record, { key: count > 1 ? "openedFirst" : "opened", values: { count } });
    } catch (error) {
      notifyRefusal("game", error, "badFile", { name: excerpt(file.name) });
    }
    picker.value = ""; // so that the same file can be chosen again
  });
  window.addEventListener("hashchange", () => location.hash && openLink(location.hash, tab, true));
}

/** @param {HTMLInputElement} field */
async function copy(field) {
  field.select();
  try {
    await navigator.clipboard.writeText(field.value);
    return true;
  } catch {
    return document.execCommand("copy"); // plain HTTP has no clipboard API
  }
}

/** @param {Play} play */
function download({ seating }) {
  const players =
    seating.stints.length > 0
      ? [0, 1].map((seat) => playersOfMoves(seating, seat, seating.position.moves.length))
      : seating.players;
  const text = `${JSON.stringify(recordToJson({ ...seating, players }))}\n`;
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  html("a", { href, download: "nocross-game.json" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {string} fragment @param {Tab} tab @param {boolean} [hasOwnEntry] as for `Tab.open` */
export function openLink(fragment, tab, hasOwnEntry) {
  try {
    const record = { position: positionFromLink(fragment), players: null };
    open(tab, record, { key: "opened" }, hasOwnEntry);
  } catch (error) {
    tab.claimEntry();
    notifyRefusal("game", error, "badLink");
  }
}

/**
 * It opens for two people, so that nobody moves in it unasked.
 * @param {Tab} tab @param {GameRecord} record @param {Message} message @param {boolean} [hasOwnEntry]
 */
function open(tab, record, message, hasOwnEntry) {
  const { id, hasMoves } = tab;
  tab.open({ ...record, ...PEOPLE }, hasOwnEntry);
  const wayBack = { label: /** @type {const} */ ("backToMine"), run: () => tab.reopen(id) };
  notify("game", message, hasMoves && id !== tab.id ? wayBack : undefined);
}
