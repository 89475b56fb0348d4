// Encodes a batch of positions as a network's inputs.

import { COMPACT_BOARD, surveyOf } from "./compact.js";
import { flatShape, writeFlat } from "./flat.js";
import { PLANES_BOARD, writeEnergies } from "./planes.js";

/** @import { Position } from "../game/position.js" */
/** @import { BoardPlanes } from "./rows.js" */

/**
 * Return the encoding that has a row of planes for each point of the board.
 * @param {BoardPlanes} board
 * @param {typeof writeEnergies} [writeOthers] writes the planes that every point has
 */
function boardEncoding({ planes, movePlanes, writePicture, writeRows }, writeOthers) {
  const firstMovePlane = planes - movePlanes;
  return {
    /** @param {number} n */
    shape: (n) => [n, n, planes],
    /**
     * @param {Position} position
     * @param {Float32Array} out all zeros
     */
    write(position, out) {
      const survey = surveyOf(position.geometry);
      survey.take(position);
      writePicture(position, survey, out, planes);
      writeOthers?.(position, position.geometry.points, out);
      const rows = new Float32Array(survey.count * movePlanes);
      writeRows(position, survey, rows);
      for (const [index, move] of survey.moves.subarray(0, survey.count).entries()) {
        const row = rows.subarray(index * movePlanes, (index + 1) * movePlanes);
        out.set(row, move * planes + firstMovePlane);
      }
    },
  };
}

/** The keys are names and versions. BROWSER_ENCODINGS in nocross/web/site.py lists the same. */
const ENCODINGS = {
  "flat/1": { shape: flatShape, write: writeFlat },
  "planes/1": boardEncoding(PLANES_BOARD, writeEnergies),
  "compact/1": boardEncoding(COMPACT_BOARD),
};

/** @typedef {keyof typeof ENCODINGS} Encoding */

/**
 * Return observations and legal masks, with a row for each position. The positions must share one
 * board size.
 * @param {Encoding} encoding
 * @param {Position[]} positions
 */
export function encode(encoding, positions) {
  const { shape, write } = ENCODINGS[encoding];
  const { n, points } = positions[0].geometry;
  const size = shape(n).reduce((product, side) => product * side);
  const observations = new Float32Array(positions.length * size);
  const masks = new Uint8Array(positions.length * points);
  for (const [row, position] of positions.entries()) {
    write(position, observations.subarray(row * size, (row + 1) * size));
    for (const move of position.legalMoves()) masks[row * points + move] = 1;
  }
  return { observations, masks, shape: [positions.length, ...shape(n)] };
}
