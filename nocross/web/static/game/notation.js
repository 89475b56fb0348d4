// A point has a number, a pair and a name: `a1` is (0, 0), and `c2` is (2, 1).

/** @typedef {[x: number, y: number]} Pair */

const LETTERS = "abcdefghijklmnopqrstuvwxyz";

/** @param {number} x */
export const columnName = (x) => LETTERS[x];

/**
 * @param {number} point
 * @param {number} n
 * @returns {Pair}
 */
export const pairOf = (point, n) => [point % n, Math.floor(point / n)];

/**
 * @param {number} point
 * @param {number} n
 */
export function pointName(point, n) {
  const [x, y] = pairOf(point, n);
  return `${columnName(x)}${y + 1}`;
}

/**
 * Return the points in a run of lower-case names such as `g7h9`.
 * @param {string} names
 * @returns {Pair[]}
 */
export function namedPairs(names) {
  const found = [...names.matchAll(/([a-z])(\d+)/g)];
  return found.map(([, column, row]) => [LETTERS.indexOf(column), Number(row) - 1]);
}
