// From where a person points to the move that they mean.

import { whyIllegal } from "../game/legality.js";

/** @import { Obstacle } from "../game/legality.js" */
/** @import { Position } from "../game/position.js" */

/** @typedef {"touch" | "mouse" | "keys"} Means */

/**
 * The `point` under the finger and its `obstacle` if it is illegal, and the legal `target` that
 * it snaps to, if any.
 * @typedef {{point: number, obstacle: Obstacle | null, target: number | null, means: Means}} Aim
 */

// How far a point snaps, in cells. A touch is confirmed afterwards, but a click plays at once.
const SNAP = { touch: Infinity, mouse: 0.7, keys: 0 };

/** @param {Position} position @param {number} x @param {number} y @param {Means} means @returns {Aim} */
export function aimAt(position, x, y, means) {
  const { geometry } = position;
  const onBoard = (/** @type {number} */ value) => Math.min(Math.max(value, 0), geometry.n - 1);
  const distance = (/** @type {number} */ point) =>
    Math.hypot(geometry.x[point] - onBoard(x), geometry.y[point] - onBoard(y));
  const point = Math.round(onBoard(y)) * geometry.n + Math.round(onBoard(x));
  const obstacle = whyIllegal(position, point);
  if (!obstacle) return { point, obstacle, target: point, means };
  const nearest = position.legalMoves().sort((a, b) => distance(a) - distance(b))[0];
  // A mouse on the pen does not snap, or a double click could play two moves.
  const snap = means === "mouse" && point === position.pen ? 0 : SNAP[means];
  return { point, obstacle, target: distance(nearest) <= snap ? nearest : null, means };
}
