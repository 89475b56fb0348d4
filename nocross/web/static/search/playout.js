// Valuing positions by random play.

import { PLAYOUTS } from "./constants.js";
import { randomItem } from "./random.js";

/** @import { Position } from "../game/position.js" */
/** @import { Random } from "./random.js" */

/** The mover's share of a few games of uniformly random moves. @param {Position} position @param {Random} random */
export function chanceByPlayouts(position, random) {
  const { mover } = position;
  const { length } = position.moves;
  let wins = 0;
  for (let game = 0; game < PLAYOUTS; game++) {
    for (let moves = position.legalMoves(); moves.length > 0; moves = position.legalMoves()) {
      position.push(randomItem(moves, random));
    }
    if (position.mover !== mover) wins++;
    while (position.moves.length > length) position.pop();
  }
  return wins / PLAYOUTS;
}
