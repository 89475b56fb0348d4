// Where a board's points lie in its picture, with `a1` at the bottom left.

import { pairOf } from "../game/notation.js";
import { svg } from "./dom.js";

export const PICTURE_SIZE = 600;
const LARGEST_UNIT = 60; // marks grow no further on small boards
const LABEL_PIXELS = { least: 10, most: 13 };
const MOST_LABEL_PIXEL = 3;

export class BoardLayout {
  /**
   * @param {number} n
   * @param {number} pixel the length in the picture of one pixel on the screen, before any zoom
   * @param {number} textScale the reader's font size, over the usual one
   */
  constructor(n, pixel, textScale) {
    this.n = n;
    this.pixel = pixel;
    this.textScale = textScale;
    // Larger labels would take their room from the points.
    const labelPixel = Math.min(pixel * textScale, Math.max(pixel, MOST_LABEL_PIXEL));
    const edge = Math.max(22, 190 / n);
    /** The left and bottom margins have the axes in them. */
    this.margin = edge + Math.max(20, 14 * labelPixel);
    this.labelInset = Math.max(18, 10 * labelPixel);
    this.step = (PICTURE_SIZE - edge - this.margin) / (n - 1);
    this.unit = Math.min(this.step, LARGEST_UNIT);
    const { least, most } = LABEL_PIXELS;
    this.labelSize = Math.min(Math.max(0.36 * this.unit, least * labelPixel), most * labelPixel);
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

  /** @param {string} kind @param {number} point @param {number} radius in units */
  circle(kind, point, radius) {
    const [cx, cy] = this.place(point);
    return svg("circle", { class: kind, cx, cy, r: radius * this.unit });
  }

  /** @param {string} kind @param {number[]} points */
  stroke(kind, ...points) {
    return svg("polyline", { class: kind, points: points.map((p) => this.place(p)).join(" ") });
  }
}
