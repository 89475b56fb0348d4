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
    this.geometry = geometry;
    this.columns = columns;
    this.contains = contains;
    /** @type {(Board | null)[]} */
    this.boards = new Array(geometry.points * columns).fill(null);
  }

  /** The caller must not change the result. @param {number} a @param {number} b */
  get(a, b) {
    return this.boards[a * this.columns + b] ?? this.#build(a, b);
  }

  /** @param {number} a @param {number} b */
  #build(a, b) {
    const board = this.geometry.empty();
    for (let point = 0; point < this.geometry.points; point++) {
      if (this.contains(a, b, point)) add(board, point);
    }
    this.boards[a * this.columns + b] = board;
    return board;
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
    /** The points whose step to x + 1, and those whose step to y + 1, touches a segment. */
    this.cutsRight = new Table(this, this.points, (a, b, p) => this.#cutsStep(a, b, p, 1, 0));
    this.cutsUp = new Table(this, this.points, (a, b, p) => this.#cutsStep(a, b, p, 0, 1));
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

  /** @param {number} a @param {number} b */
  squaredLength(a, b) {
    return this.dot(a, b, b);
  }

  /** @param {number} a @param {number} b */
  length(a, b) {
    return Math.sqrt(this.squaredLength(a, b));
  }

  /**
   * A step touches a segment when their boxes meet and it spans the segment's line.
   * @param {number} a @param {number} b @param {number} point @param {number} dx @param {number} dy
   */
  #cutsStep(a, b, point, dx, dy) {
    const { x, y } = this;
    const boxesMeet =
      x[point] + dx >= Math.min(x[a], x[b]) &&
      x[point] <= Math.max(x[a], x[b]) &&
      y[point] + dy >= Math.min(y[a], y[b]) &&
      y[point] <= Math.max(y[a], y[b]);
    const side = this.cross(a, b, point);
    return boxesMeet && side * (side + (x[b] - x[a]) * dy - (y[b] - y[a]) * dx) <= 0;
  }
}

/** @type {Geometry | undefined} */
let latest;

/** @param {number} n */
export function geometryOf(n) {
  if (latest?.n !== n) latest = new Geometry(n);
  return latest;
}
