// Shows a game as a row of a list, with a small picture, who played it and how it stands.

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
const THUMBNAIL = { size: 52, margin: 6 };

/**
 * Fill a list with its first rows, and a button that shows more.
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {(item: Item, index: number) => HTMLElement} rowOf
 */
export function fillRows(list, items, rowOf) {
  const button = html("button", { class: "game" });
  const more = html("li", {}, button);
  /** Add the next rows, and return the first one's button. */
  const showMore = () => {
    more.remove();
    const from = list.children.length;
    const rows = items.slice(from, from + ROWS_AT_ONCE).map((item, at) => rowOf(item, from + at));
    const count = items.length - from - rows.length;
    button.textContent = t("showMore", { count });
    list.append(...rows);
    if (count > 0) list.append(more);
    fillLabels(list);
    return rows[0]?.querySelector("button");
  };
  button.addEventListener("click", () => showMore()?.focus());
  list.replaceChildren();
  showMore()?.setAttribute("autofocus", "");
}

/**
 * @param {Match} match
 * @param {HTMLElement[]} notes further lines
 */
export function gameButton(match, ...notes) {
  const { rules, moves } = match.position;
  const winner = winnerOf(match);
  const facts = [winner === null ? t("unfinished") : resultOf(match, winner)];
  if (winner !== match.position.winner) facts.push(t("byForfeit"));
  facts.push(`${rules.n}×${rules.n}`);
  facts.push(moves.length > 0 ? t("atMove", { number: moves.length - 1 }) : t("notBegun"));
  const lines = [html("b", {}, t("versus", sides(match))), html("small", {}, facts.join(" · "))];
  const words = html("span", {}, ...lines, ...notes);
  return html("button", { class: "game" }, thumbnail(match.position), words);
}

/**
 * Return the row of a game that cannot be opened.
 * @param {string} why
 */
export const refusedButton = (why) =>
  html("button", { class: "game", disabled: "" }, html("small", {}, why));

/**
 * Say what is wrong with a saved game.
 * @param {ReturnType<typeof readSaved>} saved
 * @param {"isDamaged" | "openedDamaged"} key if some moves are good
 * @returns {Message}
 */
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
  const { size, margin } = THUMBNAIL;
  const scale = (size - 2 * margin) / (rules.n - 1);
  const places = moves.map((move) => [margin + x[move] * scale, size - margin - y[move] * scale]);
  const line = svg("polyline", { points: places.join(" ") });
  return svg("svg", { viewBox: `0 0 ${size} ${size}`, "aria-hidden": "true" }, line);
}
