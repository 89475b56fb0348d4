// Our networks read two things of `planes` and `compact`: a row of planes for each legal move, and
// a window round the pen on the picture planes. This mirrors nocross/encoding/rows.py.

import { MAX_POINTS } from "../search/constants.js";
import { COMPACT_BOARD } from "./compact.js";
import { PLANES_BOARD } from "./planes.js";

/** @import { Position } from "../game/position.js" */
/** @import { Survey } from "./compact.js" */

/**
 * This is the layout of an encoding with planes for each point. Both writers take a survey of the
 * position.
 * @typedef {object} BoardPlanes
 * @property {number} planes how many planes a point has
 * @property {number} picturePlanes how many of them, from the first, are a picture of the board
 * @property {number} movePlanes how many of them, up to the last, make a move's row
 * @property {(position: Position, survey: Survey, out: Float32Array, depth: number) => void}
 *   writePicture writes on zeros, with `depth` numbers for each point
 * @property {(position: Position, survey: Survey, out: Float32Array) => void} writeRows writes a
 *   row for each legal move
 */

export const BOARDS = { "planes/1": PLANES_BOARD, "compact/1": COMPACT_BOARD };

/**
 * The window is a square of the picture, centred on the pen. It is mirrored so that the last
 * segment points into one octant, and it has one more plane, which is 1 on the board. Its cells
 * come tile by tile.
 */
export class PenWindow {
  /**
   * @param {BoardPlanes} board
   * @param {number} side the window's, in points
   * @param {number} tile a tile's side
   */
  constructor(board, side, tile) {
    this.board = board;
    this.picture = new Float32Array(MAX_POINTS * board.picturePlanes);
    // These are each cell's steps from the centre, before the mirroring.
    this.x = new Int32Array(side ** 2);
    this.y = new Int32Array(side ** 2);
    const tilesPerSide = side / tile;
    const half = side >> 1;
    for (let cell = 0; cell < side ** 2; cell++) {
      const tileIndex = Math.floor(cell / tile ** 2);
      const tileColumn = tileIndex % tilesPerSide;
      const tileRow = Math.floor(tileIndex / tilesPerSide);
      const columnInTile = cell % tile;
      const rowInTile = Math.floor(cell / tile) % tile;
      this.x[cell] = tileColumn * tile + columnInTile - half;
      this.y[cell] = tileRow * tile + rowInTile - half;
    }
  }

  /**
   * Write the window of a position to `out`, from `start` on.
   * @param {Position} position
   * @param {Survey} survey
   * @param {Float32Array} out
   * @param {number} start
   */
  write(position, survey, out, start) {
    const { board, picture } = this;
    const { n, points, x, y } = position.geometry;
    const depth = board.picturePlanes;
    picture.fill(0, 0, points * depth);
    board.writePicture(position, survey, picture, depth);
    // Point 0 stands in for a vertex that the line does not have yet.
    const pen = position.moves.at(-1) ?? 0;
    const from = position.moves.at(-2) ?? 0;
    const dx = x[pen] - x[from];
    const dy = y[pen] - y[from];
    const isSteep = Math.abs(dy) > Math.abs(dx);
    const across = isSteep ? this.y : this.x;
    const up = isSteep ? this.x : this.y;
    for (let cell = 0; cell < across.length; cell++) {
      const at = start + cell * (depth + 1);
      const column = x[pen] + (dx < 0 ? -across[cell] : across[cell]);
      const row = y[pen] + (dy < 0 ? -up[cell] : up[cell]);
      const isInside = Math.min(column, row) >= 0 && Math.max(column, row) < n;
      for (let plane = 0; plane < depth; plane++) {
        out[at + plane] = isInside ? picture[(row * n + column) * depth + plane] : 0;
      }
      out[at + depth] = isInside ? 1 : 0;
    }
  }
}
