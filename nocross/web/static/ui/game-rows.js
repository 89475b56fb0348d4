// A game as a row of a list: a small picture, who played it and how it stands.

import { winnerOf } from "../play/match.js";
import { t } from "../text/translate.js";
import { html, svg } from "./dom.js";
import { fillLabels } from "./labels.js";
import { playersOfMoves, resultOf } from "./names.js";

/** @import { Position } from "../game/position.js" */
/** @import { Match } from "../play/match.js" */
/** @import { readSaved } from "../play/saved.js" */
/** @import { Message } from "../text/translate.js" */

const ROWS_AT_ONCE = 30; // each is replayed

/** @template Item @param {HTMLElement} list @param {Item[]} items @param {(item: Item, index: number) => HTMLElement} rowOf */
export function fillRows(list, items, rowOf) {
  const button = html("button", { class: "game" });
  const more = html("li", {}, button);
  const showMore = () => {
    more.remove();
    const from = list.children.length;
    const rows = items.slice(from, from + ROWS_AT_ONCE).map((item, at) => rowOf(item, from + at));
    const count = items.length - from - rows.length;
    button.textContent = t("showMore", { count });
    list.append(...rows, ...(count > 0 ? [more] : []));
    fillLabels(list);
    return rows[0]?.querySelector("button");
  };
  button.addEventListener("click", () => showMore()?.focus());
  list.replaceChildren();
  showMore()?.setAttribute("autofocus", "");
}

/** @param {Match} match @param {HTMLElement[]} notes further lines */
export function gameButton(match, ...notes) {
  const { rules, moves } = match.position;
  const winner = winnerOf(match);
  const facts = [
    winner === null ? t("unfinished") : resultOf(match, winner),
    ...(winner !== match.position.winner ? [t("byForfeit")] : []),
    `${rules.n}×${rules.n}`,
    moves.length > 0 ? t("atMove", { number: moves.length - 1 }) : t("notBegun"),
  ];
  const lines = [html("b", {}, t("versus", sides(match))), html("small", {}, facts.join(" · "))];
  const words = html("span", {}, ...lines, ...notes);
  return html("button", { class: "game" }, thumbnail(match.position), words);
}

/** A row for a game that cannot be opened. @param {string} why */
export const refusedButton = (why) =>
  html("button", { class: "game", disabled: "" }, html("small", {}, why));

/** What is wrong with a saved game. @param {ReturnType<typeof readSaved>} saved @param {"isDamaged" | "openedDamaged"} key if some moves are good @returns {Message} */
export function faultMessage({ fault, whole }, key) {
  const { moves, rules } = whole.position;
  if (moves.length === 0) return { key: fault === "newer" ? "newerSave" : "badSave" };
  const game = { key: /** @type {const} */ ("versus"), values: sides(whole) };
  return { key, values: { game, n: rules.n, number: moves.length - 1 } };
}

/** @param {Match} match */
function sides(match) {
  const { length } = match.position.moves;
  return { first: playersOfMoves(match, 0, length), second: playersOfMoves(match, 1, length) };
}

/** @param {Position} position */
function thumbnail({ rules, moves, geometry: { x, y } }) {
  const scale = 40 / (rules.n - 1);
  const points = moves.map((move) => [6 + x[move] * scale, 46 - y[move] * scale]).join(" ");
  return svg("svg", { viewBox: "0 0 52 52", "aria-hidden": "true" }, svg("polyline", { points }));
}
