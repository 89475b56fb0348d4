// A game and who plays it.

import { actor } from "../game/position.js";

/** @import { Level } from "../engine/levels.js" */
/** @import { Position } from "../game/position.js" */

/**
 * Without an `opponent`, two people play, and `players` may name them. With one, the person sits
 * at `seat`.
 * @typedef {{players: string[] | null, opponent: Level | null, seat: number}} Seating
 * @typedef {Seating & {position: Position}} Match
 */

/** @param {Seating} seating @param {number} player */
export const isPerson = ({ opponent, seat }, player) => opponent === null || player === seat;

/** @param {Match} match */
export const isComputersTurn = (match) =>
  match.position.winner === null && !isPerson(match, match.position.mover);

/** How many actions are left after taking back a person's last one, or -1. @param {Match} match */
export function lengthAfterUndo(match) {
  return match.position.moves.findLastIndex((_, index) => isPerson(match, actor(index)));
}

/** @param {Position} a @param {Position} b */
export const isSameGame = (a, b) =>
  JSON.stringify([a.rules, a.moves]) === JSON.stringify([b.rules, b.moves]);
