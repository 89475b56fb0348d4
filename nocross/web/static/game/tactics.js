// One-move tactics: a port of nocross/game/tactics.py.

import { has } from "./bitboard.js";

/** @import { Position } from "./position.js" */

/**
 * A legal move that leaves the opponent without one, if there is any.
 * @param {Position} position
 */
export function findKill(position) {
  if (position.moves.length === 0) return undefined;
  const canStep = position.squaredReach(position.nextEnergy) >= 1;
  const keepsAStep = freeStepTest(position);
  return position.legalMoves().find((move) => {
    if (canStep && keepsAStep(move)) return false;
    position.push(move);
    const kills = position.winner !== null;
    position.pop();
    return kills;
  });
}

/**
 * A quick test that a unit step is sure to be legal once the pen has moved to a point.
 * @param {Position} position
 */
function freeStepTest({ geometry, moves, pen }) {
  const { n, x, y } = geometry;
  const cutRight = geometry.empty();
  const cutUp = geometry.empty();
  for (let index = 1; index < moves.length; index++) {
    geometry.cutsRight.addTo(moves[index - 1], moves[index], cutRight);
    geometry.cutsUp.addTo(moves[index - 1], moves[index], cutUp);
  }
  return (/** @type {number} */ point) => {
    const steps =
      Number(x[point] < n - 1 && !has(cutRight, point)) +
      Number(x[point] > 0 && !has(cutRight, point - 1)) +
      Number(y[point] < n - 1 && !has(cutUp, point)) +
      Number(y[point] > 0 && !has(cutUp, point - n));
    // The move itself blocks one step at most, and only if it runs along a row or a column.
    return steps > Number(x[point] === x[pen] || y[point] === y[pen]);
  };
}
