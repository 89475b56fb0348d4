// The `compact` observation, which docs/observations.md describes. It mirrors
// nocross/encoding/compact.py. The one pass that finds the moves' features also finds the kills and
// blunders that a search needs.

import { lowest } from "../game/bitboard.js";
import { Shadows } from "../game/shadows.js";
import { NUMBER_BYTES } from "../wasm/loops.js";
import { MEASURE, SurveyTables } from "../wasm/survey-tables.js";
import { TightReplies } from "./tight-replies.js";

/** @import { Geometry } from "../game/geometry.js" */
/** @import { Position } from "../game/position.js" */
/** @import { BoardPlanes } from "./rows.js" */

// These two planes are a picture of the board.
const ORDER = 0;
const LEGAL = 1;
const FIRST_MOVE_PLANE = 2;

// The others describe a move. These are their places in its row.
const OPPONENT_ENERGY = 0;
const NEXT_ENERGY = 1;
const KILL = 2;
const BLUNDER = 3;
const LENGTH = 4;
const TURN = 5;
const WALL = 6;
const SCARCITY = 7;
const FAR = 8;
const NEW = 9;
const SIGHT = 10;
const ROOM_1 = 11;
const TIGHT = 12;
const TIGHTEST = 13;
const TIGHTEST_FOCUS = 14;
const SECOND = 15;
const SECOND_FOCUS = 16;
const MOST_FOCUS = 17;
const MOVE_PLANES = 18;

export const NEAR = 2; // the squared distance of a point's eight neighbours

/**
 * Squeeze a count into [0, 1), in a way that keeps small counts far apart.
 * @param {number} count
 */
export const squashed = (count) => count / (count + 4);

/** These shadows lie in the compiled loops' memory, and those loops fill them. */
class VectorShadows extends Shadows {
  /** @param {SurveyTables} tables */
  constructor({ geometry, stride, arrays, loops }) {
    super(geometry, stride, arrays.shadows, arrays.path);
    this.loops = loops;
    this.address = arrays.shadows.byteOffset;
  }

  /**
   * @param {number} eye
   * @param {number} start
   * @param {number} known
   */
  shadeLine(eye, start, known) {
    const shadow = this.address + NUMBER_BYTES * start;
    this.loops.shadeLine(eye, shadow, known, this.length - 1);
  }
}

/** A survey describes the legal moves of one position at a time, and allocates nothing for it. */
export class Survey {
  /** @param {Geometry} geometry */
  constructor(geometry) {
    const { points } = geometry;
    this.geometry = geometry;
    this.tables = new SurveyTables(geometry);
    this.loops = this.tables.loops;
    this.shadows = new VectorShadows(this.tables);
    this.tight = new TightReplies(this.tables, this.shadows);
    this.repliesAddress = this.tables.arrays.replies.byteOffset;
    /** The position has so many legal moves. Each array below has an entry for each of them. */
    this.count = 0;
    this.moves = new Int32Array(points);
    this.rows = new Float32Array(points * MOVE_PLANES);
    this.replyCounts = new Int32Array(points);
    /** This is the squared length that the mover can afford at the turn after each move. */
    this.nextReaches = new Int32Array(points);
  }

  /**
   * Return whether a move lets the opponent end the game at once.
   * @param {number} index
   */
  isBlunder(index) {
    return this.rows[index * MOVE_PLANES + BLUNDER] === 1;
  }

  /**
   * Survey a position, in place of the last one.
   * @param {Position} position
   */
  take(position) {
    this.shadows.follow(position.moves);
    this.#listMoves(position);
    if (position.moves.length === 0) return;
    const { pen, nextEnergy } = position;
    const reach = position.squaredReach(nextEnergy);
    let leastReach = this.geometry.maxSquaredLength;
    this.tables.arrays.anyReply.fill(0);
    for (let index = 0; index < this.count; index++) {
      this.rows[index * MOVE_PLANES + OPPONENT_ENERGY] = squashed(nextEnergy);
      this.#writeReplies(index, pen, reach);
      this.#writeSegment(index, position);
      leastReach = Math.min(leastReach, this.nextReaches[index]);
    }
    this.tight.prepare(pen, leastReach);
    for (let index = 0; index < this.count; index++) this.#writeTightReplies(index);
  }

  /**
   * List the legal moves, and give each a blank row with its distance from the wall.
   * @param {Position} position
   */
  #listMoves(position) {
    const { geometry, moves, rows } = this;
    const { legal } = this.tables.arrays;
    const { n, x, y } = geometry;
    const { length } = position.moves;
    if (length < 2) {
      legal.set(position.legal());
    } else {
      const reach = position.squaredReach(position.moverEnergy);
      this.shadows.writeMoves(position.pen, position.moves[length - 2], reach, legal);
    }
    let count = 0;
    for (let word = 0; word < legal.length; word++) {
      for (let bits = legal[word]; bits !== 0; bits &= bits - 1) {
        moves[count] = lowest(word, bits);
        count++;
      }
    }
    this.count = count;
    rows.fill(0, 0, count * MOVE_PLANES);
    for (let index = 0; index < count; index++) {
      const move = moves[index];
      const wall = Math.min(x[move], y[move], n - 1 - x[move], n - 1 - y[move]);
      rows[index * MOVE_PLANES + WALL] = squashed(wall);
    }
  }

  /**
   * Write a move's replies and the tables' `counts`, and return how many replies there are.
   * @param {number} index
   * @param {number} pen
   * @param {number} reach the opponent's
   */
  findReplies(index, pen, reach) {
    const { loops, shadows, tables } = this;
    const move = this.moves[index];
    const shadow = shadows.address + NUMBER_BYTES * shadows.start(move);
    const near = tables.discs(NEAR);
    return loops.findReplies(pen, move, shadow, tables.discs(reach), near, this.repliesTo(index));
  }

  /**
   * @param {number} index
   * @param {number} pen
   * @param {number} reach
   */
  #writeReplies(index, pen, reach) {
    const { rows } = this;
    const { counts } = this.tables.arrays;
    const count = this.findReplies(index, pen, reach);
    const row = index * MOVE_PLANES;
    this.replyCounts[index] = count;
    rows[row + KILL] = count === 0 ? 1 : 0;
    rows[row + SCARCITY] = 1 - squashed(count);
    rows[row + SIGHT] = squashed(counts[MEASURE.inSight]);
    rows[row + FAR] = squashed(counts[MEASURE.far]);
    rows[row + NEW] = squashed(counts[MEASURE.fresh]);
  }

  /**
   * Return the address of the board that has the replies to a move.
   * @param {number} index
   */
  repliesTo(index) {
    return this.repliesAddress + NUMBER_BYTES * index * this.tables.stride;
  }

  /**
   * Write what a move's own segment tells: its length, its turn and the energy that it leaves.
   * @param {number} index
   * @param {Position} position
   */
  #writeSegment(index, position) {
    const { geometry, rows } = this;
    const { moves, pen } = position;
    const move = this.moves[index];
    const row = index * MOVE_PLANES;
    const square = geometry.squaredLength(pen, move);
    const length = Math.sqrt(square);
    const nextEnergy = position.refilled(position.moverEnergy - length);
    this.nextReaches[index] = position.squaredReach(nextEnergy);
    rows[row + NEXT_ENERGY] = squashed(nextEnergy);
    rows[row + LENGTH] = squashed(length);
    if (moves.length < 2) return;
    const earlier = moves[moves.length - 2];
    const squares = square * geometry.squaredLength(earlier, pen);
    const cosine = geometry.dot(pen, earlier, move) / Math.sqrt(squares);
    rows[row + TURN] = (1 + cosine) / 2;
  }

  /** @param {number} index */
  #writeTightReplies(index) {
    const { tight, rows } = this;
    const row = index * MOVE_PLANES;
    const isSafe = tight.measure(this.moves[index], this.repliesTo(index), this.nextReaches[index]);
    if (!isSafe) {
      rows[row + BLUNDER] = 1;
    } else if (tight.count > 0) {
      rows[row + ROOM_1] = squashed(tight.forcing);
      rows[row + TIGHT] = squashed(tight.count);
      rows[row + TIGHTEST] = 1 - squashed(tight.least);
      rows[row + TIGHTEST_FOCUS] = tight.leastFocus;
      rows[row + SECOND] = tight.count > 1 ? 1 - squashed(tight.second) : 0;
      rows[row + SECOND_FOCUS] = tight.secondFocus;
      rows[row + MOST_FOCUS] = tight.mostFocus;
    }
  }
}

/** @type {Survey | undefined} */
let latest;

/**
 * Return the one survey that all callers share, since its tables are large. Read what it found
 * before the next `await`.
 * @param {Geometry} geometry
 */
export function surveyOf(geometry) {
  if (latest?.geometry !== geometry) latest = new Survey(geometry);
  return latest;
}

/**
 * Write the two picture planes that `planes` has too: the line's order and the legal moves.
 * @param {Position} position
 * @param {Survey} survey
 * @param {Float32Array} out
 * @param {number} depth the numbers for each point in `out`
 * @param {number} order the plane for the line
 * @param {number} legal the plane for the moves
 */
export function writeLineAndMoves({ moves }, survey, out, depth, order, legal) {
  for (let index = 0; index < moves.length; index++) {
    out[moves[index] * depth + order] = 1 / (moves.length - index);
  }
  for (let index = 0; index < survey.count; index++) out[survey.moves[index] * depth + legal] = 1;
}

/** @type {BoardPlanes} */
export const COMPACT_BOARD = {
  planes: FIRST_MOVE_PLANE + MOVE_PLANES,
  picturePlanes: FIRST_MOVE_PLANE,
  movePlanes: MOVE_PLANES,
  writePicture: (position, survey, out, depth) =>
    writeLineAndMoves(position, survey, out, depth, ORDER, LEGAL),
  writeRows: (_, { count, rows }, out) => out.set(rows.subarray(0, count * MOVE_PLANES)),
};
