// Valuing positions by random play.

/** @import { Position } from "../game/position.js" */

/** @template T @param {T[]} items */
export const randomItem = (items) => items[Math.floor(Math.random() * items.length)];

/** 1 if the mover wins a game of uniformly random moves from here, else 0. @param {Position} start */
export function playOut(start) {
  const position = start.copy();
  for (let moves = position.legalMoves(); moves.length > 0; moves = position.legalMoves()) {
    position.push(randomItem(moves));
  }
  return Number(position.mover !== start.mover);
}

/** @type {import("./tree.js").Evaluator} */
export async function byPlayouts(positions) {
  return positions.map((position) => ({ chance: playOut(position) }));
}
