// Games leave and enter the page as links.

import { PEOPLE } from "../play/match.js";
import { linkFragment, positionFromLink } from "../records/link.js";
import { t } from "../text/translate.js";
import { connectDialog } from "./dialogs.js";
import { byId, onClick, typedById } from "./dom.js";
import { notify, notifyRefusal } from "./notices.js";

/** @import { Play } from "../play/play.js" */
/** @import { GameRecord } from "../records/record.js" */
/** @import { Message } from "../text/translate.js" */
/** @import { Tab } from "./tab.js" */

/**
 * @param {Play} play
 * @param {Tab} tab
 */
export function connectSharing(play, tab) {
  const link = typedById("link", HTMLInputElement);
  const present = () => new URL(linkFragment(play.position), location.href).href;
  const fill = () => {
    link.value = present();
    byId("copy").textContent = t("copy");
  };
  const dialog = connectDialog("share", fill);
  play.addEventListener("change", () => {
    if (dialog.open && link.value !== present()) fill();
  });
  onClick("copy", async () => {
    if (await copy(link)) byId("copy").textContent = t("copied");
  });
  // "hashchange" comes later, when a move may have claimed the entry.
  window.addEventListener("popstate", () => {
    if (tab.link) openLink(tab.link, tab, true);
  });
}

/**
 * Copy a field's text, and return whether that worked.
 * @param {HTMLInputElement} field
 */
async function copy(field) {
  field.select();
  try {
    await navigator.clipboard.writeText(field.value);
    return true;
  } catch {
    return document.execCommand("copy"); // plain HTTP has no clipboard API
  }
}

/**
 * @param {string} fragment
 * @param {Tab} tab
 * @param {boolean} [hasOwnEntry] as for `Tab.open`
 */
export function openLink(fragment, tab, hasOwnEntry) {
  try {
    const record = { position: positionFromLink(fragment), players: null };
    openRecord(tab, record, { key: "opened" }, hasOwnEntry);
  } catch (error) {
    tab.claimEntry();
    notifyRefusal("game", error, "badLink");
  }
}

/**
 * Open a game for two people, so that nobody moves in it unasked.
 * @param {Tab} tab
 * @param {GameRecord} record
 * @param {Message} message
 * @param {boolean} [hasOwnEntry]
 */
export function openRecord(tab, record, message, hasOwnEntry) {
  const { ownGame } = tab;
  tab.open({ ...record, ...PEOPLE }, hasOwnEntry);
  if (ownGame === undefined || ownGame === tab.id) return notify("game", message);
  notify("game", message, { label: "backToMine", run: () => tab.reopen(ownGame) });
}
