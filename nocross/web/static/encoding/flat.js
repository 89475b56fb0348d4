// The `flat` observation, as in nocross/encoding/flat.py. It has three planes of n*n values, for
// the vertices, the pen and the segments, and then four single numbers.

/** @import { Position } from "../game/position.js" */

const SEGMENT_INK = 0.8; // what a segment adds to the cell at its start

/** @param {number} n */
export const flatShape = (n) => [3 * n * n + 4];

/**
 * @param {Position} position
 * @param {Float32Array} out all zeros
 */
export function writeFlat(position, out) {
  const { moves, geometry, rules } = position;
  for (const vertex of moves) out[vertex] = 1;
  if (moves.length > 0) out[geometry.points + position.pen] = 1;
  out.set(segmentPlane(position), 2 * geometry.points);
  // The length tolerance can leave an energy a hair below zero.
  const energies = position.energies.map((energy) => Math.max(energy, 0) / rules.Emax);
  const phase = Math.min(moves.length, 2);
  out.set([...energies, phase / 2, position.mover], 3 * geometry.points);
}

/**
 * Round as Python does. Math.round would take every half upwards.
 * @param {number} value
 */
function roundHalfToEven(value) {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 === 1 ? rounded - 1 : rounded;
}

/**
 * Return the line as a picture, in which each segment fades from its start towards its end. The
 * layout demands float64 sums.
 * @param {Position} position
 */
export function segmentPlane({ geometry: { n, x, y }, moves }) {
  const plane = new Float64Array(n * n);
  for (let index = 1; index < moves.length; index++) {
    const start = moves[index - 1];
    const dx = x[moves[index]] - x[start];
    const dy = y[moves[index]] - y[start];
    const steps = Math.max(Math.abs(dx), Math.abs(dy));
    for (let step = 0; step < steps; step++) {
      const t = step / steps;
      const column = roundHalfToEven(x[start] + t * dx);
      const row = roundHalfToEven(y[start] + t * dy);
      const cell = row * n + column;
      plane[cell] = Math.min(plane[cell] + SEGMENT_INK * (1 - t), 1);
    }
  }
  return plane;
}
