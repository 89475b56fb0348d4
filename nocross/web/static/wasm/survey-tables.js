// The memory of the loops over boards: one board size's point sets, and room for the work.

import { Nearby } from "../game/nearby.js";
import { shadowWords } from "../game/shadows.js";
import { loopsOn, newMemory, VECTOR_BYTES } from "./loops.js";

/** @import { Geometry } from "../game/geometry.js" */

const LINE_WORDS = 16; // each array starts a cache line

/** @template {string} Name @param {Record<Name, number>} lengths */
function allocated(lengths) {
  const padded = (/** @type {number} */ length) => Math.ceil(length / LINE_WORDS) * LINE_WORDS;
  /** @type {[string, number][]} */
  const entries = Object.entries(lengths);
  const memory = newMemory(4 * entries.reduce((sum, [, length]) => sum + padded(length), 0));
  let end = 0;
  const arrays = entries.map(([name, length]) => {
    end += padded(length);
    return [name, new Int32Array(memory.buffer, 4 * (end - padded(length)), length)];
  });
  return { memory, arrays: /** @type {Record<Name, Int32Array>} */ (Object.fromEntries(arrays)) };
}

/** Add the points from `first` up to `end`. @param {Int32Array} words @param {number} start of the board @param {number} first @param {number} end */
function addRange(words, start, first, end) {
  for (let point = first; point < end; point = (point | 31) + 1) {
    words[start + (point >> 5)] |= (-1 >>> (32 - Math.min(end - point, 32))) << point;
  }
}

export class SurveyTables {
  /** The address of the discs for each squared reach, or 0 until they are asked for. */
  #discsAt;
  #discCount = 0;

  /** @param {Geometry} geometry */
  constructor(geometry) {
    const { n, points, x, y } = geometry;
    const nearby = new Nearby(geometry);
    this.geometry = geometry;
    /** The words in a board, which has two vectors or more. */
    this.stride = (Math.max(Math.ceil(points / (8 * VECTOR_BYTES)), 2) * VECTOR_BYTES) / 4;
    const { stride } = this;
    const { memory, arrays } = allocated({
      x: points,
      y: points,
      board: stride,
      leftOf: points * points * stride,
      /** For each point, the points up to it and those from it on. */
      onwards: 2 * points * stride,
      discs: ((n * (n + 1)) / 2) * points * stride,
      places: points,
      nearbyOnBoard: points,
      nearbyLeft: nearby.left.length,
      nearbyRight: nearby.right.length,
      path: points,
      shadows: shadowWords(geometry, stride),
      legal: stride,
      /** A board for each legal move, and their union. */
      replies: points * stride,
      anyReply: stride,
      counts: 3,
      /** The replies that may be tight when they lie on this side of the move. */
      suspectsOnLeft: stride,
      suspectsOnRight: stride,
      seenNearby: points,
      tight: points,
      /** The moves that each of some replies leaves, and their union. */
      rooms: points * stride,
      anyRoom: stride,
      measures: 5 * points,
      sums: 4,
    });
    const addresses = Object.entries(arrays).map(([name, array]) => [name, array.byteOffset]);
    const numbers = { n, points, boardBytes: 4 * stride, noDirection: nearby.noDirection };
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
      for (let b = 0; b < points; b++) if (a !== b) this.#fillLeftOf(a, b);
    }
  }

  /** Row by row, since Geometry's way, point by point, would take seconds. @param {number} a @param {number} b */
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

  /** The address of a board for each centre, of the points within reach. @param {number} reach squared */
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
      const start = this.#discCount++ * geometry.points * stride;
      for (let centre = 0; centre < geometry.points; centre++) {
        arrays.discs.set(geometry.disc.get(centre, longest), start + centre * stride);
      }
      this.#discsAt[longest] = arrays.discs.byteOffset + 4 * start;
    }
    this.#discsAt[reach] = this.#discsAt[longest];
    return this.#discsAt[reach];
  }
}
