// Proves who wins a position. Its work is a generator, which yields wherever it may pause.

import { Prover } from "../search/proof/prover.js";

/** @import { Position } from "../game/position.js" */
/** @import { Rules } from "../game/rules.js" */
/** @import { MoveProof } from "../search/proof/prover.js" */

/**
 * @typedef {object} Decided
 * @property {number} winner who wins with best play
 * @property {number[]} winningMoves the mover's known wins, the quickest first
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
   * Return who wins, or null if the nodes do not suffice. It stops at the first winning move,
   * unless `findsAllWins`.
   * @param {Position} position
   * @param {number} nodes
   * @returns {Generator<void, Decided | null>}
   */
  *decide(position, nodes, findsAllWins = false) {
    const moves = position.legalMoves();
    /** @type {MoveProof[]} */
    const outcomes = [];
    for (const found of this.#prover.outcomes(position, moves, Math.max(Math.floor(nodes), 1))) {
      outcomes.push(...found);
      if (!findsAllWins && found.some(({ wins }) => wins)) break;
      yield;
    }
    const won = outcomes.filter(({ wins }) => wins);
    won.sort((a, b) => a.plies - b.plies || a.move - b.move);
    const winningMoves = won.map(({ move }) => move);
    if (won.length > 0) return { winner: position.mover, winningMoves };
    if (outcomes.length === moves.length) return { winner: 1 - position.mover, winningMoves };
    return null;
  }
}
