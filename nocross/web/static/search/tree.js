// The guided search's tree. It mirrors tree.py and puct.py in nocross/search/guided/.
//
// On the way down, a simulation takes the open move with the best PUCT score, which is
//
//     chance + EXPLORATION * prior * sqrt(the parent's visits) / (1 + the move's visits)
//
// So a move is tried if it has done well, or if the network likes it and it has had few visits. A
// move with no visits counts as having its parent's chance. On the way up, each node takes the mean
// of its children's chances, weighted by their visits. It is proven once one move wins or all lose.

import { BLUNDER_PLIES, DISTRESS, EXPLORATION, LEAST_PRIOR, VIRTUAL_LOSS } from "./constants.js";

export const UNPROVEN = 0;
const MOST_REFUTED_PRIOR = 1 - 1e-6; // the open moves' prior is a divisor

/** A node is a move by `player`, and the position after it. The seats do not always alternate. */
export class Node {
  /**
   * @param {number} move
   * @param {number} player
   * @param {number} prior
   * @param {number} proof
   */
  constructor(move, player, prior, proof) {
    this.move = move;
    this.player = player;
    this.prior = prior;
    /**
     * This counts the plies to the end, with the move: positive if the player wins, else negative.
     */
    this.proof = proof;
    /** This is who moves next. It is set when the node is expanded. */
    this.mover = player;
    /** This is the mover's chance, by the network or by playouts. */
    this.value = 0.5;
    /** This is the player's chance, by the search. */
    this.chance = 0.5;
    /** This is 0 until the position has its value. */
    this.visits = 0;
    /** These are the visits without those of proven moves. */
    this.openVisits = 0;
    /** The prover next tries the node at so many visits. */
    this.due = 1;
    /** So many simulations are under way at the node or below it. */
    this.waiting = 0;
    /** This is the sum of the priors of the moves that are not refuted. */
    this.openPrior = Number.NaN;
    /** @type {Node[]} */
    this.children = [];
    /**
     * These moves have no node yet. The likeliest is the first.
     * @type {number[]}
     */
    this.untried = [];
    /** @type {number[]} */
    this.untriedPriors = [];
  }

  get moversChance() {
    return this.mover === this.player ? this.chance : 1 - this.chance;
  }

  /**
   * Give the untried moves the softmax of their logits as priors.
   * @param {Float32Array} logits by point
   */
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
    for (let index = 1; index < priors.length; index++) {
      if (priors[index] > priors[best]) best = index;
    }
    if (best === 0) return;
    const move = untried[best];
    const prior = priors[best];
    untried[best] = untried[0];
    priors[best] = priors[0];
    untried[0] = move;
    priors[0] = prior;
  }

  /**
   * Return the open child with the best score, which may be a new one. The node must be unproven.
   */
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
      const chance = child.visits > 0 ? child.chance : unvisited;
      let score = chance + (scale * child.prior) / (1 + count);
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
    refutedPrior = Math.min(refutedPrior, MOST_REFUTED_PRIOR);
    const distress = DISTRESS * refutedPrior * refutedPrior;
    const chance = (total / openVisits) * (1 - distress);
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
