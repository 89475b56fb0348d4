// Works out the move that a person means from where they point.

import { has } from "../game/bitboard.js";
import { whyIllegal } from "../game/legality.js";

/** @import { Obstacle } from "../game/legality.js" */
/** @import { Position } from "../game/position.js" */

/** @typedef {"touch" | "mouse" | "keys"} Means */

/**
 * @typedef {object} Aim
 * @property {number} point the point that is aimed at
 * @property {Obstacle | null} obstacle why that point is illegal, if it is
 * @property {number | null} target the legal point that confirming would play, if there is one
 * @property {Means} means what the person points with
 */

/**
 * Return the aim at some board coordinates. Only a finger snaps to a legal point: it is inexact and
 * confirms afterwards, whereas a click plays at once.
 * @param {Position} position
 * @param {number} x
 * @param {number} y
 * @param {Means} means
 * @returns {Aim}
 */
export function aimAt(position, x, y, means) {
  const { geometry } = position;
  const onBoard = (/** @type {number} */ value) => Math.min(Math.max(value, 0), geometry.n - 1);
  const distance = (/** @type {number} */ point) =>
    Math.hypot(geometry.x[point] - onBoard(x), geometry.y[point] - onBoard(y));
  const point = Math.round(onBoard(y)) * geometry.n + Math.round(onBoard(x));
  const obstacle = whyIllegal(position, point);
  if (!obstacle) return { point, obstacle, target: point, means };
  const target = means === "touch" ? least(position.legalMoves(), distance) : null;
  return { point, obstacle, target, means };
}

/**
 * Return the legal point after or before another, in a ring that begins with the cheapest.
 * @param {Position} position an unfinished game
 * @param {number | null} from
 * @param {1 | -1} step
 */
export function nextLegal(position, from, step) {
  const { geometry, moves, pen } = position;
  const legal = position.legalMoves();
  if (moves.length > 0) {
    legal.sort((a, b) => geometry.squaredLength(pen, a) - geometry.squaredLength(pen, b));
  }
  if (from === null) return legal[step > 0 ? 0 : legal.length - 1];
  return legal[(legal.indexOf(from) + step + legal.length) % legal.length];
}

/**
 * Return the cheapest point that only energy could forbid, or null if there is none.
 * @param {Position} position
 */
export function nearestInSight(position) {
  const { geometry, pen } = position;
  const hidden = position.hidden();
  const inSight = [...geometry.x.keys()].filter((point) => point !== pen && !has(hidden, point));
  return least(inSight, (point) => geometry.squaredLength(pen, point));
}

/**
 * Return the point with the least cost, or null. It sorts the list that it is given.
 * @param {number[]} points
 * @param {(point: number) => number} cost
 */
const least = (points, cost) => points.sort((a, b) => cost(a) - cost(b)).at(0) ?? null;
