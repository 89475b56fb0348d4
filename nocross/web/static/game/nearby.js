// The points within three steps of a centre, which fit in one word. Counting there shows cheaply
// that most replies leave plenty of room, so that only the others need a look at the whole board.

/** @import { Geometry } from "./geometry.js" */

const REACH = 9; // squared
const HALF_WIDTHS = [0, 2, 2, 3, 2, 2, 0]; // from the bottom row up, as assembly/survey.ts reads them
/** The step from the centre for each bit. */
const STEPS = HALF_WIDTHS.flatMap((half, row) =>
  Array.from({ length: 2 * half + 1 }, (_, column) => [column - half, row - 3]),
);

/** @param {(dx: number, dy: number) => boolean} contains */
const windowOf = (contains) =>
  STEPS.reduce((bits, [dx, dy], bit) => bits | (Number(contains(dx, dy)) << bit), 0);

const DISCS = Int32Array.from({ length: REACH + 1 }, (_, reach) =>
  windowOf((dx, dy) => (dx !== 0 || dy !== 0) && dx * dx + dy * dy <= reach),
);

/** The window's points within a squared distance, the centre aside. @param {number} reach */
export const nearbyDisc = (reach) => DISCS[Math.min(reach, REACH)];

export class Nearby {
  /** @param {Geometry} geometry */
  constructor({ n, x, y }) {
    const side = 2 * n - 1;
    const isOnBoard = (/** @type {number} */ place) => place >= 0 && place < n;
    /** @param {number} sign */
    const halfPlanes = (sign) =>
      Int32Array.from({ length: side * side }, (_, direction) => {
        const [along, up] = [(direction % side) - n + 1, Math.floor(direction / side) - n + 1];
        return windowOf((dx, dy) => sign * (along * dy - up * dx) >= 0);
      });
    this.onBoard = x.map((_, p) =>
      windowOf((dx, dy) => isOnBoard(x[p] + dx) && isOnBoard(y[p] + dy)),
    );
    this.places = x.map((_, point) => y[point] * side + x[point]);
    this.noDirection = (n - 1) * side + n - 1;
    /** The closed half-planes on either side of each direction: `noDirection` plus a step in `places`. */
    this.left = halfPlanes(1);
    this.right = halfPlanes(-1);
  }
}
