// Each level chooses its move here.

import { surveyOf } from "../encoding/compact.js";
import { randomItem } from "../search/random.js";
import { LEVELS, THINKING_SECONDS } from "./levels.js";

/** @import { Position } from "../game/position.js" */
/** @import { Network, Searcher } from "../search/searcher.js" */
/** @import { AnalysedMove } from "../search/summary.js" */
/** @import { Level } from "./levels.js" */

/** This budget leaves only the priors and the short tactics. */
const NO_SEARCH = { simulations: 0, seconds: 0 };

/**
 * Return the move that a level plays.
 * @param {Level} name
 * @param {Position} position
 * @param {Searcher} searcher one with the network, if the level needs it
 */
export async function chooseMove(name, position, searcher) {
  const level = LEVELS[name];
  if ("plies" in level) {
    const { moves } = await searcher.analyse(position, NO_SEARCH);
    return bestWithin(level.plies, moves);
  }
  if (!("simulations" in level)) {
    return firstChoice(position, /** @type {Network} */ (searcher.network));
  }
  if (position.moves.length === 0) {
    // The start point is drawn by lot, so that games differ.
    const { moves } = await searcher.analyse(position, NO_SEARCH);
    return drawnByPrior(moves);
  }
  const budget = { simulations: level.simulations, seconds: THINKING_SECONDS };
  // A kept tree would give a counted level more than its count.
  const isCounted = level.simulations < Infinity;
  const searching = isCounted
    ? searcher.analyse(position, budget)
    : searcher.play(position, budget);
  const { move } = await searching;
  return move;
}

/**
 * Return the legal move with the highest logit. It uses no tactics at all.
 * @param {Position} position
 * @param {Network} network
 */
export async function firstChoice(position, network) {
  let outputs;
  if ("run" in network) {
    [outputs] = await network.run([position]);
  } else {
    const survey = surveyOf(position.geometry);
    survey.take(position);
    outputs = network.forward(position, survey);
  }
  const { logits } = outputs;
  return position.legalMoves().reduce((best, move) => (logits[move] > logits[best] ? move : best));
}

/**
 * Draw one of the moves that look best to a player who sees only so many plies ahead.
 * @param {number} plies
 * @param {AnalysedMove[]} moves the best first
 */
function bestWithin(plies, moves) {
  const seen = (/** @type {AnalysedMove} */ { proof }) => (Math.abs(proof) <= plies ? proof : 0);
  const best = moves.filter((move) => seen(move) === seen(moves[0]));
  return randomItem(best, Math.random).move;
}

/**
 * Draw a move, each with the chance of its prior.
 * @param {AnalysedMove[]} moves
 */
function drawnByPrior(moves) {
  let share = Math.random();
  for (const { move, prior } of moves) {
    share -= prior;
    if (share < 0) return move;
  }
  return moves[0].move;
}
