// A review must come out the same each time, so searches take their random numbers as an argument.

/**
 * Such a function gives numbers from 0 up to 1, as Math.random does.
 * @typedef {() => number} Random
 */

/**
 * Return a xorshift generator, which gives the same sequence each time.
 * @returns {Random}
 */
export function seededRandom() {
  let state = 0x2545f491;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (Math.imul(state, 0x9e3779bb) >>> 0) / 2 ** 32;
  };
}

/**
 * @template T
 * @param {T[]} items
 * @param {Random} random
 */
export const randomItem = (items, random) => items[Math.floor(random() * items.length)];

/**
 * Put the items in a random order, in place.
 * @param {unknown[]} items
 * @param {Random} random
 */
export function shuffle(items, random) {
  for (let last = items.length - 1; last > 0; last--) {
    const other = Math.floor(random() * (last + 1));
    [items[last], items[other]] = [items[other], items[last]];
  }
}
