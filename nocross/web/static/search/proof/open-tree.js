// Holds the part of a proof search's tree that is still open, in a pool of a fixed size. A node is
// an index into the pool's arrays.

import { Terms } from "./proofs.js";

export const NONE = 0;
// These two nodes only lend their terms to the steps of one calculation.
export const AFTER_MOVE = 1;
export const AFTER_REPLY = 2;
/** The root for a move is the node FIRST_ROOT + move. */
export const FIRST_ROOT = 3;

export class OpenTree {
  /** This is the disproof of the runner-up at the last `rankChildren`. */
  secondBest = Infinity;

  /**
   * @param {number} slots
   * @param {number} points
   */
  constructor(slots, points) {
    this.points = points;
    /** Until a node is solved, these are the terms on which the moves refuted so far lose. */
    this.terms = new Terms(slots);
    /** This is the move that leads to each node. */
    this.move = new Int16Array(slots);
    /** This estimates the work to show that a node's mover wins. It is 0 once that is shown. */
    this.proof = new Float32Array(slots);
    /** This does the same for a loss. */
    this.disproof = new Float32Array(slots);
    /** The search has spent so many visits below each node. */
    this.work = new Float32Array(slots);
    /** A node's children are a list, which starts at `child` and goes on by `sibling`. */
    this.child = new Int32Array(slots);
    this.sibling = new Int32Array(slots);
    /** While at most so many nodes are live, there is space to expand one more. */
    this.capacity = slots - FIRST_ROOT - 2 * points;
    /** The nodes that were given back are a list too, which starts here. */
    this.free = NONE;
    /** The nodes from this one on have never been used. */
    this.fresh = FIRST_ROOT + points;
    this.live = 0;
  }

  get isFull() {
    return this.live > this.capacity;
  }

  clear() {
    this.free = NONE;
    this.fresh = FIRST_ROOT + this.points;
    this.live = 0;
    this.child.fill(NONE, 0, this.fresh);
    this.work.fill(0, 0, this.fresh);
  }

  /**
   * @param {number} node
   * @param {number} move
   * @param {number} proof
   * @param {number} disproof
   */
  addChild(node, move, proof, disproof) {
    const child = this.#takeNode();
    this.move[child] = move;
    this.proof[child] = proof;
    this.disproof[child] = disproof;
    this.work[child] = 0;
    this.child[child] = NONE;
    this.sibling[child] = this.child[node];
    this.child[node] = child;
  }

  #takeNode() {
    this.live++;
    const node = this.free;
    if (node === NONE) return this.fresh++;
    this.free = this.sibling[node];
    return node;
  }

  /**
   * @param {number} node
   * @param {number} child which has no children
   */
  dropChild(node, child) {
    const { sibling } = this;
    let before = this.child[node];
    if (before === child) {
      this.child[node] = sibling[child];
    } else {
      while (sibling[before] !== child) before = sibling[before];
      sibling[before] = sibling[child];
    }
    sibling[child] = this.free;
    this.free = child;
    this.live--;
  }

  /** @param {number} node */
  dropChildren(node) {
    for (let child = this.child[node]; child !== NONE; child = this.child[node]) {
      this.dropChildren(child);
      this.dropChild(node, child);
    }
  }

  /**
   * Mark a node as solved.
   * @param {number} node
   * @param {boolean} moverWins
   */
  settle(node, moverWins) {
    this.proof[node] = moverWins ? 0 : Infinity;
    this.disproof[node] = moverWins ? Infinity : 0;
  }

  /**
   * Update a node's numbers, and return its most promising child.
   * @param {number} node
   */
  rankChildren(node) {
    const { proof, disproof, sibling } = this;
    let best = NONE;
    let lowest = Infinity;
    let second = Infinity;
    let total = 0;
    for (let child = this.child[node]; child !== NONE; child = sibling[child]) {
      total += proof[child];
      if (disproof[child] < lowest) {
        second = lowest;
        lowest = disproof[child];
        best = child;
      } else if (disproof[child] < second) {
        second = disproof[child];
      }
    }
    proof[node] = lowest;
    disproof[node] = total;
    this.secondBest = second;
    return best;
  }

  /** Free half the pool by turning the subtrees that took least work back into leaves. */
  thinOut() {
    for (let cheap = 2; this.live > this.capacity / 2; cheap *= 2) {
      for (let node = FIRST_ROOT; node < this.fresh; node++) {
        if (this.work[node] < cheap) this.dropChildren(node);
      }
    }
  }
}
