// The `flat` observation: vertices, pen and segment plane (n*n each), then four scalars.

import { segmentPlane } from "./segment-plane.js";

/** @import { Position } from "../game/position.js" */

/** @param {number} n */
export const flatShape = (n) => [3 * n * n + 4];

/** @param {Position} position @param {Float32Array} out all zeros */
export function writeFlat(position, out) {
  const { moves, geometry, rules } = position;
  for (const vertex of moves) out[vertex] = 1;
  if (moves.length > 0) out[geometry.points + position.pen] = 1;
  out.set(segmentPlane(position), 2 * geometry.points);
  // The length tolerance can leave an energy a hair below zero.
  const energies = position.energies.map((energy) => Math.max(energy, 0) / rules.Emax);
  out.set([...energies, Math.min(moves.length, 2) / 2, position.mover], 3 * geometry.points);
}
