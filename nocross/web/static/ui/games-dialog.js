// My games lists the visitor's games, to reopen or delete.

import { readSaved } from "../play/saved.js";
import { t } from "../text/translate.js";
import { connectDialog } from "./dialogs.js";
import { byId, html } from "./dom.js";
import { faultMessage, fillRows, gameButton, refusedButton } from "./game-rows.js";
import { iconButton } from "./labels.js";
import { library } from "./storage.js";

/** @import { Entry } from "../play/library.js" */
/** @import { Tab } from "./tab.js" */

/** @param {Tab} tab */
export function connectGamesDialog(tab) {
  /**
   * These games go only when the list closes, so that restoring one needs no space.
   * @type {Set<Entry>}
   */
  const doomed = new Set();
  const rowOf = (/** @type {Entry} */ entry) => gameRow(entry, tab, doomed, () => dialog.close());
  const dialog = connectDialog("games", () => {
    const games = library.list();
    const left = takenBack(games, tab.id);
    const folded = games.filter(({ id }) => left.has(id));
    const shown = games.filter(({ id }) => !left.has(id));
    fillRows(byId("games"), shown, rowOf);
    fillRows(byId("old-lines"), folded, rowOf);
    byId("taken-back").hidden = folded.length === 0;
    byId("left-out").textContent = "";
    byId("no-games").hidden = games.length > 0;
    byId("save-all").hidden = games.length === 0;
  });
  const deleteDoomed = () => {
    for (const { id, text } of doomed) tab.delete(id, text);
    doomed.clear();
  };
  new MutationObserver(deleteDoomed).observe(dialog, { attributeFilter: ["open"] });
  window.addEventListener("pagehide", deleteDoomed);
  tab.addEventListener("change", () => {
    for (const mark of dialog.querySelectorAll("[data-game]")) {
      const id = String(mark.getAttribute("data-game"));
      mark.toggleAttribute("hidden", !library.unsaved.has(id));
    }
  });
}

/**
 * Return the ids of unfinished lines that were left for another move.
 * @param {Entry[]} games the latest first
 * @param {string} present
 */
function takenBack(games, present) {
  const branchedFrom = new Set();
  const left = new Set();
  for (const { id, summary } of games) {
    const needsNoLook = !summary.isFinished && !summary.fault && !library.unsaved.has(id);
    if (branchedFrom.has(id) && needsNoLook && id !== present) left.add(id);
    branchedFrom.add(summary.branchOf);
  }
  return left;
}

/**
 * Return a game's row. A deleted game keeps it, so that a slip can be undone and no other row moves
 * under the finger.
 * @param {Entry} entry
 * @param {Tab} tab
 * @param {Set<Entry>} doomed
 * @param {() => void} close
 */
function gameRow(entry, tab, doomed, close) {
  const opener = openerOf(entry);
  const isUnreadable = opener.disabled;
  opener.setAttribute("aria-current", String(entry.id === tab.id));
  opener.addEventListener("click", () => {
    tab.reopen(entry.id);
    close();
  });
  const mark = (/** @type {boolean} */ isDeleted) => {
    if (isDeleted) doomed.add(entry);
    else doomed.delete(entry);
    row.classList.toggle("deleted", isDeleted);
    opener.disabled = isDeleted || isUnreadable;
    remover.hidden = isDeleted;
    restorer.hidden = !isDeleted;
    if (isDeleted) restorer.focus();
    else remover.focus();
  };
  const remover = iconButton("delete", () => mark(true));
  const restorer = iconButton("restore", () => mark(false));
  restorer.hidden = true;
  const row = html("li", {}, opener, remover, restorer);
  return row;
}

/** @param {Entry} entry */
function openerOf({ id, text }) {
  const saved = readSaved(text);
  const { fault, whole, played } = saved;
  if (fault && whole.position.moves.length === 0) {
    return refusedButton(t(faultMessage(saved, "isDamaged").key));
  }
  const when = new Date(played).toLocaleString(document.documentElement.lang, {
    dateStyle: "medium",
    timeStyle: "short",
  });
  const unsaved = html("small", { class: "warning", "data-game": id }, t("notSaved"));
  unsaved.hidden = !library.unsaved.has(id);
  const notes = [];
  if (played) notes.push(html("small", {}, when));
  if (fault) notes.push(html("small", { class: "warning" }, t("damagedHere")));
  return gameButton(whole, ...notes, unsaved);
}
