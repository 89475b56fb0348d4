// The guided search's tree: choosing by PUCT on the way down, and renewing chances and proofs on
// the way up. A port of tree.py and puct.py in nocross/search/guided/.

import { BLUNDER_PLIES, DISTRESS, EXPLORATION, LEAST_PRIOR, VIRTUAL_LOSS } from "./constants.js";

/**
 * A move worth showing, and its player's chance with it, which is 1 or 0 where it is `proven`.
 * @typedef {{move: number, chance: number, proven: boolean}} Candidate
 */

/**
 * The best move, the mover's chance with it, the winner if one is proven, and the best few moves.
 * @typedef {{move: number, chance: number, winner: number | null, simulations: number, candidates: Candidate[]}} Verdict
 */

export const UNPROVEN = 0;

/** A move by `player`, and the position after it. The seats do not always alternate. */
export class Node {
  /** @param {number} move @param {number} player @param {number} prior @param {number} proof */
  constructor(move, player, prior, proof) {
    this.move = move;
    this.player = player;
    this.prior = prior;
    /** Plies to the end, the move included: positive if the player wins, else negative. */
    this.proof = proof;
    this.mover = player;
    /** The mover's chance by the network, and the player's by the search. */
    this.value = 0.5;
    this.chance = 0.5;
    /** 0 until the position has its value. The open ones leave out those of refuted moves. */
    this.visits = 0;
    this.openVisits = 0;
    /** The visits at which the prover next tries it. */
    this.due = 1;
    /** Simulations that are under way at it or below it. */
    this.waiting = 0;
    /** The priors of the moves that are not refuted. */
    this.openPrior = Number.NaN;
    /** @type {Node[]} */
    this.children = [];
    /** The moves that have no node yet, the likeliest first. @type {number[]} */
    this.untried = [];
    /** @type {number[]} */
    this.untriedPriors = [];
  }

  get moversChance() {
    return this.mover === this.player ? this.chance : 1 - this.chance;
  }

  /** The softmax over the untried moves. @param {Float32Array} logits by point */
  setPriors(logits) {
    const { untried, untriedPriors: priors } = this;
    let highest = -Infinity;
    let total = 0;
    for (let index = 0; index < untried.length; index++) {
      if (logits[untried[index]] > highest) highest = logits[untried[index]];
    }
    for (let index = 0; index < untried.length; index++) {
      priors[index] = Math.max(Math.exp(logits[untried[index]] - highest), LEAST_PRIOR);
      total += priors[index];
    }
    if (!Number.isFinite(total)) throw new Error("the model gave logits that are not finite");
    for (let index = 0; index < untried.length; index++) priors[index] /= total;
    this.#putLikeliestFirst();
  }

  /** Give the likeliest untried move a node. */
  tryNextMove() {
    const { untried, untriedPriors: priors } = this;
    const child = new Node(untried[0], this.mover, priors[0], UNPROVEN);
    this.children.push(child);
    untried[0] = untried[untried.length - 1];
    priors[0] = priors[priors.length - 1];
    untried.pop();
    priors.pop();
    this.#putLikeliestFirst();
    return child;
  }

  #putLikeliestFirst() {
    const { untried, untriedPriors: priors } = this;
    let best = 0;
    for (let index = 1; index < priors.length; index++)
      if (priors[index] > priors[best]) best = index;
    if (best === 0) return;
    const move = untried[best];
    const prior = priors[best];
    untried[best] = untried[0];
    priors[best] = priors[0];
    untried[0] = move;
    priors[0] = prior;
  }

  /** The open child with the best score, which may be a new one. The node must be unproven. */
  select() {
    const { children, untriedPriors } = this;
    const unvisited = this.moversChance;
    const scale = (EXPLORATION * Math.sqrt(this.openVisits + this.waiting)) / this.openPrior;
    let best = null;
    let bestScore = -Infinity;
    if (untriedPriors.length > 0) {
      bestScore = unvisited + scale * untriedPriors[0];
    }
    for (let index = children.length - 1; index >= 0; index--) {
      const child = children[index];
      if (child.proof !== UNPROVEN) continue;
      const count = child.visits + child.waiting;
      let score =
        (child.visits > 0 ? child.chance : unvisited) + (scale * child.prior) / (1 + count);
      if (child.waiting > 0) score -= (VIRTUAL_LOSS * child.waiting) / count;
      if (score > bestScore) {
        best = child;
        bestScore = score;
      }
    }
    return best ?? this.tryNextMove();
  }

  /**
   * Work out the chance and the proof anew. Refuted moves are left out of the mean, but a side
   * whose likeliest moves are refuted is in trouble.
   */
  renew() {
    const { children } = this;
    let visits = 1;
    let openVisits = 1;
    let total = this.value;
    let refutedPrior = 0;
    let isOpen = this.untried.length > 0;
    let quickestWin = 0;
    let slowestLoss = BLUNDER_PLIES;
    for (let index = 0; index < children.length; index++) {
      const child = children[index];
      const { proof } = child;
      visits += child.visits;
      if (proof === UNPROVEN) {
        isOpen = true;
        if (child.visits === 0) continue;
        total += child.chance * child.visits;
        openVisits += child.visits;
      } else if (proof < 0) {
        refutedPrior += child.prior;
        slowestLoss = Math.max(slowestLoss, -proof);
      } else if (quickestWin === 0 || proof < quickestWin) {
        quickestWin = proof;
      }
    }
    const movesAgain = this.mover === this.player;
    refutedPrior = Math.min(refutedPrior, 1 - 1e-6);
    const chance = (total / openVisits) * (1 - DISTRESS * refutedPrior * refutedPrior);
    this.chance = movesAgain ? chance : 1 - chance;
    this.openPrior = 1 - refutedPrior;
    this.visits = visits;
    this.openVisits = openVisits;
    if (quickestWin > 0 || !isOpen) {
      const plies = quickestWin > 0 ? quickestWin + 1 : -slowestLoss - 1;
      this.proof = movesAgain ? plies : -plies;
    }
  }
}
