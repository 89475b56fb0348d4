// Draws the list of moves. In a finished game each is a button that reviews it.

import { pointName } from "../game/notation.js";
import { actor } from "../game/position.js";
import { t } from "../text/translate.js";
import { connectDialog } from "./dialogs.js";
import { byId, html, rem, setText } from "./dom.js";
import { mistakeClass } from "./review-status.js";
import { describeMove, UNSPOKEN } from "./speech.js";

/** @import { Position } from "../game/position.js" */
/** @import { Match } from "../play/match.js" */
/** @import { Play } from "../play/play.js" */
/** @import { Review } from "../play/review.js" */

const LEAST_HEIGHT = 4.5; // rem, for two rows

/**
 * The list has the moves of this position.
 * @type {Position | null}
 */
let listed = null;
/** The list was last scrolled for this move and this height. */
let scrolledFor = "";

/**
 * Where the page has no space for the list, a dialog borrows it.
 * @param {Play} play
 */
export function connectMovesDialog(play) {
  const list = byId("move-list");
  const dialog = connectDialog("moves", () => byId("moves-dialog").append(list));
  byId("open-moves").addEventListener("click", () => drawMoves(play));
  dialog.addEventListener("close", () => {
    if (!dialog.open) byId("history").append(list);
  });
  list.addEventListener("click", ({ target }) => {
    if (/** @type {Element} */ (target).closest("button:enabled")) dialog.close();
  });
}

/** @param {Play} play */
export function drawMoves(play) {
  const { position, review, seating } = play;
  const list = byId("moves");
  const hasSpace = byId("history").clientHeight > LEAST_HEIGHT * rem();
  byId("history").classList.toggle("cramped", !hasSpace);
  byId("open-moves").hidden = hasSpace;
  if (listed !== position) listMoves(play);
  const shown = review?.index ?? position.moves.length - 1;
  for (const [index, button] of [...list.querySelectorAll("button")].entries()) {
    button.setAttribute("aria-current", String(index === shown));
    setText(button.children[0], labelOf(seating, review, index));
    button.lastElementChild?.setAttribute("class", mistakeClass(review, index));
  }
  const view = `${shown} ${list.clientHeight}`;
  const item = list.children[shown];
  if (view !== scrolledFor && item instanceof HTMLElement) {
    list.scrollTop = item.offsetTop - list.clientHeight / 2;
  }
  scrolledFor = view;
}

/**
 * Give the list a new row for each move.
 * @param {Play} play
 */
function listMoves(play) {
  const { position } = play;
  const isOver = position.winner !== null;
  const items = position.moves.map((move, index) => {
    const parts = [
      html("b", { class: "spoken" }),
      html("small", UNSPOKEN, String(index)),
      html("i"),
      html("span", UNSPOKEN, pointName(move, position.rules.n)),
    ];
    const button = html("button", { class: `player-${actor(index)}`, tabindex: -1 }, ...parts);
    button.disabled = !isOver;
    button.addEventListener("click", () => play.reviewMove(index));
    return html("li", {}, button);
  });
  byId("moves").replaceChildren(...items);
  byId("moves").hidden = items.length === 0;
  byId("no-moves").hidden = items.length > 0;
  listed = position;
  scrolledFor = "";
}

/**
 * Say in words what a row's colour and marks say.
 * @param {Match} match
 * @param {Review | null} review
 * @param {number} index
 */
function labelOf(match, review, index) {
  const move = describeMove(match, index);
  const mistake = review?.mistake(index);
  if (!mistake) return move;
  return t(mistake.proven ? "markedProven" : "markedEstimated", { move });
}
