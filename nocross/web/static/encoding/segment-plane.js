// The line as a picture: each segment fades from its start towards its end.

/** @import { Position } from "../game/position.js" */

/** @param {number} value */
function roundHalfToEven(value) {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 === 1 ? rounded - 1 : rounded;
}

/** A value for each point. The layout demands float64 sums. @param {Position} position */
export function segmentPlane({ geometry: { n, x, y }, moves }) {
  const plane = new Float64Array(n * n);
  for (let index = 1; index < moves.length; index++) {
    const start = moves[index - 1];
    const dx = x[moves[index]] - x[start];
    const dy = y[moves[index]] - y[start];
    const steps = Math.max(Math.abs(dx), Math.abs(dy));
    for (let step = 0; step < steps; step++) {
      const t = step / steps;
      const cell = roundHalfToEven(y[start] + t * dy) * n + roundHalfToEven(x[start] + t * dx);
      plane[cell] = Math.min(plane[cell] + 0.8 * (1 - t), 1);
    }
  }
  return plane;
}
