// The part of a proof search's tree that is still open, in a pool of a fixed size.
// A node's `proof` and `disproof` estimate the work to show that its mover wins, or loses.

import { Terms } from "./proofs.js";

export const NONE = 0;
/** Nodes whose terms are for the steps of one calculation. */
export const [AFTER_MOVE, AFTER_REPLY] = [1, 2];
/** The root for a move is the node FIRST_ROOT + move. */
export const FIRST_ROOT = 3;

export class OpenTree {
  /** The disproof of the runner-up at the last `rankChildren`. */
  secondBest = Infinity;

  /** @param {number} slots @param {number} points */
  constructor(slots, points) {
    this.points = points;
    /** Until a node is solved, those on which the moves refuted so far lose. */
    this.terms = new Terms(slots);
    this.move = new Int16Array(slots);
    this.proof = new Float32Array(slots);
    this.disproof = new Float32Array(slots);
    this.work = new Float32Array(slots);
    this.child = new Int32Array(slots);
    this.sibling = new Int32Array(slots);
    /** How many nodes may be live while there is still room to expand one. */
    this.capacity = slots - FIRST_ROOT - 2 * points;
    this.free = NONE;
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

  /** @param {number} node @param {number} move @param {number} proof @param {number} disproof */
  addChild(node, move, proof, disproof) {
    let child = this.free;
    if (child === NONE) child = this.fresh++;
    else this.free = this.sibling[child];
    this.live++;
    this.move[child] = move;
    this.proof[child] = proof;
    this.disproof[child] = disproof;
    this.work[child] = 0;
    this.child[child] = NONE;
    this.sibling[child] = this.child[node];
    this.child[node] = child;
  }

  /** @param {number} node @param {number} child which has no children */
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

  /** @param {number} node @param {boolean} moverWins */
  settle(node, moverWins) {
    this.proof[node] = moverWins ? 0 : Infinity;
    this.disproof[node] = moverWins ? Infinity : 0;
  }

  /** Update a node's numbers, and return its most promising child. @param {number} node */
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
