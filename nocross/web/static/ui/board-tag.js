// The label that names the move which confirming would play. It stands by that move's point, even
// where a finger has touched another, and has the same size at any zoom.

import { PICTURE_SIZE } from "./board-layout.js";
import { svg } from "./dom.js";

/** @import { Aim } from "../play/aim.js" */
/** @import { BoardLayout } from "./board-layout.js" */
/** @import { View } from "./board-zoom.js" */

/** @typedef {[x: number, y: number]} Place */

// In pixels: what a fingertip may hide round where it touches, and the gap to the point's halo.
const FINGER = 36;
const GAP = 6;

/**
 * @param {BoardLayout} layout @param {View} view @param {string} text
 * @param {{choice: number, pen: number, aim: Aim | null}} points
 */
export function aimTag(layout, view, text, { choice, pen, aim }) {
  const pixel = (layout.pixel * view.size) / PICTURE_SIZE;
  const width = 16 + 7 * text.length;
  const scale = Math.min(pixel * layout.textScale, (0.5 * view.size) / width);
  const room = new Room(view, (width / 2 + 2) * scale, 14 * scale);
  const target = layout.place(choice);
  const aimed = layout.place(aim?.point ?? choice);
  const gap = 0.4 * layout.unit + GAP * pixel;
  const [x, y] =
    aim?.means === "touch"
      ? room.clearOfFinger(target, gap, aimed, FINGER * pixel)
      : room.clearOfLines(target, gap, [layout.place(pen), aimed]);
  return svg(
    "g",
    { class: "tag", transform: `translate(${x} ${y}) scale(${scale})` },
    svg("rect", { x: -width / 2, y: -12, width, height: 24, rx: 12 }),
    svg("text", {}, text),
  );
}

/** Finds the centre for a label of one size, within the view. */
class Room {
  /** @param {View} view @param {number} halfWidth @param {number} halfHeight */
  constructor(view, halfWidth, halfHeight) {
    this.view = view;
    this.halfWidth = halfWidth;
    this.halfHeight = halfHeight;
  }

  /** Above the target, or below it if one of the `others` lies above. @param {Place} target @param {number} gap @param {Place[]} others */
  clearOfLines(target, gap, others) {
    const [x, y] = target;
    const lift = gap + this.halfHeight;
    const isAbove = (/** @type {Place} */ [otherX, otherY]) =>
      otherY < y && y - otherY >= Math.abs(otherX - x) / 2;
    const heights = others.some(isAbove) ? [y + lift, y - lift] : [y - lift, y + lift];
    const places = heights.map((height) => this.#inView([x, height]));
    return places.find((place, index) => place[1] === heights[index]) ?? places[0];
  }

  /**
   * A hand comes from below, so the label goes above the target if it can, and else beside it.
   * @param {Place} target @param {number} gap @param {Place} finger @param {number} radius what it hides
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

  /** @param {Place} centre @returns {Place} */
  #inView([x, y]) {
    const { view, halfWidth, halfHeight } = this;
    return [
      Math.min(Math.max(x, view.x + halfWidth), view.x + view.size - halfWidth),
      Math.min(Math.max(y, view.y + halfHeight), view.y + view.size - halfHeight),
    ];
  }

  /** From a place to the nearest part of a label. @param {Place} centre the label's @param {Place} place */
  #distance(centre, place) {
    const across = Math.max(Math.abs(centre[0] - place[0]) - this.halfWidth, 0);
    const along = Math.max(Math.abs(centre[1] - place[1]) - this.halfHeight, 0);
    return Math.hypot(across, along);
  }
}
