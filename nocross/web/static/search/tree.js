// PUCT with batched leaves, and with kills and blunders as proofs. Results run from 0 to 1.

import { findKill } from "../game/tactics.js";

/** @import { Position } from "../game/position.js" */

/**
 * `chance` is the mover's. Without `logits`, all moves are equally likely.
 * @typedef {{logits?: Float32Array, chance: number}} Evaluation
 * @typedef {(positions: Position[]) => Promise<Evaluation[]>} Evaluator
 * @typedef {{simulations: number, seconds: number}} Budget
 */

/**
 * The best move, the mover's chance with it, and the winner if one is proven.
 * @typedef {{move: number, chance: number, winner: number | null, simulations: number}} Verdict
 */

const BATCH = 8;
const EXPLORATION = 0.9;
const FIRST_PLAY_PENALTY = 0.1;
// A policy trained without search is too sure of itself to guide one.
const PRIOR_TEMPERATURE = 1.5;

class Node {
  /** @param {number} move @param {number} player who made it: the seats do not always alternate */
  constructor(move, player) {
    this.move = move;
    this.player = player;
    this.prior = 0;
    /** Visits still in the batch count as losses, which steers the others elsewhere. */
    this.visits = 0;
    /** For `player`. */
    this.total = 0;
    /** @type {Node[]} */
    this.children = [];
    this.evaluated = false;
    /** The proven winner. @type {number | null} */
    this.winner = null;
    /** How many more plies the proof takes. */
    this.plies = 0;
  }

  get isLost() {
    return this.winner === 1 - this.player;
  }

  /** @param {number} winner @param {number} plies */
  prove(winner, plies) {
    this.winner = winner;
    this.plies = plies;
  }

  /** Add a child for each move, or only one that kills. @param {Position} position */
  expand(position) {
    const { mover } = position;
    const kill = findKill(position);
    for (const move of kill === undefined ? position.legalMoves() : [kill]) {
      const child = new Node(move, mover);
      position.push(move);
      if (move === kill) child.prove(mover, 0);
      else if (findKill(position) !== undefined) child.prove(position.mover, 1);
      position.pop();
      this.children.push(child);
    }
    this.proveFromChildren();
  }

  proveFromChildren() {
    if (this.children.some((child) => child.winner === child.player)) {
      const { player, plies } = this.bestChild();
      this.prove(player, plies + 1);
    } else if (this.children.every((child) => child.isLost)) {
      const { player, plies } = this.bestChild();
      this.prove(1 - player, plies + 1);
    }
  }

  /** @param {Float32Array | undefined} logits */
  setPriors(logits) {
    const open = this.children.filter((child) => !child.isLost);
    const scores = open.map(({ move }) => (logits?.[move] ?? 0) / PRIOR_TEMPERATURE);
    for (const [index, prior] of softmax(scores).entries()) open[index].prior = prior;
    this.evaluated = true;
  }

  /** The child to explore. The node must be unproven. */
  select() {
    const mean = this.total / Math.max(this.visits, 1);
    const mine = this.children[0].player === this.player ? mean : 1 - mean;
    const scale = EXPLORATION * Math.sqrt(this.visits);
    return highest(this.children, (child) => {
      if (child.isLost) return -Infinity;
      const value = child.visits > 0 ? child.total / child.visits : mine - FIRST_PLAY_PENALTY;
      return value + (scale * child.prior) / (1 + child.visits);
    });
  }

  /** The fastest proven win, else the most visited open move, else the longest resistance. */
  bestChild() {
    return highest(this.children, (child) => {
      if (child.winner === null) return child.visits + child.prior;
      return child.isLost ? -1 / (1 + child.plies) : Number.MAX_SAFE_INTEGER - child.plies;
    });
  }
}

/** @param {number[]} scores */
export function softmax(scores) {
  const top = Math.max(...scores);
  const weights = scores.map((score) => Math.exp(score - top));
  const sum = weights.reduce((total, weight) => total + weight);
  return weights.map((weight) => weight / sum);
}

/** The first item with the highest score. @template T @param {T[]} items @param {(item: T) => number} score */
export function highest(items, score) {
  let best = items[0];
  let bestScore = -Infinity;
  for (const item of items) {
    const value = score(item);
    if (value > bestScore) {
      best = item;
      bestScore = value;
    }
  }
  return best;
}

/** Give the nodes from the root to a leaf their result. @param {Node[]} trail @param {number} player @param {number} chance that player's */
function backUp(trail, player, chance) {
  for (const node of trail) node.total += node.player === player ? chance : 1 - chance;
}

/**
 * Walk to new leaves. Proven ones are settled at once; the others are returned for evaluation.
 * @param {Node} root @param {Position} start @param {number} walks
 */
function gatherLeaves(root, start, walks) {
  const leaves = [];
  for (let walk = 0; walk < walks && root.winner === null; walk++) {
    const trail = [root];
    const position = start.copy();
    let leaf = root;
    while (leaf.evaluated) {
      leaf = leaf.select();
      trail.push(leaf);
      position.push(leaf.move);
    }
    if (leaf.children.length > 0) break; // it is in this batch already
    for (const node of trail) node.visits++;
    leaf.expand(position);
    if (leaf.winner === null) {
      leaves.push({ leaf, trail, position });
    } else {
      backUp(trail, leaf.winner, 1);
      for (const node of trail.reverse()) node.proveFromChildren();
    }
  }
  return leaves;
}

/**
 * Search an unfinished game until either budget is spent, or the result is proven.
 * @param {Position} position @param {Evaluator} evaluator @param {Budget} budget
 * @returns {Promise<Verdict>}
 */
export async function search(position, evaluator, { simulations, seconds }) {
  const deadline = performance.now() + 1000 * seconds;
  const root = new Node(-1, position.mover);
  do {
    const leaves = gatherLeaves(root, position, Math.min(BATCH, simulations - root.visits));
    if (leaves.length === 0) continue;
    const evaluations = await evaluator(leaves.map((leaf) => leaf.position));
    for (const [index, { leaf, trail, position }] of leaves.entries()) {
      leaf.setPriors(evaluations[index].logits);
      backUp(trail, position.mover, evaluations[index].chance);
    }
  } while (root.winner === null && root.visits < simulations && performance.now() < deadline);
  const best = root.bestChild();
  const { total, visits } = best.visits > 0 ? best : root;
  const chance = root.winner === null ? total / visits : Number(root.winner === position.mover);
  return { move: best.move, chance, winner: root.winner, simulations: root.visits };
}
