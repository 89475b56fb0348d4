// A board is a set of points, with one bit for each point and 32 bits to a word.
//
// Hot loops walk a board without making a list. They take one word's `bits`, read the point of its
// lowest bit with `lowest`, and clear that bit with `bits &= bits - 1`.

/** @typedef {Int32Array} Board */

/**
 * Return whether the board has the point. A shift takes its count modulo 32.
 * @param {Board} board
 * @param {number} point
 */
export const has = (board, point) => ((board[point >> 5] >>> point) & 1) === 1;

/**
 * @param {Board} board
 * @param {number} point
 */
export function add(board, point) {
  board[point >> 5] |= 1 << point;
}

/**
 * Write `board` less `other` to `out`, and return it.
 * @param {Board} board
 * @param {Board} other
 * @param {Board} out
 */
export function subtract(board, other, out) {
  for (let word = 0; word < out.length; word++) out[word] = board[word] & ~other[word];
  return out;
}

/**
 * Return how many bits of a word are set, by adding them up in ever wider fields.
 * @param {number} bits
 */
export function popcount(bits) {
  const pairs = bits - ((bits >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/**
 * Return the lowest point among some bits of a board.
 * @param {number} word
 * @param {number} bits
 */
export const lowest = (word, bits) => 32 * word + 31 - Math.clz32(bits & -bits);

/**
 * Return how many points the board has.
 * @param {Board} board
 */
export function count(board) {
  let total = 0;
  for (let word = 0; word < board.length; word++) total += popcount(board[word]);
  return total;
}

/**
 * Return the board's points in ascending order.
 * @param {Board} board
 */
export function pointsOf(board) {
  const points = [];
  for (let word = 0; word < board.length; word++) {
    for (let bits = board[word]; bits !== 0; bits &= (bits - 1) | 0) {
      points.push(lowest(word, bits));
    }
  }
  return points;
}
