// The point sets of one board size. Each is worked out on first use: all of them would take
// seconds and hundreds of megabytes on the largest board.

import { add } from "./bitboard.js";

/** @import { Board } from "./bitboard.js" */

/** A set of points for each point `a` and each number `b`, which is mostly a point too. */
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
    /** All the sets, end to end. Those that are never used take no memory. */
    this.words = new Int32Array(this.points * columns * this.stride);
    this.isFilled = new Uint8Array(this.points * columns);
  }

  /** Where a set starts in `words`, for the innermost loops. @param {number} a @param {number} b */
  start(a, b) {
    const cell = a * this.columns + b;
    if (this.isFilled[cell] === 0) this.#fill(a, b, cell);
    return cell * this.stride;
  }

  /** The caller must not change the result. @param {number} a @param {number} b @returns {Board} */
  get(a, b) {
    const start = this.start(a, b);
    return this.words.subarray(start, start + this.stride);
  }

  /** @param {number} a @param {number} b @param {Board} board */
  addTo(a, b, board) {
    const { words } = this;
    const start = this.start(a, b);
    for (let word = 0; word < board.length; word++) board[word] |= words[start + word];
  }

  /** @param {number} a @param {number} b @param {number} cell */
  #fill(a, b, cell) {
    this.isFilled[cell] = 1;
    const board = this.get(a, b);
    for (let point = 0; point < this.points; point++) {
      if (this.contains(a, b, point)) add(board, point);
    }
  }
}

export class Geometry {
  /** @param {number} n */
  constructor(n) {
    this.n = n;
    this.points = n * n;
    this.words = Math.ceil(this.points / 32);
    this.maxSquaredLength = 2 * (n - 1) ** 2;
    this.x = Int32Array.from({ length: this.points }, (_, point) => point % n);
    this.y = Int32Array.from({ length: this.points }, (_, point) => Math.floor(point / n));

    /** The points within a squared distance of a centre, the centre aside. */
    this.disc = new Table(
      this,
      this.maxSquaredLength + 1,
      (centre, reach, point) => point !== centre && this.squaredLength(centre, point) <= reach,
    );
    /** The closed half-plane to the left of the line from `a` to `b`; empty if they are equal. */
    this.leftOf = new Table(this, this.points, (a, b, p) => a !== b && this.cross(a, b, p) >= 0);
    /** The whole direction from `a` towards `b`. */
    this.towards = new Table(
      this,
      this.points,
      (a, b, p) => this.cross(a, b, p) === 0 && this.dot(a, b, p) >= 0,
    );
    /** `b` and what it hides from `a`. */
    this.behind = new Table(
      this,
      this.points,
      (a, b, p) => this.cross(a, b, p) === 0 && this.dot(b, a, p) <= 0,
    );
  }

  /** @returns {Board} */
  empty() {
    return new Int32Array(this.words);
  }

  /** Positive where `b` lies to the left of the line from `origin` to `a`. @param {number} origin @param {number} a @param {number} b */
  cross(origin, a, b) {
    const { x, y } = this;
    return (x[a] - x[origin]) * (y[b] - y[origin]) - (y[a] - y[origin]) * (x[b] - x[origin]);
  }

  /** @param {number} origin @param {number} a @param {number} b */
  dot(origin, a, b) {
    const { x, y } = this;
    return (x[a] - x[origin]) * (x[b] - x[origin]) + (y[a] - y[origin]) * (y[b] - y[origin]);
  }

  /**
   * Write to `out` the board at `from` in `source`, with what segment `a`-`b` hides from `eye`.
   * One in line with the eye adds nothing: its nearer end is shaded by a neighbour, or else is the
   * path's start or the eye itself.
   * @param {number} eye @param {number} a @param {number} b
   * @param {Int32Array} source @param {number} from @param {Int32Array} out @param {number} to
   * @param {number} firstWord @param {number} endWord only the words between them are written
   */
  shade(eye, a, b, source, from, out, to, firstWord = 0, endWord = this.words) {
    const turn = this.cross(eye, a, b);
    const right = turn > 0 ? a : b;
    const left = turn >= 0 ? b : a; // equal ends make the third half-plane empty
    const { leftOf } = this;
    const { words } = leftOf;
    const first = leftOf.start(eye, right);
    const second = leftOf.start(left, eye);
    const third = leftOf.start(left, right);
    for (let word = firstWord; word < endWord; word++) {
      const shadow = words[first + word] & words[second + word] & words[third + word];
      out[to + word] = source[from + word] | shadow;
    }
  }

  /** @param {number} a @param {number} b */
  squaredLength(a, b) {
    return this.dot(a, b, b);
  }

  /** @param {number} a @param {number} b */
  length(a, b) {
    return Math.sqrt(this.squaredLength(a, b));
  }
}

/** @type {Geometry | undefined} */
let latest;

/** @param {number} n */
export function geometryOf(n) {
  if (latest?.n !== n) latest = new Geometry(n);
  return latest;
}
