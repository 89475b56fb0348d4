// Tells a screen reader what the board shows to everyone else.

import { pointName } from "../game/notation.js";
import { t } from "../text/translate.js";
import { byId, html } from "./dom.js";
import { moverName, playerName } from "./names.js";

/** @import { Match } from "../play/match.js" */
/** @import { Play } from "../play/play.js" */

/**
 * These attributes suit a figure that says whose it is only by its place or colour. A sentence is
 * spoken instead.
 */
export const UNSPOKEN = { "aria-hidden": "true" };

let lastSpoken = "";

/**
 * Have some words read out. They go in a new element, which is read even if they are the same as
 * before.
 * @param {string} words
 */
function speak(words) {
  byId("speech").replaceChildren(html("span", {}, words));
}

/**
 * Say who made a move, and where to.
 * @param {Match} match
 * @param {number} index
 */
export function describeMove(match, index) {
  const { moves, rules } = match.position;
  const name = moverName(match, index);
  const point = pointName(moves[index], rules.n);
  return t(index === 0 ? "reviewStart" : "reviewMove", { number: index, name, point });
}

/**
 * @param {Play} play
 * @param {number} player
 */
export function describeEnergy({ seating, shownPosition }, player) {
  const energy = Math.max(shownPosition.energies[player], 0).toFixed(1);
  return t("energyOf", { name: playerName(seating, player), energy });
}

/**
 * Announce the last move whenever another becomes the last. A review names its own.
 * @param {Play} play
 */
export function speakMoves({ seating, review }) {
  const { length } = seating.position.moves;
  const words = length === 0 || review ? "" : describeMove(seating, length - 1);
  if (words !== lastSpoken) speak(words);
  lastSpoken = words;
}

/**
 * Tell where the pen is, and both energies.
 * @param {Play} play
 */
export function speakPen(play) {
  const { moves, pen, rules } = play.shownPosition;
  if (moves.length === 0) return speak(t("noPenYet"));
  const first = describeEnergy(play, 0);
  const second = describeEnergy(play, 1);
  speak(t("penIsAt", { point: pointName(pen, rules.n), first, second }));
}
