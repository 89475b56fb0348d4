// A region is what is left of the board: the points that the pen may yet reach, and which of them
// see which. This mirrors nocross/search/proof/region.py.
//
// Every later segment joins two such points, and whether two segments clash is fixed geometry. So
// positions with the same pen and the same sight lines are the same game, apart from the energies,
// and a hash of the sight lines is the key under which a proof is kept.

import { count, has, lowest, pointsOf } from "../../game/bitboard.js";
import { seededRandom } from "../random.js";

/** @import { Position } from "../../game/position.js" */
/** @import { Shadows } from "../../game/shadows.js" */
/** @import { SightLine } from "../../wasm/zone-search.js" */

/**
 * Scramble 32 bits, so that each of them affects all the others.
 * @param {number} bits
 */
function mixed(bits) {
  const once = Math.imul(bits ^ (bits >>> 16), 0x7feb352d);
  const twice = Math.imul(once ^ (once >>> 15), 0x846ca68b);
  return twice ^ (twice >>> 16);
}

export class Region {
  /** These are the two halves of the key of the level last surveyed. */
  low = 0;
  high = 0;
  /** The region's points lie in this range of words, which is short in an enclosure. */
  firstWord = 0;
  endWord = 0;

  /** @param {Shadows} shadows */
  constructor(shadows) {
    const { geometry } = shadows;
    const { points, words } = geometry;
    const random = seededRandom();
    this.geometry = geometry;
    this.shadows = shadows;
    /** For each level of a search and each point, this has the set that the point sees. */
    this.sight = new Int32Array(points * points * words);
    this.salts = Int32Array.from({ length: 2 * points * words }, () => random() * 2 ** 32);
    /** The survey has found these points, and has yet to look round from the `pending` ones. */
    this.reached = geometry.empty();
    this.pending = geometry.empty();
    this.shadow = geometry.empty();
  }

  /**
   * Return where a point's set starts in `sight`.
   * @param {number} level
   * @param {number} point
   */
  row(level, point) {
    return (level * this.geometry.points + point) * this.geometry.words;
  }

  /**
   * Return the segments that may yet be drawn, in the order of their ends. Return null if they join
   * more than `mostPoints` points, with the pen.
   * @param {Position} position
   * @param {number} mostPoints
   * @returns {SightLine[] | null}
   */
  sightLines(position, mostPoints) {
    this.survey(position, 0, mostPoints);
    if (count(this.reached) >= mostPoints) return null;
    const { pen } = position;
    const seenFrom = (/** @type {number} */ point) =>
      this.sight.subarray(this.row(0, point), this.row(0, point + 1));
    const seenFromPen = seenFrom(pen);
    const points = [...pointsOf(this.reached), pen].sort((a, b) => a - b);
    /** @type {SightLine[]} */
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
   * Fill in a level by spreading out from the pen. A later level starts from the one before it, and
   * takes away what the last segment hides. Level 0 may be left half-done, once the pen can reach
   * `enough` points.
   * @param {Position} position
   * @param {number} level
   */
  survey(position, level, enough = Infinity) {
    const { geometry, pending, reached, shadow, shadows, sight } = this;
    const { disc, behind } = geometry;
    const { moves, pen } = position;
    const last = moves.length - 1;
    const reach = position.squaredReach(position.rules.Emax);
    this.low = 0;
    this.high = 0;
    reached.fill(0);
    pending.fill(0);
    if (level === 0) {
      shadows.follow(moves);
      this.#record(level, pen, disc.words, disc.start(pen, reach), position.hidden(), 0);
    } else {
      const back = geometry.towards.start(pen, moves[last - 1]);
      this.#record(level, pen, sight, this.row(level - 1, pen), geometry.towards.words, back);
    }
    let word = 0;
    while (word < pending.length) {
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
      word = 0; // that point may have seen lower ones
    }
    this.#findWordsInUse();
  }

  #findWordsInUse() {
    const { reached } = this;
    let first = 0;
    let end = reached.length;
    while (first < end && reached[first] === 0) first++;
    while (first < end && reached[end - 1] === 0) end--;
    this.firstWord = first;
    this.endWord = end;
  }

  /**
   * Write a point's set, which is one board less another, and add it to the key.
   * @param {number} level
   * @param {number} point
   * @param {Int32Array} seen
   * @param {number} seenAt
   * @param {Int32Array} hidden
   * @param {number} hiddenAt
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
