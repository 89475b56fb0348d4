// The game's parameters, as in nocross/game/rules.py.

import { excerpt, Refusal, spelled } from "../text/refusal.js";

/**
 * @typedef {object} RuleValues
 * @property {number} n the number of points on a side
 * @property {number} m the energy that a player gains each turn
 * @property {number} alpha the share of unspent energy that a player keeps
 * @property {number} Emax the most energy that a player can have
 */

/** @typedef {Readonly<RuleValues>} Rules */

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
 * Return the given rules, with the defaults for those left out.
 * @param {object} given
 * @returns {Rules}
 * @throws {Refusal} if a rule is unknown or out of range
 */
export function checkedRules(given) {
  for (const [name, value] of Object.entries(given)) {
    const range = RANGES.get(name);
    if (!range) throw new Refusal("unknownRule", { name: excerpt(name) });
    const [low, high] = range;
    const isWhole = name === "n";
    const isNumber = isWhole ? Number.isInteger(value) : Number.isFinite(value);
    if (!isNumber || value < low || value > high) {
      const span = describeRange(low, high, isWhole);
      throw new Refusal("badRule", { name, span, value: spelled(value) });
    }
  }
  return { ...DEFAULT_RULES, ...given };
}

/**
 * Write a range in signs that read the same in every language.
 * @param {number} low
 * @param {number} high
 * @param {boolean} isWhole
 */
function describeRange(low, high, isWhole) {
  if (high === Infinity) return `≥ ${low}`;
  if (isWhole) return `${low}, ${low + 1}, … ${high}`;
  return `${low}–${high}`;
}
