// Explains why a move is illegal, and replays moves that may be.

import { Refusal } from "../text/refusal.js";
import { has } from "./bitboard.js";
import { pointName } from "./notation.js";
import { Position } from "./position.js";

/** @import { Key, Values } from "../text/translate.js" */
/** @import { Pair } from "./notation.js" */
/** @import { Rules } from "./rules.js" */

/**
 * An obstacle is a message that says why a point is illegal.
 * @typedef {object} Obstacle
 * @property {Key} key the message
 * @property {Values} values what fills the message's gaps
 * @property {number} [segment] the index of the segment in the way, if there is one
 */

const MOST_DECIMALS = 11;

/**
 * Return what forbids a point of the board, or null if it is legal.
 * @param {Position} position
 * @param {number} target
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
  const passesAnEnd = geometry.cross(pen, a, target) === 0 || geometry.cross(pen, b, target) === 0;
  const endsOnIt = geometry.cross(a, b, target) === 0;
  const grazes = passesAnEnd || endsOnIt;
  return { key: grazes ? "touches" : "crosses", values, segment };
}

/**
 * Return two numbers as texts, with as few decimals as show that they differ.
 * @param {number} a
 * @param {number} b
 */
export function toldApart(a, b) {
  let digits = 1;
  while (digits < MOST_DECIMALS && a.toFixed(digits) === b.toFixed(digits)) digits++;
  return [a.toFixed(digits), b.toFixed(digits)];
}

/**
 * Return the index of a segment that hides the target from the pen.
 * @param {Position} position
 * @param {number} target
 */
function segmentInTheWay(position, target) {
  const { geometry, moves, pen } = position;
  const last = moves.length - 2;
  if (has(geometry.towards.get(pen, moves[last]), target)) return last;
  const shadow = geometry.empty();
  for (let segment = 0; segment < last; segment++) {
    position.addSegmentShadow(pen, segment, shadow);
    if (has(shadow, target)) return segment;
  }
  return 0; // the move heads straight for the start point
}

/**
 * Return the position after these points.
 * @param {Rules} rules
 * @param {Pair[]} path
 * @throws {Refusal} if a point is off the board or illegal
 */
export function replay(rules, path) {
  const position = new Position(rules);
  const { n } = rules;
  for (const [number, [x, y]] of path.entries()) {
    if (Math.min(x, y) < 0 || Math.max(x, y) >= n) {
      throw new Refusal("offBoard", { number, x, y, n });
    }
    const move = y * n + x;
    const reason = whyIllegal(position, move);
    if (reason) throw new Refusal("illegalMove", { number, reason });
    position.push(move);
  }
  return position;
}
