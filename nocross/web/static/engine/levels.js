// The computer's levels, weakest first. Saved games name them, so a name never goes away.

export const THINKING_SECONDS = 0.25;

/** With no simulations a level takes a kill, and otherwise plays at random. */
export const LEVELS = {
  gentle: { needsNetwork: false, simulations: 0 },
  casual: { needsNetwork: false, simulations: 2 },
  keen: { needsNetwork: false, simulations: 100 },
  instinct: { needsNetwork: true, simulations: 100 },
  master: { needsNetwork: true, simulations: Infinity },
};

/** @typedef {keyof typeof LEVELS} Level */

export const LEVEL_NAMES = /** @type {Level[]} */ (Object.keys(LEVELS));
/** @type {Level} */
export const BEST_WITHOUT_NETWORK = "keen";
