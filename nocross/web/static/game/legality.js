// Why a move is illegal, and replaying moves that may be.

import { Refusal } from "../text/refusal.js";
import { has } from "./bitboard.js";
import { pointName } from "./notation.js";
import { Position } from "./position.js";

/** @import { Key, Values } from "../text/translate.js" */
/** @import { Pair } from "./notation.js" */
/** @import { Rules } from "./rules.js" */

/**
 * A message, and the index of the segment in the way where there is one.
 * @typedef {{key: Key, values: Values, segment?: number}} Obstacle
 */

/**
 * What forbids a point that is on the board, or null if it is legal.
 * @param {Position} position @param {number} target
 * @returns {Obstacle | null}
 */
export function whyIllegal(position, target) {
  if (has(position.legal(), target)) return null;
  const { geometry, moves, pen } = position;
  const point = pointName(target, geometry.n);
  if (position.winner !== null) return { key: "gameIsOver", values: { point } };
  if (target === pen) return { key: "penIsThere", values: { point } };
  if (moves.includes(target)) return { key: "alreadyUsed", values: { point } };
  if (!has(position.affordable(), target)) {
    const [needs, energy] = toldApart(geometry.length(pen, target), position.moverEnergy);
    return { key: "tooFar", values: { point, needs, energy } };
  }
  const segment = segmentInTheWay(position, target);
  const [a, b] = moves.slice(segment);
  const values = { point, line: `${pointName(a, geometry.n)}–${pointName(b, geometry.n)}` };
  if (b === pen) return { key: "doublesBack", values, segment };
  const turns = geometry.cross(pen, a, target) * geometry.cross(pen, b, target);
  const grazes = turns * geometry.cross(a, b, target) === 0;
  return { key: grazes ? "touches" : "crosses", values, segment };
}

/** Two numbers, with as few decimals as show that they differ. @param {number} a @param {number} b */
export function toldApart(a, b) {
  let digits = 1;
  while (digits < 11 && a.toFixed(digits) === b.toFixed(digits)) digits++;
  return [a.toFixed(digits), b.toFixed(digits)];
}

/** @param {Position} position @param {number} target */
function segmentInTheWay(position, target) {
  const { geometry, moves, pen } = position;
  const last = moves.length - 2;
  if (has(geometry.towards.get(pen, moves[last]), target)) return last;
  const shadow = geometry.empty();
  for (let segment = 0; segment < last; segment++) {
    position.addSegmentShadow(pen, segment, shadow);
    if (has(shadow, target)) return segment;
  }
  return 0; // straight at the start point
}

/** The position after these points, refused if any is illegal. @param {Rules} rules @param {Pair[]} path */
export function replay(rules, path) {
  const position = new Position(rules);
  const { n } = rules;
  for (const [number, [x, y]] of path.entries()) {
    if (Math.min(x, y) < 0 || Math.max(x, y) >= n) {
      throw new Refusal("offBoard", { number, x, y, n });
    }
    const reason = whyIllegal(position, y * n + x);
    if (reason) throw new Refusal("illegalMove", { number, reason });
    position.push(y * n + x);
  }
  return position;
}
