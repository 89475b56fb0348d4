// Lays out the memory of assembly/survey.ts: one board size's point sets, and space for the work.

import { Nearby } from "../game/nearby.js";
import { shadowWords } from "../game/shadows.js";
import { loopsOn, NUMBER_BYTES, newMemory, VECTOR_BYTES } from "./loops.js";

/** @import { Geometry } from "../game/geometry.js" */

/**
 * These are the places in the measures of a set of moves. A move's `counts` has the first three.
 * - `inSight` counts the points that their pen sees, whatever those cost.
 * - `far` counts the moves that go beyond the pen's eight neighbours.
 * - `fresh` counts the moves to points that were no moves one ply earlier.
 * - `room` counts all the moves.
 * - `reply` is the point of the reply that leaves them.
 */
export const MEASURE = { inSight: 0, far: 1, fresh: 2, room: 3, reply: 4 };
export const MEASURES_PER_REPLY = 5;
/** These are the places in `sums`, which the loop `spread` writes. */
export const SUM = { x: 0, y: 1, longestSquare: 2, shared: 3 };

const WORDS_PER_CACHE_LINE = 16;
const WORDS_PER_VECTOR = VECTOR_BYTES / NUMBER_BYTES;
const POINTS_PER_VECTOR = 8 * VECTOR_BYTES;

/** @param {number} length */
const padded = (length) => Math.ceil(length / WORDS_PER_CACHE_LINE) * WORDS_PER_CACHE_LINE;

/**
 * Return a new memory, and arrays of these lengths in it. Each starts a cache line.
 * @template {string} Name
 * @param {Record<Name, number>} lengths
 */
function allocated(lengths) {
  const entries = /** @type {[Name, number][]} */ (Object.entries(lengths));
  const words = entries.reduce((sum, [, length]) => sum + padded(length), 0);
  const memory = newMemory(NUMBER_BYTES * words);
  const arrays = /** @type {Record<Name, Int32Array>} */ ({});
  let start = 0;
  for (const [name, length] of entries) {
    arrays[name] = new Int32Array(memory.buffer, NUMBER_BYTES * start, length);
    start += padded(length);
  }
  return { memory, arrays };
}

/**
 * Add the points from `first` up to `end` to a board, a word at a time.
 * @param {Int32Array} words
 * @param {number} start where the board starts
 * @param {number} first
 * @param {number} end
 */
function addRange(words, start, first, end) {
  let point = first;
  while (point < end) {
    const word = point >> 5;
    const ones = -1 >>> (32 - Math.min(end - point, 32));
    words[start + word] |= ones << point; // those that belong to the next word fall off
    point = 32 * (word + 1);
  }
}

export class SurveyTables {
  /** For each reach, this has the address of its discs, or 0 until they are asked for. */
  #discsAt;
  #discCount = 0;

  /** @param {Geometry} geometry */
  constructor(geometry) {
    const { n, points, x, y } = geometry;
    const nearby = new Nearby(geometry);
    this.geometry = geometry;
    const vectors = Math.max(Math.ceil(points / POINTS_PER_VECTOR), 2);
    /** A board has so many words. The loops rely on its having two vectors or more. */
    this.stride = vectors * WORDS_PER_VECTOR;
    const { stride } = this;
    const mostLengths = (n * (n + 1)) / 2;
    const { memory, arrays } = allocated({
      x: points, // each point's column
      y: points, // each point's row
      board: stride, // all the points
      leftOf: points * points * stride, // as in Geometry
      onwards: 2 * points * stride, // for each point, the points up to it and those from it on
      discs: mostLengths * points * stride, // for each reach in use, a disc round each point
      places: points, // this and the next three are those of Nearby
      nearbyOnBoard: points,
      nearbyLeft: nearby.left.length,
      nearbyRight: nearby.right.length,
      path: points, // this and the next are those of Shadows
      shadows: shadowWords(geometry, stride),
      legal: stride, // the legal moves
      replies: points * stride, // a board for each legal move
      anyReply: stride, // their union
      counts: 3, // the first measures of one move's replies
      suspectsOnLeft: stride, // the replies that may be tight when they lie left of the move
      suspectsOnRight: stride, // the same for the right
      seenNearby: points, // for each reply, the window of the points that it sees
      tight: points, // a list of replies
      rooms: points * stride, // for each of some replies, the moves that it leaves
      anyRoom: stride, // their union
      measures: MEASURES_PER_REPLY * points, // see MEASURE
      sums: 4, // see SUM
    });
    const addresses = Object.entries(arrays).map(([name, array]) => [name, array.byteOffset]);
    const boardBytes = NUMBER_BYTES * stride;
    const numbers = { n, points, boardBytes, noDirection: nearby.noDirection };
    this.loops = loopsOn(memory, { ...numbers, ...Object.fromEntries(addresses) });
    this.arrays = arrays;
    this.#discsAt = new Int32Array(geometry.maxSquaredLength + 1);
    arrays.x.set(x);
    arrays.y.set(y);
    arrays.places.set(nearby.places);
    arrays.nearbyOnBoard.set(nearby.onBoard);
    arrays.nearbyLeft.set(nearby.left);
    arrays.nearbyRight.set(nearby.right);
    addRange(arrays.board, 0, 0, points);
    for (let a = 0; a < points; a++) {
      addRange(arrays.onwards, 2 * a * stride, 0, a + 1);
      addRange(arrays.onwards, (2 * a + 1) * stride, a, points);
      for (let b = 0; b < points; b++) {
        if (a !== b) this.#fillLeftOf(a, b);
      }
    }
  }

  /**
   * Fill a half-plane row by row. Geometry's way, point by point, would take seconds.
   * @param {number} a
   * @param {number} b
   */
  #fillLeftOf(a, b) {
    const { n, points, x, y } = this.geometry;
    const dx = x[b] - x[a];
    const dy = y[b] - y[a];
    const start = (a * points + b) * this.stride;
    for (let row = 0; row < n; row++) {
      const height = dx * (row - y[a]);
      if (dy === 0 && height < 0) continue;
      const first = dy < 0 ? Math.max(x[a] + Math.ceil(height / dy), 0) : 0;
      const end = dy > 0 ? Math.min(x[a] + Math.floor(height / dy) + 1, n) : n;
      addRange(this.arrays.leftOf, start, row * n + first, row * n + end);
    }
  }

  /**
   * Return the address of a board for each centre, which has the points within reach.
   * @param {number} reach squared
   */
  discs(reach) {
    return this.#discsAt[reach] || this.#fillDiscs(reach);
  }

  /** @param {number} reach */
  #fillDiscs(reach) {
    const { geometry, stride, arrays } = this;
    // Reaches between the same two lengths share their discs.
    const lengths = geometry.x.map((_, point) => geometry.squaredLength(0, point));
    const longest = Math.max(...lengths.filter((length) => length <= reach));
    if (this.#discsAt[longest] === 0) {
      const start = this.#discCount * geometry.points * stride;
      this.#discCount++;
      for (let centre = 0; centre < geometry.points; centre++) {
        arrays.discs.set(geometry.disc.get(centre, longest), start + centre * stride);
      }
      this.#discsAt[longest] = arrays.discs.byteOffset + NUMBER_BYTES * start;
    }
    this.#discsAt[reach] = this.#discsAt[longest];
    return this.#discsAt[reach];
  }
}
