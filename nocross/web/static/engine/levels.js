// The computer's levels, weakest first. Saved games name them, so a name never goes away.

export const THINKING_SECONDS = 0.25;

/** A level either searches, or plays at random but for the ends that it sees within `plies`. */
export const LEVELS = {
  gentle: { needsNetwork: false, plies: 1 },
  casual: { needsNetwork: false, plies: 3 },
  keen: { needsNetwork: false, simulations: 4 },
  instinct: { needsNetwork: true, simulations: 8 },
  master: { needsNetwork: true, simulations: Infinity },
};

/** @typedef {keyof typeof LEVELS} Level */

export const LEVEL_NAMES = /** @type {Level[]} */ (Object.keys(LEVELS));
/** @type {Level} */
export const BEST_WITHOUT_NETWORK = "keen";
