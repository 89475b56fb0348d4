// Decides moves exactly, within a budget. It mirrors nocross/search/proof/prover.py.
//
// Each move gets a root of its own in the search of proof-number.js. The prover works on the move
// that looks cheapest to win by, and turns to the runner-up once that one looks clearly cheaper.

import { geometryOf } from "../../game/geometry.js";
import { Shadows } from "../../game/shadows.js";
import { PATIENCE } from "../constants.js";
import { FIRST_ROOT } from "./open-tree.js";
import { ProofSearch } from "./proof-number.js";

/** @import { Position } from "../../game/position.js" */
/** @import { Rules } from "../../game/rules.js" */

/**
 * @typedef {object} MoveProof
 * @property {number} move
 * @property {boolean} wins whether the move wins for its player
 * @property {number} plies the winner needs no more than so many, with the move itself
 */

const NODES_PER_SLICE = 250; // a few milliseconds, after which the caller may pause
const REPLIES_PER_NODE = 80; // as many as take the time of a usual node

// A symmetry of the board is a sum of these.
const MIRRORS_COLUMNS = 1;
const MIRRORS_ROWS = 2;
const TRANSPOSES = 4;
const SYMMETRIES = [0, 1, 2, 3, 4, 5, 6, 7];

/** A prover keeps its proofs from one call to the next, so it serves one set of rules. */
export class Prover {
  /** Nodes with very many replies count as several, so that a budget bounds the time too. */
  nodesSearched = 0;
  #search;

  /**
   * @param {Rules} rules
   * @param {number} slots a power of two from 4096 up, of 70 bytes each
   */
  constructor(rules, slots) {
    this.#search = new ProofSearch(new Shadows(geometryOf(rules.n)), slots);
  }

  /**
   * Decide moves, likely wins first, until all are decided or the nodes are spent. It often yields
   * the moves decided since the last time, so that the caller can pause or stop. Only one call may
   * be under way at a time.
   * @param {Position} start
   * @param {number[]} moves
   * @param {number} nodes
   * @returns {Generator<MoveProof[]>}
   */
  *outcomes(start, moves, nodes) {
    const search = this.#search;
    const { tree } = search;
    const position = start.copy();
    const twins = symmetricGroups(position, moves);
    const lastNode = this.nodesSearched + nodes;
    const hasNodes = () => this.nodesSearched < lastNode;
    const movesAgain = position.moves.length === 0;
    // By move, these give the work to show that it wins for its player, and that it loses.
    const toWin = (movesAgain ? tree.proof : tree.disproof).subarray(FIRST_ROOT);
    const toLose = (movesAgain ? tree.disproof : tree.proof).subarray(FIRST_ROOT);

    /**
     * Search one slice of a move, and return its outcome and its twins' if that decides it.
     * @param {number} move
     * @param {number} limit on its work to win
     * @returns {MoveProof[]}
     */
    const advance = (move, limit) => {
      const proofLimit = movesAgain ? limit : Infinity;
      const disproofLimit = movesAgain ? Infinity : limit;
      const allowance = Math.min(NODES_PER_SLICE, lastNode - this.nodesSearched);
      const { visited, repliesSeen } = search;
      search.advance(position, move, proofLimit, disproofLimit, allowance);
      const byReplies = Math.floor((search.repliesSeen - repliesSeen) / REPLIES_PER_NODE);
      this.nodesSearched += Math.max(search.visited - visited, byReplies);
      if (toWin[move] > 0 && toLose[move] > 0) return [];
      const group = twins.get(move) ?? [];
      twins.delete(move);
      const plies = tree.terms.plies[FIRST_ROOT + move] + 1;
      return group.map((twin) => ({ move: twin, wins: toWin[move] === 0, plies }));
    };

    tree.clear();
    // One look at every move finds the known and the trivial ones.
    yield [...twins.keys()].flatMap((move) => (hasNodes() ? advance(move, 0) : []));
    while (twins.size > 0 && hasNodes()) {
      const [best, second] = [...twins.keys()].sort((a, b) => toWin[a] - toWin[b]);
      const limit = second === undefined ? Infinity : toWin[second] * PATIENCE + 1;
      do {
        yield advance(best, limit);
      } while (twins.has(best) && toWin[best] < limit && hasNodes());
    }
  }
}

/**
 * Group the moves that the position's own symmetries make equal, under the lowest of each kind.
 * @param {Position} position
 * @param {number[]} moves
 */
function symmetricGroups({ geometry: { n, x, y }, moves: path }, moves) {
  /**
   * @param {number} symmetry
   * @param {number} point
   */
  const image = (symmetry, point) => {
    const column = symmetry & MIRRORS_COLUMNS ? n - 1 - x[point] : x[point];
    const row = symmetry & MIRRORS_ROWS ? n - 1 - y[point] : y[point];
    return symmetry & TRANSPOSES ? column * n + row : row * n + column;
  };
  const own = SYMMETRIES.filter((symmetry) =>
    path.every((point) => image(symmetry, point) === point),
  );
  /** @type {Map<number, number[]>} */
  const groups = new Map();
  for (const move of moves) {
    const first = Math.min(...own.map((symmetry) => image(symmetry, move)));
    groups.set(first, [...(groups.get(first) ?? []), move]);
  }
  return groups;
}
