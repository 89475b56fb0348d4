// Where a board's points lie in its picture, with `a1` at the bottom left.

import { pairOf } from "../game/notation.js";

export const PICTURE_SIZE = 600;
const LARGEST_UNIT = 60; // marks grow no further on small boards

export class BoardLayout {
  /** @param {number} n */
  constructor(n) {
    this.n = n;
    const edge = Math.max(22, 190 / n);
    /** The left and bottom margins have the axes in them. */
    this.margin = edge + 20;
    this.step = (PICTURE_SIZE - edge - this.margin) / (n - 1);
    this.unit = Math.min(this.step, LARGEST_UNIT);
  }

  /** @param {number} point @returns {[number, number]} */
  place(point) {
    const [x, y] = pairOf(point, this.n);
    return [this.margin + x * this.step, PICTURE_SIZE - this.margin - y * this.step];
  }

  /** Board coordinates, not rounded. @param {DOMPoint} place @returns {[number, number]} */
  coordinates({ x, y }) {
    return [(x - this.margin) / this.step, (PICTURE_SIZE - this.margin - y) / this.step];
  }
}
