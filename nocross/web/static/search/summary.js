// Reading a searched root: a port of nocross/search/guided/summary.py.

import { BLUNDER_PLIES, CANDIDATES, LEAST_CANDIDATE_SHARE } from "./constants.js";
import { Node, UNPROVEN } from "./tree.js";

/** @import { Position } from "../game/position.js" */
/** @import { Candidate, Verdict } from "./tree.js" */

/**
 * A verdict with every legal move, the best first. `chance` is null for one that was never tried.
 * @typedef {{move: number, visits: number, prior: number, proof: number, chance: number | null}} AnalysedMove
 * @typedef {Verdict & {moves: AnalysedMove[]}} Analysis
 */

const PROVEN = 2 ** 32; // beyond any count of visits
const LONGER_THAN_ANY_GAME = 1024;

/** Quick wins, then open moves by visits, chance and prior, then slow losses. @param {AnalysedMove} move */
function rank({ proof, visits, chance, prior }) {
  const merit = visits + (visits > 0 ? Number(chance) : prior) / 2;
  return merit + PROVEN * (Math.sign(proof) * LONGER_THAN_ANY_GAME - proof);
}

/** @param {Position} position @param {Node} root with a child for each move but blunders @returns {AnalysedMove[]} */
export function rankedMoves(position, root) {
  const children = new Map(root.children.map((child) => [child.move, child]));
  const moves = position.legalMoves().map((move) => {
    const child = children.get(move) ?? new Node(move, root.mover, 0, -BLUNDER_PLIES);
    const { visits, prior, proof } = child;
    const estimate = visits > 0 ? child.chance : null;
    return {
      move,
      visits,
      prior,
      proof,
      chance: proof === UNPROVEN ? estimate : Number(proof > 0),
    };
  });
  return moves.sort((a, b) => rank(b) - rank(a));
}

/** Those that the search hardly tried say little. @param {AnalysedMove[]} moves @returns {Candidate[]} */
function candidatesAmong(moves) {
  const [best] = moves;
  return moves.slice(0, CANDIDATES).flatMap(({ move, visits, proof, chance }) => {
    const proven = proof !== UNPROVEN;
    const isTried = proven || visits >= LEAST_CANDIDATE_SHARE * best.visits;
    const isShown = chance !== null && isTried && Math.sign(proof) === Math.sign(best.proof);
    return isShown ? [{ move, chance, proven }] : [];
  });
}

/** @param {Position} position @param {Node} root @param {number} simulations @returns {Analysis} */
export function analysisOf(position, root, simulations) {
  const moves = rankedMoves(position, root);
  const [{ move, proof, chance }] = moves;
  return {
    move,
    chance: chance ?? root.moversChance,
    winner: proof === UNPROVEN ? null : proof > 0 ? root.mover : 1 - root.mover,
    simulations,
    candidates: candidatesAmong(moves),
    moves,
  };
}
