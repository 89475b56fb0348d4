// The game's parameters.

import { excerpt, Refusal, spelled } from "../text/refusal.js";

/** @typedef {Readonly<{n: number, m: number, alpha: number, Emax: number}>} Rules */

/** @type {Rules} */
export const DEFAULT_RULES = { n: 14, m: 3, alpha: 0.8, Emax: 12 };
export const LENGTH_TOLERANCE = 1e-9;

const RANGES = new Map([
  ["n", [2, 26]],
  ["m", [1, Infinity]],
  ["alpha", [0, 1]],
  ["Emax", [1, Infinity]],
]);

/**
 * The given rules, with the defaults for those left out.
 * @param {object} given
 * @returns {Rules}
 */
export function checkedRules(given) {
  for (const [name, value] of Object.entries(given)) {
    const range = RANGES.get(name);
    if (!range) throw new Refusal("unknownRule", { name: excerpt(name) });
    const [low, high] = range;
    const isNumber = name === "n" ? Number.isInteger(value) : Number.isFinite(value);
    if (!isNumber || value < low || value > high) {
      const span =
        high === Infinity ? `≥ ${low}` : `${low}${name === "n" ? ", 3, … " : "–"}${high}`;
      throw new Refusal("badRule", { name, span, value: spelled(value) });
    }
  }
  return { ...DEFAULT_RULES, ...given };
}
