// Reads the result off a searched root. It mirrors nocross/search/guided/summary.py.

import { BLUNDER_PLIES, CANDIDATES, LEAST_CANDIDATE_SHARE } from "./constants.js";
import { Node, UNPROVEN } from "./tree.js";

/** @import { Position } from "../game/position.js" */

/**
 * @typedef {object} AnalysedMove
 * @property {number} move
 * @property {number} visits how many simulations went through it
 * @property {number} prior its share of the network's policy
 * @property {number} proof the plies to the end: positive for a win, negative for a loss, or
 *   UNPROVEN
 * @property {number | null} chance its player's chance with it, or null if it was never tried
 */

/**
 * A candidate is a move that is worth showing.
 * @typedef {object} Candidate
 * @property {number} move
 * @property {number} chance its player's chance with it
 * @property {boolean} proven whether that chance is a proven 1 or 0
 */

/**
 * @typedef {object} Verdict
 * @property {number} move the best move
 * @property {number} chance the mover's chance with it
 * @property {number | null} winner the winner, if one is proven
 * @property {number} simulations how many the search ran
 * @property {Candidate[]} candidates the best few moves
 */

/**
 * An analysis is a verdict with every legal move, the best first.
 * @typedef {Verdict & {moves: AnalysedMove[]}} Analysis
 */

const PROVEN = 2 ** 32; // beyond any count of visits
const LONGER_THAN_ANY_GAME = 1024;

/**
 * Return a number by which quick wins come first, then open moves, and then slow losses. Open moves
 * go by their visits, and ties by their chance or else their prior.
 * @param {AnalysedMove} move
 */
function rank({ proof, visits, chance, prior }) {
  const tieBreak = visits > 0 ? Number(chance) : prior;
  const merit = visits + tieBreak / 2;
  const outcome = Math.sign(proof) * LONGER_THAN_ANY_GAME - proof;
  return merit + PROVEN * outcome;
}

/**
 * Return the chance of the node's player, or null if nothing is known.
 * @param {Node} node
 */
function knownChance({ proof, visits, chance }) {
  if (proof !== UNPROVEN) return proof > 0 ? 1 : 0;
  return visits > 0 ? chance : null;
}

/**
 * Return every legal move, the best first.
 * @param {Position} position
 * @param {Node} root with a child for each move but blunders
 * @returns {AnalysedMove[]}
 */
function rankedMoves(position, root) {
  const children = new Map(root.children.map((child) => [child.move, child]));
  const moves = position.legalMoves().map((move) => {
    const child = children.get(move) ?? new Node(move, root.mover, 0, -BLUNDER_PLIES);
    const { visits, prior, proof } = child;
    return { move, visits, prior, proof, chance: knownChance(child) };
  });
  return moves.sort((a, b) => rank(b) - rank(a));
}

/**
 * Return the best few moves, without those that the search hardly tried.
 * @param {AnalysedMove[]} moves the best first
 */
function candidatesAmong(moves) {
  const [best] = moves;
  /** @type {Candidate[]} */
  const candidates = [];
  for (const { move, visits, proof, chance } of moves.slice(0, CANDIDATES)) {
    const proven = proof !== UNPROVEN;
    const isTried = proven || visits >= LEAST_CANDIDATE_SHARE * best.visits;
    const endsLikeBest = Math.sign(proof) === Math.sign(best.proof);
    if (chance !== null && isTried && endsLikeBest) candidates.push({ move, chance, proven });
  }
  return candidates;
}

/**
 * @param {number} proof of the mover's best move
 * @param {number} mover
 */
function provenWinner(proof, mover) {
  if (proof === UNPROVEN) return null;
  return proof > 0 ? mover : 1 - mover;
}

/**
 * @param {Position} position
 * @param {Node} root
 * @param {number} simulations
 * @returns {Analysis}
 */
export function analysisOf(position, root, simulations) {
  const moves = rankedMoves(position, root);
  const [best] = moves;
  return {
    move: best.move,
    chance: best.chance ?? root.moversChance,
    winner: provenWinner(best.proof, root.mover),
    simulations,
    candidates: candidatesAmong(moves),
    moves,
  };
}
