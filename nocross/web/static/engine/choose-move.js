// How a level chooses its move.

import { surveyOf } from "../encoding/compact.js";
import { randomItem } from "../search/random.js";
import { LEVELS, THINKING_SECONDS } from "./levels.js";

/** @import { Position } from "../game/position.js" */
/** @import { Network, Searcher } from "../search/searcher.js" */
/** @import { AnalysedMove } from "../search/summary.js" */
/** @import { Level } from "./levels.js" */

const NO_SEARCH = { simulations: 0, seconds: 0 }; // which leaves the priors and the short tactics

/** @param {Level} name @param {Position} position @param {Searcher} searcher with the network if the level needs it */
export async function chooseMove(name, position, searcher) {
  const level = LEVELS[name];
  if ("plies" in level) {
    return bestWithin(level.plies, (await searcher.analyse(position, NO_SEARCH)).moves);
  }
  if (!("simulations" in level))
    return firstChoice(position, /** @type {Network} */ (searcher.network));
  if (position.moves.length === 0) {
    return drawnByPrior((await searcher.analyse(position, NO_SEARCH)).moves); // so that games differ
  }
  const budget = { simulations: level.simulations, seconds: THINKING_SECONDS };
  // A kept tree would give a counted level more than its count.
  if (level.simulations < Infinity) return (await searcher.analyse(position, budget)).move;
  return (await searcher.play(position, budget)).move;
}

/** The legal move with the highest logit, with no tactics at all. @param {Position} position @param {Network} network */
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

/** @param {number} plies @param {AnalysedMove[]} moves the best first */
function bestWithin(plies, moves) {
  const seen = (/** @type {AnalysedMove} */ { proof }) => (Math.abs(proof) <= plies ? proof : 0);
  const best = moves.filter((move) => seen(move) === seen(moves[0]));
  return randomItem(best, Math.random).move;
}

/** @param {AnalysedMove[]} moves */
function drawnByPrior(moves) {
  let share = Math.random();
  for (const { move, prior } of moves) {
    share -= prior;
    if (share < 0) return move;
  }
  return moves[0].move;
}
