// What is left of the board: the points that the pen may yet reach, and which of them see which.
// A port of nocross/search/proof/region.py, which says why that settles a position.

import { count, has, lowest, pointsOf } from "../../game/bitboard.js";
import { seededRandom } from "../random.js";

/** @import { Position } from "../../game/position.js" */
/** @import { Shadows } from "../../game/shadows.js" */
/** @import { Line } from "../../wasm/zone-search.js" */

/** @param {number} bits */
function mixed(bits) {
  const once = Math.imul(bits ^ (bits >>> 16), 0x7feb352d);
  const twice = Math.imul(once ^ (once >>> 15), 0x846ca68b);
  return twice ^ (twice >>> 16);
}

export class Region {
  /** The two halves of the key of the level last surveyed. */
  low = 0;
  high = 0;
  /** The words that its points lie in, which are few in an enclosure. */
  firstWord = 0;
  endWord = 0;

  /** @param {Shadows} shadows */
  constructor(shadows) {
    const { geometry } = shadows;
    const { points, words } = geometry;
    const random = seededRandom();
    this.geometry = geometry;
    this.shadows = shadows;
    /** For each level of a search and each point, the set that it sees. */
    this.sight = new Int32Array(points * points * words);
    this.salts = Int32Array.from({ length: 2 * points * words }, () => random() * 2 ** 32);
    this.reached = geometry.empty();
    this.pending = geometry.empty();
    this.shadow = geometry.empty();
  }

  /** Where a point's set starts in `sight`. @param {number} level @param {number} point */
  row(level, point) {
    return (level * this.geometry.points + point) * this.geometry.words;
  }

  /**
   * The segments that may yet be drawn, in the order of their ends. Null where they join more than
   * `mostPoints` points, the pen included.
   * @param {Position} position @param {number} mostPoints @returns {Line[] | null}
   */
  sightLines(position, mostPoints) {
    this.survey(position, 0, mostPoints);
    if (count(this.reached) >= mostPoints) return null;
    const { pen } = position;
    const seenFrom = (/** @type {number} */ point) =>
      this.sight.subarray(this.row(0, point), this.row(0, point + 1));
    const seenFromPen = seenFrom(pen);
    const points = [...pointsOf(this.reached), pen].sort((a, b) => a - b);
    /** @type {Line[]} */
    const lines = [];
    for (const [index, first] of points.entries()) {
      const seen = seenFrom(first);
      for (const second of points.slice(index + 1)) {
        // No point's own set has the pen, since no segment can end there.
        const isInSight = second === pen ? has(seenFromPen, first) : has(seen, second);
        if (isInSight) lines.push([first, second]);
      }
    }
    return lines;
  }

  /**
   * Fill in a level, from the one before it if there is one. The first level may be left half-done,
   * once the pen can reach `enough` points.
   * @param {Position} position @param {number} level
   */
  survey(position, level, enough = Infinity) {
    const { geometry, pending, reached, shadow, shadows, sight } = this;
    const { disc, behind } = geometry;
    const { moves, pen } = position;
    const last = moves.length - 1;
    const reach = position.squaredReach(position.rules.Emax);
    this.low = this.high = 0;
    reached.fill(0);
    pending.fill(0);
    if (level === 0) {
      shadows.follow(moves);
      this.#record(level, pen, disc.words, disc.start(pen, reach), position.hidden(), 0);
    } else {
      const back = geometry.towards.start(pen, moves[last - 1]);
      this.#record(level, pen, sight, this.row(level - 1, pen), geometry.towards.words, back);
    }
    for (let word = 0; word < pending.length; ) {
      if (pending[word] === 0) {
        word++;
        continue;
      }
      const point = lowest(word, pending[word]);
      pending[word] &= pending[word] - 1;
      const ray = behind.start(point, pen);
      if (level === 0) {
        if (count(reached) >= enough) break;
        const start = shadows.start(point);
        for (let part = 0; part < shadow.length; part++) {
          shadow[part] = shadows.words[start + part] | behind.words[ray + part];
        }
        this.#record(level, point, disc.words, disc.start(point, reach), shadow, 0);
      } else {
        geometry.shade(point, moves[last - 1], pen, behind.words, ray, shadow, 0);
        this.#record(level, point, sight, this.row(level - 1, point), shadow, 0);
      }
      word = 0;
    }
    let [first, end] = [0, reached.length];
    while (first < end && reached[first] === 0) first++;
    while (first < end && reached[end - 1] === 0) end--;
    this.firstWord = first;
    this.endWord = end;
  }

  /**
   * Write a point's set, which is one board less another, and add it to the key.
   * @param {number} level @param {number} point
   * @param {Int32Array} seen @param {number} seenAt @param {Int32Array} hidden @param {number} hiddenAt
   */
  #record(level, point, seen, seenAt, hidden, hiddenAt) {
    const { pending, reached, salts, sight } = this;
    const row = this.row(level, point);
    for (let word = 0; word < reached.length; word++) {
      const bits = seen[seenAt + word] & ~hidden[hiddenAt + word];
      sight[row + word] = bits;
      if (bits === 0) continue;
      pending[word] |= bits & ~reached[word];
      reached[word] |= bits;
      const salt = 2 * (point * reached.length + word);
      this.low = (this.low + mixed(bits ^ salts[salt])) | 0;
      this.high = (this.high + mixed(bits ^ salts[salt + 1])) | 0;
    }
  }
}
