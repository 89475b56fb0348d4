// These are the computer's levels. Saved games name them, so a name never goes away.

export const THINKING_SECONDS = 0.25;

/**
 * A level searches for so many `simulations`, or plays at random but for the ends that it sees
 * within `plies`. With neither, it plays the network's first choice.
 */
export const LEVELS = {
  gentle: { needsNetwork: false, plies: 1 },
  casual: { needsNetwork: false, plies: 3 },
  keen: { needsNetwork: false, simulations: 2 },
  policy: { needsNetwork: true },
  instinct: { needsNetwork: true, simulations: 4 },
  master: { needsNetwork: true, simulations: Infinity },
};

/** @typedef {keyof typeof LEVELS} Level */

export const LEVEL_NAMES = /** @type {Level[]} */ (Object.keys(LEVELS));
/** @type {Level} */
export const BEST_WITHOUT_NETWORK = "keen";
