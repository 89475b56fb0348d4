// How a level chooses its move.

import { randomItem } from "../search/random.js";
import { LEVELS, THINKING_SECONDS } from "./levels.js";

/** @import { Position } from "../game/position.js" */
/** @import { Searcher } from "../search/searcher.js" */
/** @import { Level } from "./levels.js" */

/** @param {Level} level @param {Position} position @param {Searcher} searcher with the network if the level needs it */
export async function chooseMove(level, position, searcher, seconds = THINKING_SECONDS) {
  const { simulations } = LEVELS[level];
  if (position.moves.length === 0) return sampleStart(position, searcher);
  if (simulations === 0) return killOrRandom(position);
  const budget = { simulations, seconds };
  // A kept tree would give a counted level more than its count.
  if (simulations < Infinity) return (await searcher.analyse(position, budget)).move;
  return (await searcher.play(position, budget)).move;
}

/** @param {Position} position */
function killOrRandom(position) {
  const moves = position.legalMoves();
  const kill = moves.find((move) => {
    position.push(move);
    const isOver = position.winner !== null;
    position.pop();
    return isOver;
  });
  return kill ?? randomItem(moves, Math.random);
}

/** Drawn from the policy, so that games differ. @param {Position} position @param {Searcher} searcher */
async function sampleStart(position, searcher) {
  const { moves } = await searcher.analyse(position, { simulations: 0, seconds: 0 });
  let share = Math.random();
  for (const { move, prior } of moves) {
    share -= prior;
    if (share < 0) return move;
  }
  return moves[0].move;
}
