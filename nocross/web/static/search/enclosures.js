// The exact prover inside the tree, at positions where the pen is shut in with few points. It is
// the review's proof-number search, tried again each time that a node's visits have doubled.

import { count, lowest } from "../game/bitboard.js";
import { FIRST_ROOT } from "./proof/open-tree.js";
import { ProofSearch } from "./proof/proof-number.js";

/** @import { Position } from "../game/position.js" */
/** @import { Shadows } from "../game/shadows.js" */
/** @import { Node } from "./tree.js" */

const ENCLOSED_POINTS = 44; // with more left to reach, the prover seldom finishes
const NODES_A_VISIT = 100;
const NODES_A_SIMULATION = 20; // of a search's budget, which keeps its time within about double
const MOST_NODES_A_TRY = 20_000;
// A lucky proof takes LEAST_NODES * exp(points / POINTS_A_FACTOR_E) nodes, so no try gets fewer.
const LEAST_NODES = 0.1;
const POINTS_A_FACTOR_E = 3.5;
const SLOTS = 2 ** 17;
const SLICE = 250; // nodes between looks at the clock

export class EnclosureProver {
  #search;
  #shadows;
  #reached;
  #pending;
  #lastNode = 0;
  #deadline = 0;

  /** @param {Shadows} shadows */
  constructor(shadows) {
    const { geometry } = shadows;
    this.#search = new ProofSearch(shadows, SLOTS);
    this.#shadows = shadows;
    this.#reached = geometry.empty();
    this.#pending = geometry.empty();
  }

  /** @param {number} simulations the search's budget @param {number} deadline by `performance.now()` */
  begin(simulations, deadline) {
    this.#lastNode = this.#search.visited + NODES_A_SIMULATION * simulations;
    this.#deadline = deadline;
  }

  /** Set the node's proof, or else when its next try is due. @param {Position} position the node's @param {Node} node */
  tryToProve(position, node) {
    const search = this.#search;
    const { tree } = search;
    if (search.visited >= this.#lastNode) return;
    const points = this.#openPoints(position);
    const visitsNeeded =
      points > ENCLOSED_POINTS
        ? Infinity
        : Math.floor((LEAST_NODES * Math.exp(points / POINTS_A_FACTOR_E)) / NODES_A_VISIT);
    node.due = node.visits < visitsNeeded ? visitsNeeded : 2 * (node.visits + 1);
    if (node.visits < visitsNeeded) return;
    const allowance = Math.min(NODES_A_VISIT * (node.visits + 1), MOST_NODES_A_TRY);
    const stopAt = Math.min(search.visited + allowance, this.#lastNode);
    const root = FIRST_ROOT + node.move;
    const isOpen = () => tree.proof[root] > 0 && tree.disproof[root] > 0;
    tree.clear();
    position.pop();
    do {
      const slice = Math.min(SLICE, stopAt - search.visited);
      search.advance(position, node.move, Infinity, Infinity, slice);
    } while (isOpen() && search.visited < stopAt && performance.now() < this.#deadline);
    position.push(node.move);
    if (isOpen()) return;
    const plies = tree.terms.plies[root] + 1;
    node.proof = (tree.proof[root] === 0) === (node.mover === node.player) ? plies : -plies;
  }

  /** How many points the pen may yet reach. It stops counting once they are too many. @param {Position} position */
  #openPoints(position) {
    const shadows = this.#shadows;
    const reached = this.#reached;
    const pending = this.#pending;
    const { behind, disc, points } = shadows.geometry;
    const { moves, pen } = position;
    if (moves.length < 2) return points;
    const reach = position.squaredReach(position.rules.Emax);
    shadows.follow(moves);
    let found = shadows.writeMoves(pen, moves[moves.length - 2], reach, reached);
    pending.set(reached);
    for (let word = 0; word < pending.length && found <= ENCLOSED_POINTS; ) {
      if (pending[word] === 0) {
        word++;
        continue;
      }
      const point = lowest(word, pending[word]);
      pending[word] &= pending[word] - 1;
      const [shadow, near] = [shadows.start(point), disc.start(point, reach)];
      const ray = behind.start(point, pen);
      for (let part = 0; part < reached.length; part++) {
        const hidden = shadows.words[shadow + part] | behind.words[ray + part];
        const fresh = disc.words[near + part] & ~(hidden | reached[part]);
        pending[part] |= fresh;
        reached[part] |= fresh;
      }
      [found, word] = [count(reached), 0];
    }
    return found;
  }
}
