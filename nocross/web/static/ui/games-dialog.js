// The list of the visitor's games, to reopen or delete.

import { listGames } from "../play/library.js";
import { Refusal } from "../text/refusal.js";
import { t } from "../text/translate.js";
import { connectDialog } from "./dialogs.js";
import { byId, html, svg } from "./dom.js";
import { fillLabels, iconButton } from "./labels.js";
import { playersOfMoves, resultOf } from "./names.js";
import { store } from "./storage.js";

/** @import { Entry } from "../play/library.js" */
/** @import { Summary } from "../play/saved.js" */
/** @import { Tab } from "./tab.js" */

/** @param {Tab} tab */
export function connectGamesDialog(tab) {
  const dialog = connectDialog("games", () => {
    const rows = listGames(store).map((entry) => gameRow(entry, tab, () => dialog.close()));
    byId("games").replaceChildren(...rows);
    byId("no-games").hidden = rows.length > 0;
    fillLabels(byId("games"));
    rows[0]?.firstElementChild?.setAttribute("autofocus", "");
  });
}

/** A deleted game keeps its row, so that a slip can be undone and no other row moves under the finger. @param {Entry} entry @param {Tab} tab @param {() => void} close */
function gameRow({ id, text, summary }, tab, close) {
  const opener = html("button", { class: "game" }, ...description(summary));
  opener.setAttribute("aria-current", String(id === tab.id));
  opener.addEventListener("click", () => {
    tab.reopen(id);
    close();
  });
  let deletedText = text;
  const remover = iconButton("delete", () => {
    deletedText = store.get(id) ?? text;
    tab.delete(id);
    showDeleted(true);
    restorer.focus();
  });
  const restorer = iconButton("restore", () => {
    if (store.get(id) === null) store.set(id, deletedText);
    showDeleted(false);
    remover.focus();
  });
  const row = html("li", {}, opener, remover, restorer);
  const showDeleted = (/** @type {boolean} */ isDeleted) => {
    row.classList.toggle("deleted", isDeleted);
    opener.disabled = isDeleted || summary instanceof Refusal;
    remover.hidden = isDeleted;
    restorer.hidden = !isDeleted;
    if (isDeleted) opener.removeAttribute("aria-current");
  };
  showDeleted(false);
  return row;
}

/** @param {Summary | Refusal} summary */
function description(summary) {
  if (summary instanceof Refusal) return [html("small", {}, t("badSave", { cause: summary }))];
  const { rules, path, winner, played } = summary;
  const [first, second] = [0, 1].map((player) => playersOfMoves(summary, player, path.length));
  const when = new Date(played).toLocaleString(document.documentElement.lang, {
    dateStyle: "medium",
    timeStyle: "short",
  });
  const facts = [
    winner === null ? t("unfinished") : resultOf(summary, winner),
    `${rules.n}×${rules.n}`,
    path.length > 0 ? t("atMove", { number: path.length - 1 }) : t("notBegun"),
  ];
  const lines = [
    html("b", {}, t("versus", { first, second })),
    html("small", {}, facts.join(" · ")),
    html("small", {}, when),
  ];
  return [thumbnail(summary), html("span", {}, ...lines)];
}

/** @param {Summary} summary */
function thumbnail({ rules, path }) {
  const scale = 40 / (rules.n - 1);
  const points = path.map(([x, y]) => [6 + x * scale, 46 - y * scale]).join(" ");
  return svg("svg", { viewBox: "0 0 52 52", "aria-hidden": "true" }, svg("polyline", { points }));
}
