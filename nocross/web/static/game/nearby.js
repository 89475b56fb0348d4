// A window has the 29 points within three steps of a centre, and so fits in one word. Counting
// there shows cheaply that most replies leave plenty of room. Only the others need a look at the
// whole board.

/** @import { Geometry } from "./geometry.js" */

const RADIUS = 3;
const SQUARED_RADIUS = RADIUS ** 2;
/** The window's rows reach so far to each side, from the bottom up. assembly/survey.ts agrees. */
const HALF_WIDTHS = [0, 2, 2, 3, 2, 2, 0];
/** Each bit of a window stands for one of these steps from the centre. */
const STEPS = HALF_WIDTHS.flatMap((half, row) =>
  Array.from({ length: 2 * half + 1 }, (_, column) => [column - half, row - RADIUS]),
);

/**
 * Return the window of the steps that pass a test.
 * @param {(dx: number, dy: number) => boolean} contains
 */
function windowOf(contains) {
  let bits = 0;
  for (const [bit, [dx, dy]] of STEPS.entries()) {
    if (contains(dx, dy)) bits |= 1 << bit;
  }
  return bits;
}

const DISCS = Int32Array.from({ length: SQUARED_RADIUS + 1 }, (_, reach) =>
  windowOf((dx, dy) => (dx !== 0 || dy !== 0) && dx * dx + dy * dy <= reach),
);

/**
 * Return the window of the points within a squared distance, without the centre.
 * @param {number} reach
 */
export const nearbyDisc = (reach) => DISCS[Math.min(reach, SQUARED_RADIUS)];

/**
 * These are the windows of one board size.
 *
 * A direction is a step between two points, and its index is `noDirection + places[to] -
 * places[from]`.
 */
export class Nearby {
  /** @param {Geometry} geometry */
  constructor({ n, x, y }) {
    const side = 2 * n - 1; // a step in x or y runs from 1 - n to n - 1
    const isOnBoard = (/** @type {number} */ place) => place >= 0 && place < n;
    /** @param {1 | -1} sign 1 for the left of each direction, and -1 for the right */
    const halfPlanes = (sign) =>
      Int32Array.from({ length: side * side }, (_, direction) => {
        const along = (direction % side) - n + 1;
        const up = Math.floor(direction / side) - n + 1;
        return windowOf((dx, dy) => sign * (along * dy - up * dx) >= 0);
      });
    /** For each centre, this has the part of its window that lies on the board. */
    this.onBoard = x.map((_, centre) =>
      windowOf((dx, dy) => isOnBoard(x[centre] + dx) && isOnBoard(y[centre] + dy)),
    );
    this.places = x.map((_, point) => y[point] * side + x[point]);
    this.noDirection = (n - 1) * side + n - 1;
    /** For each direction, these have the closed half-planes on its two sides. */
    this.left = halfPlanes(1);
    this.right = halfPlanes(-1);
  }
}
