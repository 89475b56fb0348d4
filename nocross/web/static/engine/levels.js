// The computer's levels, weakest first. Saved games name them, so a name never goes away.

import { findKill } from "../game/tactics.js";
import { byPlayouts, randomItem } from "../search/playout.js";
import { highest, search, softmax } from "../search/tree.js";

/** @import { Position } from "../game/position.js" */
/** @import { Evaluator } from "../search/tree.js" */

/** @typedef {(position: Position, evaluator: Evaluator) => Promise<number>} Chooser */

export const THINKING_SECONDS = 0.25;

/** @type {Chooser} */
async function killOrRandom(position) {
  return findKill(position) ?? randomItem(position.legalMoves());
}

/** @param {number} simulations @returns {Chooser} */
const searching = (simulations) => async (position, evaluator) =>
  (await search(position, evaluator, { simulations, seconds: THINKING_SECONDS })).move;

export const LEVELS = {
  gentle: { needsNetwork: false, choose: killOrRandom },
  casual: { needsNetwork: false, choose: searching(6) },
  keen: { needsNetwork: false, choose: searching(30) },
  // The network's first choice alone is no stronger than `keen`.
  instinct: { needsNetwork: true, choose: searching(16) },
  master: { needsNetwork: true, choose: searching(Infinity) },
};

/** @typedef {keyof typeof LEVELS} Level */

export const LEVEL_NAMES = /** @type {Level[]} */ (Object.keys(LEVELS));
/** @type {Level} */
export const BEST_WITHOUT_NETWORK = "keen";

/**
 * @param {Level} level @param {Position} position
 * @param {Evaluator} network used only by the levels that need it
 */
export async function chooseMove(level, position, network) {
  const { needsNetwork, choose } = LEVELS[level];
  const evaluator = needsNetwork ? network : byPlayouts;
  return (position.moves.length === 0 ? sampleStart : choose)(position, evaluator);
}

/** Drawn from the policy, so that games differ. @type {Chooser} */
async function sampleStart(position, evaluator) {
  const [{ logits }] = await evaluator([position]);
  const points = position.legalMoves();
  const odds = softmax(points.map((point) => logits?.[point] ?? 0));
  // The fastest of exponential clocks with these rates is a sample of them.
  return highest(points, (point) => Math.log(Math.random()) / odds[point]);
}
