// The point sets of one board size, as in nocross/game/geometry.py. Each is worked out on first
// use, since all of them would take seconds and hundreds of megabytes on the largest board.

import { add } from "./bitboard.js";

/** @import { Board } from "./bitboard.js" */

/**
 * A table holds a set of points for each point `a` and each number `b`, which is mostly a point
 * too.
 */
class Table {
  /**
   * @param {Geometry} geometry
   * @param {number} columns the bound on `b`
   * @param {(a: number, b: number, point: number) => boolean} contains
   */
  constructor(geometry, columns, contains) {
    this.points = geometry.points;
    this.stride = geometry.words;
    this.columns = columns;
    this.contains = contains;
    /** This holds all the sets, end to end. Those that are never used take no memory. */
    this.words = new Int32Array(this.points * columns * this.stride);
    this.isFilled = new Uint8Array(this.points * columns);
  }

  /**
   * Return where a set starts in `words`. The innermost loops read it there.
   * @param {number} a
   * @param {number} b
   */
  start(a, b) {
    const cell = a * this.columns + b;
    if (this.isFilled[cell] === 0) this.#fill(a, b, cell);
    return cell * this.stride;
  }

  /**
   * Return a view of a set, which the caller must not change.
   * @param {number} a
   * @param {number} b
   * @returns {Board}
   */
  get(a, b) {
    const start = this.start(a, b);
    return this.words.subarray(start, start + this.stride);
  }

  /**
   * Add the points of a set to a board.
   * @param {number} a
   * @param {number} b
   * @param {Board} board
   */
  addTo(a, b, board) {
    const { words } = this;
    const start = this.start(a, b);
    for (let word = 0; word < board.length; word++) board[word] |= words[start + word];
  }

  /**
   * @param {number} a
   * @param {number} b
   * @param {number} cell
   */
  #fill(a, b, cell) {
    this.isFilled[cell] = 1;
    const board = this.get(a, b);
    for (let point = 0; point < this.points; point++) {
      if (this.contains(a, b, point)) add(board, point);
    }
  }
}

/** The geometry knows where the points of an n×n board lie, and what hides what. */
export class Geometry {
  /** @param {number} n */
  constructor(n) {
    this.n = n;
    this.points = n * n;
    this.words = Math.ceil(this.points / 32);
    this.maxSquaredLength = 2 * (n - 1) ** 2;
    this.x = Int32Array.from({ length: this.points }, (_, point) => point % n);
    this.y = Int32Array.from({ length: this.points }, (_, point) => Math.floor(point / n));

    /** `disc(centre, reach)` has the points within a squared distance, but not the centre. */
    this.disc = new Table(
      this,
      this.maxSquaredLength + 1,
      (centre, reach, point) => point !== centre && this.squaredLength(centre, point) <= reach,
    );
    /**
     * `leftOf(a, b)` is the closed half-plane left of the line from `a` to `b`, or empty if a = b.
     */
    this.leftOf = new Table(
      this,
      this.points,
      (a, b, point) => a !== b && this.cross(a, b, point) >= 0,
    );
    /** `towards(a, b)` is the whole ray from `a` through `b`. */
    this.towards = new Table(
      this,
      this.points,
      (a, b, point) => this.cross(a, b, point) === 0 && this.dot(a, b, point) >= 0,
    );
    /** `behind(a, b)` has `b` and the points that it hides from `a`. */
    this.behind = new Table(
      this,
      this.points,
      (a, b, point) => this.cross(a, b, point) === 0 && this.dot(b, a, point) <= 0,
    );
  }

  /**
   * Return a new board with no points.
   * @returns {Board}
   */
  empty() {
    return new Int32Array(this.words);
  }

  /**
   * Return a number that is positive if `b` lies left of the line from `origin` to `a`, and 0 on
   * it.
   * @param {number} origin
   * @param {number} a
   * @param {number} b
   */
  cross(origin, a, b) {
    const { x, y } = this;
    return (x[a] - x[origin]) * (y[b] - y[origin]) - (y[a] - y[origin]) * (x[b] - x[origin]);
  }

  /**
   * Return the dot product of the steps from `origin` to `a` and to `b`.
   * @param {number} origin
   * @param {number} a
   * @param {number} b
   */
  dot(origin, a, b) {
    const { x, y } = this;
    return (x[a] - x[origin]) * (x[b] - x[origin]) + (y[a] - y[origin]) * (y[b] - y[origin]);
  }

  /**
   * Copy a board, and add the shadow that the segment from `a` to `b` casts for an eye.
   *
   * The shadow is where three half-planes meet: left of the ray through the segment's right end,
   * right of the ray through its left end, and beyond the segment itself. A segment in line with
   * the eye adds nothing. Its nearer end is shaded by a neighbour, or else is the path's start or
   * the eye itself.
   * @param {number} eye
   * @param {number} a
   * @param {number} b
   * @param {Int32Array} source
   * @param {number} from where the board starts in `source`
   * @param {Int32Array} out
   * @param {number} to where the copy starts in `out`
   * @param {number} firstWord the first word to write
   * @param {number} endWord the word after the last
   */
  shade(eye, a, b, source, from, out, to, firstWord = 0, endWord = this.words) {
    const turn = this.cross(eye, a, b);
    const right = turn > 0 ? a : b;
    const left = turn >= 0 ? b : a; // equal ends make the third half-plane empty
    const { leftOf } = this;
    const { words } = leftOf;
    const pastRightEnd = leftOf.start(eye, right);
    const beforeLeftEnd = leftOf.start(left, eye);
    const beyond = leftOf.start(left, right);
    for (let word = firstWord; word < endWord; word++) {
      const shadow =
        words[pastRightEnd + word] & words[beforeLeftEnd + word] & words[beyond + word];
      out[to + word] = source[from + word] | shadow;
    }
  }

  /**
   * @param {number} a
   * @param {number} b
   */
  squaredLength(a, b) {
    return this.dot(a, b, b);
  }

  /**
   * @param {number} a
   * @param {number} b
   */
  length(a, b) {
    return Math.sqrt(this.squaredLength(a, b));
  }
}

/** @type {Geometry | undefined} */
let latest;

/**
 * Return the geometry of a board size. Only the latest one is kept.
 * @param {number} n
 */
export function geometryOf(n) {
  if (latest?.n !== n) latest = new Geometry(n);
  return latest;
}
