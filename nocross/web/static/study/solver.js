// What the solver can prove about a position. These are generators, which yield wherever the work
// may pause.

import { Prover } from "../search/proof/prover.js";

/** @import { Position } from "../game/position.js" */
/** @import { Rules } from "../game/rules.js" */
/** @import { Outcome } from "../search/proof/prover.js" */

/**
 * `winningMoves` are those known, the quickest first, where the winner is to move.
 * @typedef {{winner: number, winningMoves: number[]}} Decided
 */

const SLOTS = 2 ** 19; // 35 MB at most, which a phone can spare

export class Solver {
  #prover;

  /** @param {Rules} rules */
  constructor(rules, slots = SLOTS) {
    this.#prover = new Prover(rules, slots);
  }

  get nodesSearched() {
    return this.#prover.nodesSearched;
  }

  /**
   * Null where the nodes do not suffice. It stops at the first win, unless `findsAllWins`.
   * @param {Position} position @param {number} nodes
   * @returns {Generator<void, Decided | null>}
   */
  *decide(position, nodes, findsAllWins = false) {
    const moves = position.legalMoves();
    /** @type {Outcome[]} */
    const outcomes = [];
    for (const found of this.#prover.outcomes(position, moves, Math.max(Math.floor(nodes), 1))) {
      outcomes.push(...found);
      if (!findsAllWins && found.some(({ wins }) => wins)) break;
      yield;
    }
    const won = outcomes.filter(({ wins }) => wins);
    const winningMoves = won
      .sort((a, b) => a.plies - b.plies || a.move - b.move)
      .map((o) => o.move);
    if (won.length > 0) return { winner: position.mover, winningMoves };
    return outcomes.length === moves.length ? { winner: 1 - position.mover, winningMoves } : null;
  }
}
