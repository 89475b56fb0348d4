// Deciding moves exactly, within a budget: a port of nocross/search/proof/prover.py.

import { geometryOf } from "../../game/geometry.js";
import { Shadows } from "../../game/shadows.js";
import { PATIENCE } from "../constants.js";
import { FIRST_ROOT } from "./open-tree.js";
import { ProofSearch } from "./proof-number.js";

/** @import { Position } from "../../game/position.js" */
/** @import { Rules } from "../../game/rules.js" */

/**
 * What a move leads to for its player. The winner needs no more than `plies`, the move included.
 * @typedef {{move: number, wins: boolean, plies: number}} Outcome
 */

const SLICE = 250; // nodes between pauses: a few milliseconds
const REPLIES_PER_NODE = 80; // as many as take the time of a usual node

/** Keeps its proofs from one call to the next, so it serves one set of rules. */
export class Prover {
  /** Nodes with very many replies count as several, so that a budget bounds the time too. */
  nodesSearched = 0;
  #search;

  /** @param {Rules} rules @param {number} slots a power of two from 4096 up, of 70 bytes each */
  constructor(rules, slots) {
    this.#search = new ProofSearch(new Shadows(geometryOf(rules.n)), slots);
  }

  /**
   * Decide moves, likely wins first, until all are or the nodes are spent. It yields often, each
   * time the moves decided since, so that the caller can pause or stop. One runs at a time.
   * @param {Position} start @param {number[]} moves @param {number} nodes
   * @returns {Generator<Outcome[]>}
   */
  *outcomes(start, moves, nodes) {
    const search = this.#search;
    const { tree } = search;
    const position = start.copy();
    const twins = symmetricGroups(position, moves);
    const lastNode = this.nodesSearched + nodes;
    const hasNodes = () => this.nodesSearched < lastNode;
    const movesAgain = position.moves.length === 0;
    const toWin = (movesAgain ? tree.proof : tree.disproof).subarray(FIRST_ROOT);
    const toLose = (movesAgain ? tree.disproof : tree.proof).subarray(FIRST_ROOT);

    /** @param {number} move @param {number} limit @returns {Outcome[]} */
    const advance = (move, limit) => {
      const [proofLimit, disproofLimit] = movesAgain ? [limit, Infinity] : [Infinity, limit];
      const allowance = Math.min(SLICE, lastNode - this.nodesSearched);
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
      do yield advance(best, limit);
      while (twins.has(best) && toWin[best] < limit && hasNodes());
    }
  }
}

/**
 * The moves that the position's own symmetries make equal, under the lowest of each kind.
 * @param {Position} position @param {number[]} moves
 */
function symmetricGroups({ geometry: { n, x, y }, moves: path }, moves) {
  /** @param {number} symmetry @param {number} point */
  const image = (symmetry, point) => {
    const column = symmetry & 1 ? n - 1 - x[point] : x[point];
    const row = symmetry & 2 ? n - 1 - y[point] : y[point];
    return symmetry & 4 ? column * n + row : row * n + column;
  };
  const own = [0, 1, 2, 3, 4, 5, 6, 7].filter((s) => path.every((p) => image(s, p) === p));
  /** @type {Map<number, number[]>} */
  const groups = new Map();
  for (const move of moves) {
    const first = Math.min(...own.map((symmetry) => image(symmetry, move)));
    groups.set(first, [...(groups.get(first) ?? []), move]);
  }
  return groups;
}
