// Games that leave and enter the page, as links and as files.

import { readGameFile } from "../records/file.js";
import { linkFragment, positionFromLink } from "../records/link.js";
import { recordToJson } from "../records/record.js";
import { excerpt } from "../text/refusal.js";
import { t } from "../text/translate.js";
import { connectDialog } from "./dialogs.js";
import { byId, html, onClick, typedById } from "./dom.js";
import { dismiss, notify, notifyRefusal } from "./notices.js";
import { playerName } from "./status.js";

/** @import { Rules } from "../game/rules.js" */
/** @import { Play } from "../play/play.js" */
/** @import { GameRecord } from "../records/record.js" */

/** @param {Play} play @param {Rules} siteRules */
export function connectSharing(play, siteRules) {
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
      const { games, ...record } = await readGameFile(file, siteRules);
      open(play, record, games > 1 ? t("openedFirst", { count: games }) : t("opened"));
    } catch (error) {
      notifyRefusal("game", error, "badFile", { name: excerpt(file.name) });
    }
    picker.value = ""; // so that the same file can be chosen again
  });
  play.addEventListener("move", () => dismiss("game"));
  window.addEventListener("hashchange", () => openLink(play));
  openLink(play);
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
  const players = seating.opponent
    ? [0, 1].map((seat) => playerName(seating, seat))
    : seating.players;
  const text = `${JSON.stringify(recordToJson({ ...seating, players }))}\n`;
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  html("a", { href, download: "nocross-game.json" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {Play} play */
function openLink(play) {
  const { hash, pathname, search } = location;
  if (!hash) return;
  // Left in the address, the link would undo later moves on a reload.
  history.replaceState(null, "", pathname + search);
  try {
    open(play, { position: positionFromLink(hash), players: null }, t("opened"));
  } catch (error) {
    notifyRefusal("game", error, "badLink");
  }
}

/** It opens for two people, so that nobody moves in it unasked. @param {Play} play @param {GameRecord} record @param {string} message */
function open(play, record, message) {
  const mine = play.match;
  play.begin({ ...record, opponent: null, seat: record.position.mover });
  const wayBack = { label: /** @type {const} */ ("backToMine"), run: () => play.begin(mine) };
  notify("game", message, mine.position.moves.length > 0 ? wayBack : undefined);
}
