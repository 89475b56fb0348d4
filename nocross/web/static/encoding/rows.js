// What our networks read of `planes` and `compact`: a row of planes for each legal move, and a
// window round the pen on the picture planes. A port of nocross/encoding/rows.py.

import { MAX_POINTS } from "../search/constants.js";
import { COMPACT_BOARD } from "./compact.js";
import { PLANES_BOARD } from "./planes.js";

/** @import { Position } from "../game/position.js" */
/** @import { Survey } from "./compact.js" */

/**
 * Of a point's `planes`, the picture's come first and a move's last. Both writers take a survey of
 * the position. The picture is written on zeros, with `depth` numbers for each point.
 * @typedef {object} BoardPlanes
 * @property {number} planes
 * @property {number} picturePlanes
 * @property {number} movePlanes
 * @property {(position: Position, survey: Survey, out: Float32Array, depth: number) => void} writePicture
 * @property {(position: Position, survey: Survey, out: Float32Array) => void} writeRows
 */

export const BOARDS = { "planes/1": PLANES_BOARD, "compact/1": COMPACT_BOARD };

/**
 * It is mirrored so that the last segment points into one octant, and has one more plane, which is
 * 1 on the board. Its cells come tile by tile.
 */
export class PenWindow {
  /** @param {BoardPlanes} board @param {number} side @param {number} tile */
  constructor(board, side, tile) {
    const tileOf = (/** @type {number} */ cell) => Math.floor(cell / tile ** 2);
    const cells = Int32Array.from({ length: side ** 2 }, (_, cell) => cell);
    const [across, half] = [side / tile, side >> 1];
    this.board = board;
    this.picture = new Float32Array(MAX_POINTS * board.picturePlanes);
    // Each cell's place from the centre, before the mirroring.
    this.x = cells.map((cell) => (tileOf(cell) % across) * tile + (cell % tile) - half);
    this.y = cells.map(
      (cell) => Math.floor(tileOf(cell) / across) * tile + (Math.floor(cell / tile) % tile) - half,
    );
  }

  /** @param {Position} position @param {Survey} survey @param {Float32Array} out @param {number} start */
  write(position, survey, out, start) {
    const { board, picture } = this;
    const { n, points, x, y } = position.geometry;
    const depth = board.picturePlanes;
    board.writePicture(position, survey, picture.fill(0, 0, points * depth), depth);
    // Point 0 stands in for a vertex that the line does not have yet.
    const pen = position.moves.at(-1) ?? 0;
    const from = position.moves.at(-2) ?? 0;
    const [dx, dy] = [x[pen] - x[from], y[pen] - y[from]];
    const [across, up] = Math.abs(dy) > Math.abs(dx) ? [this.y, this.x] : [this.x, this.y];
    for (let cell = 0, at = start; cell < across.length; cell++) {
      const column = x[pen] + (dx < 0 ? -across[cell] : across[cell]);
      const row = y[pen] + (dy < 0 ? -up[cell] : up[cell]);
      const isInside = Math.min(column, row) >= 0 && Math.max(column, row) < n;
      for (let plane = 0; plane < depth; plane++) {
        out[at++] = isInside ? picture[(row * n + column) * depth + plane] : 0;
      }
      out[at++] = Number(isInside);
    }
  }
}
