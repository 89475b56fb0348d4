// Says where a board's points and axes lie in its picture, with `a1` at the bottom left.

import { columnName, pairOf } from "../game/notation.js";
import { svg } from "./dom.js";

/** @import { View } from "./board-zoom.js" */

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
    // Larger labels would take their space from the points.
    const labelPixel = Math.min(pixel * textScale, Math.max(pixel, MOST_LABEL_PIXEL));
    const padding = Math.max(22, 190 / n);
    const axisWidth = Math.max(20, 14 * labelPixel);
    /** The left and bottom margins have the axes in them. The other two are only the padding. */
    this.margin = padding + axisWidth;
    this.labelInset = Math.max(18, 10 * labelPixel);
    /** This is the distance between neighbouring points. */
    this.step = (PICTURE_SIZE - padding - this.margin) / (n - 1);
    /** The sizes of the marks are multiples of this. */
    this.unit = Math.min(this.step, LARGEST_UNIT);
    const { least, most } = LABEL_PIXELS;
    this.labelSize = Math.min(Math.max(0.36 * this.unit, least * labelPixel), most * labelPixel);
  }

  /**
   * Return where a point lies in the picture.
   * @param {number} point
   * @returns {[number, number]}
   */
  place(point) {
    const [x, y] = pairOf(point, this.n);
    return [this.margin + x * this.step, PICTURE_SIZE - this.margin - y * this.step];
  }

  /**
   * Return the board coordinates of a place in the picture. They are not rounded.
   * @param {DOMPoint} place
   * @returns {[number, number]}
   */
  coordinates({ x, y }) {
    return [(x - this.margin) / this.step, (PICTURE_SIZE - this.margin - y) / this.step];
  }

  /**
   * Return a circle round a point.
   * @param {string} kind its CSS classes
   * @param {number} point
   * @param {number} radius in units
   */
  circle(kind, point, radius) {
    const [cx, cy] = this.place(point);
    return svg("circle", { class: kind, cx, cy, r: radius * this.unit });
  }

  /**
   * Return a line through some points.
   * @param {string} kind its CSS classes
   * @param {number[]} points
   */
  stroke(kind, ...points) {
    const places = points.map((point) => this.place(point));
    return svg("polyline", { class: kind, points: places.join(" ") });
  }

  /**
   * Return the columns' letters and the rows' numbers, along the sides of the part that is in view.
   * They have the same size on the screen at any zoom.
   * @param {View} view
   */
  axisLabels(view) {
    const scale = view.size / PICTURE_SIZE;
    const size = this.labelSize * scale;
    const left = view.x + this.labelInset * scale;
    const bottom = view.y + view.size - this.labelInset * scale;
    // Where labels that can be read would touch, only some rows and columns get one.
    const stride = Math.ceil((1.1 * size) / this.step);
    const style = { class: "axis", "font-size": size };
    const labels = [];
    for (let index = 0; index < this.n; index += stride) {
      const onDiagonal = index * this.n + index;
      const [x, y] = this.place(onDiagonal);
      // Each axis keeps clear of the other, and of the view's far side.
      if (x >= left + size && x <= view.x + view.size - size / 2) {
        labels.push(svg("text", { ...style, x, y: bottom }, columnName(index)));
      }
      if (y <= bottom - size && y >= view.y + size / 2) {
        labels.push(svg("text", { ...style, x: left, y }, String(index + 1)));
      }
    }
    return labels;
  }
}
