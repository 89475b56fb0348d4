// The `compact` observation: a port of nocross/encoding/compact.py. The one pass that finds the
// moves' features also finds the kills and blunders that a search needs.

import { lowest } from "../game/bitboard.js";
import { Shadows } from "../game/shadows.js";
import { SurveyTables } from "../wasm/survey-tables.js";
import { TightReplies } from "./tight-replies.js";

/** @import { Geometry } from "../game/geometry.js" */
/** @import { Position } from "../game/position.js" */
/** @import { BoardPlanes } from "./rows.js" */

const [ORDER, LEGAL, FIRST_MOVE_PLANE] = [0, 1, 2];
// The places in a move's row.
const [OPPONENT_ENERGY, NEXT_ENERGY, KILL, BLUNDER, LENGTH, TURN, WALL] = [0, 1, 2, 3, 4, 5, 6];
const [SCARCITY, FAR, NEW, SIGHT, ROOM_1, TIGHT] = [7, 8, 9, 10, 11, 12];
const [TIGHTEST, TIGHTEST_FOCUS, SECOND, SECOND_FOCUS, MOST_FOCUS] = [13, 14, 15, 16, 17];
const MOVE_PLANES = 18;
export const NEAR = 2; // the squared distance of a point's eight neighbours

/** A count squeezed into [0, 1). @param {number} count */
export const squashed = (count) => count / (count + 4);

class VectorShadows extends Shadows {
  /** @param {SurveyTables} tables */
  constructor({ geometry, stride, arrays, loops }) {
    super(geometry, stride, arrays.shadows, arrays.path);
    this.loops = loops;
    this.address = arrays.shadows.byteOffset;
  }

  /** @param {number} eye @param {number} start @param {number} known */
  shadeLine(eye, start, known) {
    this.loops.shadeLine(eye, this.address + 4 * start, known, this.length - 1);
  }
}

/** The legal moves of one position at a time. Nothing is allocated for a position. */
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
    this.count = 0;
    // These have an entry for each of the `count` moves.
    this.moves = new Int32Array(points);
    this.rows = new Float32Array(points * MOVE_PLANES);
    this.replyCounts = new Int32Array(points);
    this.nextReaches = new Int32Array(points);
  }

  /** @param {number} index */
  isBlunder(index) {
    return this.rows[index * MOVE_PLANES + BLUNDER] === 1;
  }

  /** @param {Position} position */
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

  /** @param {Position} position */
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
      for (let bits = legal[word]; bits !== 0; bits &= bits - 1)
        moves[count++] = lowest(word, bits);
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
   * Write a move's replies and the tables' `counts`, and return how many they are.
   * @param {number} index @param {number} pen @param {number} reach the opponent's
   */
  findReplies(index, pen, reach) {
    const { loops, shadows, tables } = this;
    const move = this.moves[index];
    const shadow = shadows.address + 4 * shadows.start(move);
    const near = tables.discs(NEAR);
    return loops.findReplies(pen, move, shadow, tables.discs(reach), near, this.repliesTo(index));
  }

  /** @param {number} index @param {number} pen @param {number} reach */
  #writeReplies(index, pen, reach) {
    const { rows } = this;
    const { counts } = this.tables.arrays;
    const count = this.findReplies(index, pen, reach);
    const row = index * MOVE_PLANES;
    this.replyCounts[index] = count;
    rows[row + KILL] = count === 0 ? 1 : 0;
    rows[row + SCARCITY] = 1 - squashed(count);
    rows[row + SIGHT] = squashed(counts[0]);
    rows[row + FAR] = squashed(counts[1]);
    rows[row + NEW] = squashed(counts[2]);
  }

  /** The address of their board. @param {number} index */
  repliesTo(index) {
    return this.repliesAddress + 4 * index * this.tables.stride;
  }

  /** @param {number} index @param {Position} position */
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
    rows[row + TURN] = (1 + geometry.dot(pen, earlier, move) / Math.sqrt(squares)) / 2;
  }

  /** @param {number} index */
  #writeTightReplies(index) {
    const { tight, rows } = this;
    const row = index * MOVE_PLANES;
    if (!tight.measure(this.moves[index], this.repliesTo(index), this.nextReaches[index])) {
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

/** Shared, since its tables are large. Read what it found before the next `await`. @param {Geometry} geometry */
export function surveyOf(geometry) {
  if (latest?.geometry !== geometry) latest = new Survey(geometry);
  return latest;
}

/**
 * The two picture planes that `planes` has too.
 * @param {Position} position @param {Survey} survey @param {Float32Array} out
 * @param {number} depth @param {number} order @param {number} legal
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
