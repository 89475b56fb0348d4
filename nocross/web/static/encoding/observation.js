// Encoding a batch of positions as a network's inputs.

import { compactShape, writeCompact } from "./compact.js";
import { flatShape, writeFlat } from "./flat.js";
import { planesShape, writePlanes } from "./planes.js";

/** @import { Position } from "../game/position.js" */

/** By name and version. */
const ENCODINGS = {
  "flat/1": { shape: flatShape, write: writeFlat },
  "planes/1": { shape: planesShape, write: writePlanes },
  "compact/1": { shape: compactShape, write: writeCompact },
};

/** @typedef {keyof typeof ENCODINGS} Encoding */

/**
 * Observations and legal masks, a row a position. The positions share one board size.
 * @param {Encoding} encoding @param {Position[]} positions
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
