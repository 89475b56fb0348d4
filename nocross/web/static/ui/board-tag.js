// The tag names the move that confirming would play. It stands by that move's point, even where a
// finger has touched another, and has the same size at any zoom.

import { PICTURE_SIZE } from "./board-layout.js";
import { svg } from "./dom.js";

/** @import { Aim } from "../play/aim.js" */
/** @import { BoardLayout } from "./board-layout.js" */
/** @import { View } from "./board-zoom.js" */

/** @typedef {[x: number, y: number]} Place */

// These are in pixels.
const FINGER = 36; // what a fingertip may hide round where it touches
const GAP = 6; // between the tag and its point's halo
const HEIGHT = 24;
const PADDING = 8; // on each side of the text
const LETTER_WIDTH = 7;
const MARGIN = 2; // kept free round the tag

/**
 * @param {BoardLayout} layout
 * @param {View} view
 * @param {string} text
 * @param {{choice: number, pen: number, aim: Aim | null}} points
 */
export function aimTag(layout, view, text, { choice, pen, aim }) {
  const pixel = (layout.pixel * view.size) / PICTURE_SIZE;
  const width = 2 * PADDING + LETTER_WIDTH * text.length;
  const scale = Math.min(pixel * layout.textScale, (0.5 * view.size) / width);
  const placer = new Placer(view, (width / 2 + MARGIN) * scale, (HEIGHT / 2 + MARGIN) * scale);
  const target = layout.place(choice);
  const aimed = layout.place(aim?.point ?? choice);
  const gap = 0.4 * layout.unit + GAP * pixel;
  const [x, y] =
    aim?.means === "touch"
      ? placer.clearOfFinger(target, gap, aimed, FINGER * pixel)
      : placer.clearOfLines(target, gap, [layout.place(pen), aimed]);
  return svg(
    "g",
    { class: "tag", transform: `translate(${x} ${y}) scale(${scale})` },
    svg("rect", { x: -width / 2, y: -HEIGHT / 2, width, height: HEIGHT, rx: HEIGHT / 2 }),
    svg("text", {}, text),
  );
}

/** A placer finds the centre for a tag of one size, within the view. */
class Placer {
  /**
   * @param {View} view
   * @param {number} halfWidth
   * @param {number} halfHeight
   */
  constructor(view, halfWidth, halfHeight) {
    this.view = view;
    this.halfWidth = halfWidth;
    this.halfHeight = halfHeight;
  }

  /**
   * Return a place above the target, or below it if one of the `others` lies above.
   * @param {Place} target
   * @param {number} gap
   * @param {Place[]} others
   */
  clearOfLines(target, gap, others) {
    const [x, y] = target;
    const lift = gap + this.halfHeight;
    const isAbove = (/** @type {Place} */ [otherX, otherY]) =>
      otherY < y && y - otherY >= Math.abs(otherX - x) / 2;
    const heights = others.some(isAbove) ? [y + lift, y - lift] : [y - lift, y + lift];
    const places = heights.map((height) => this.#inView([x, height]));
    const unmoved = places.find(([, height], index) => height === heights[index]);
    return unmoved ?? places[0];
  }

  /**
   * A hand comes from below, so the label goes above the target if it can, and else beside it.
   * @param {Place} target
   * @param {number} gap
   * @param {Place} finger
   * @param {number} radius what it hides
   */
  clearOfFinger(target, gap, finger, radius) {
    const { halfWidth, halfHeight } = this;
    const [x, y] = target;
    /** @type {Place[]} */
    const wanted = [gap, Math.max(gap, radius)].flatMap((distance) => [
      [x, y - distance - halfHeight],
      [x - distance - halfWidth, y],
      [x + distance + halfWidth, y],
    ]);
    const places = wanted.map((place) => this.#inView(place));
    // Rounding must not rule out a place that was put at just that distance.
    const isClear = (/** @type {Place} */ place) =>
      this.#distance(place, target) > 0.99 * gap && this.#distance(place, finger) > 0.99 * radius;
    return places.find(isClear) ?? this.#inView([x, y + gap + halfHeight]);
  }

  /**
   * Return the nearest centre at which the whole tag is in view.
   * @param {Place} centre
   * @returns {Place}
   */
  #inView([x, y]) {
    const { view, halfWidth, halfHeight } = this;
    return [
      Math.min(Math.max(x, view.x + halfWidth), view.x + view.size - halfWidth),
      Math.min(Math.max(y, view.y + halfHeight), view.y + view.size - halfHeight),
    ];
  }

  /**
   * Return the distance from a place to the nearest part of a tag.
   * @param {Place} centre the tag's
   * @param {Place} place
   */
  #distance([centreX, centreY], [x, y]) {
    const across = Math.max(Math.abs(centreX - x) - this.halfWidth, 0);
    const along = Math.max(Math.abs(centreY - y) - this.halfHeight, 0);
    return Math.hypot(across, along);
  }
}
