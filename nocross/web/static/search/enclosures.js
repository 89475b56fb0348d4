// Calls the exact prover inside the guided search's tree. It mirrors
// nocross/search/guided/enclosures.py.
//
// Where the line has shut the pen in, few segments can still be drawn, and the game can often be
// solved outright. Each simulation earns the prover some nodes of its own search to spend. It tries
// a tree's node once that has enough visits for a proof to be within reach, and again each time
// that the visits have tripled. The proof itself is found by assembly/enclosure/search.ts.

import { areLoopsCompiled } from "../wasm/loops.js";
import { ZoneSearch } from "../wasm/zone-search.js";
import {
  LEAST_NODES,
  LEAST_ZONES,
  MOST_ENCLOSED_POINTS,
  MOST_NODES_PER_TRY,
  MOST_SEGMENTS,
  MOST_ZONES,
  NODES_PER_ROUND,
  NODES_PER_SIMULATION,
  NODES_PER_VISIT,
  NODES_PER_ZONE,
  ROOTS_PER_FACTOR_E,
} from "./constants.js";
import { Region } from "./proof/region.js";

/** @import { Position } from "../game/position.js" */
/** @import { Shadows } from "../game/shadows.js" */
/** @import { SightLine } from "../wasm/zone-search.js" */
/** @import { Node } from "./tree.js" */

// This is a slow phone's speed, which stands until this device's has been measured.
const GUESSED_NODES = 3000;
const GUESSED_MILLISECONDS = 10;
const VISITS_GROWTH_PER_TRY = 3;

export class EnclosureProver {
  #region;
  /**
   * This is made at the first try, since many searches need none.
   * @type {ZoneSearch | undefined}
   */
  #search;
  /** The present search may keep so many proofs. */
  #zones = 0;
  /** If this is true, the next try first forgets the proofs that were kept. */
  #startsAfresh = true;
  /** So many nodes are left of the whole search's budget. */
  #nodesLeft = 0;
  /** The simulations so far have earned so many that are not yet spent. */
  #nodesEarned = 0;
  /** So many may still be spent before the search next looks at its budget. */
  #nodesLeftInRound = 0;
  #deadline = 0;
  #measured = { nodes: GUESSED_NODES, milliseconds: GUESSED_MILLISECONDS };

  /** @param {Shadows} shadows */
  constructor(shadows) {
    this.#region = new Region(shadows);
  }

  /**
   * Begin a search. Only one by the clock takes over the last one's proofs, so that a budget in
   * simulations always gives the same result.
   * @param {number} simulations the search's budget
   * @param {number} deadline by `performance.now()`
   */
  begin(simulations, deadline) {
    const nodes = NODES_PER_SIMULATION * simulations;
    const wanted = Math.min(Math.max(nodes / NODES_PER_ZONE, LEAST_ZONES), MOST_ZONES);
    const zones = 2 ** (31 - Math.clz32(wanted)); // rounded down to a power of two
    this.#startsAfresh ||= simulations < Infinity || zones !== this.#zones;
    this.#zones = zones;
    this.#nodesLeft = areLoopsCompiled() ? nodes : 0;
    this.#nodesEarned = 0;
    this.#deadline = deadline;
  }

  beginRound() {
    this.#nodesLeftInRound = NODES_PER_ROUND;
  }

  get isRoundOver() {
    return this.#nodesLeftInRound <= 0;
  }

  noteSimulation() {
    this.#nodesEarned += NODES_PER_SIMULATION;
  }

  /**
   * Return whether the node should be tried now.
   * @param {Node} node
   */
  isDue(node) {
    const hasNodes = this.#nodesLeft > 0 && this.#nodesEarned > 0 && !this.isRoundOver;
    return node.visits >= node.due && hasNodes;
  }

  /**
   * Set the node's proof, or else the visits at which its next try is due.
   * @param {Position} position the node's
   * @param {Node} node
   */
  tryToProve(position, node) {
    const lines = this.#region.sightLines(position, MOST_ENCLOSED_POINTS);
    if (lines === null || lines.length > MOST_SEGMENTS) {
      node.due = Infinity;
      return;
    }
    // This estimates the nodes of a proof that goes well.
    const luckyProof = LEAST_NODES * Math.exp(Math.sqrt(lines.length) / ROOTS_PER_FACTOR_E);
    const visitsNeeded = Math.floor(luckyProof / NODES_PER_VISIT);
    if (node.visits < visitsNeeded) {
      node.due = visitsNeeded;
      return;
    }
    node.due = VISITS_GROWTH_PER_TRY * (node.visits + 1);
    const deserved = Math.min(NODES_PER_VISIT * (node.visits + 1), MOST_NODES_PER_TRY);
    const allowance = Math.min(deserved, this.#nodesLeft, this.#nodesInTime());
    const plies = this.#solve(position, lines, allowance);
    if (plies === 0) return;
    const withItsMove = plies + Math.sign(plies);
    node.proof = node.mover === node.player ? withItsMove : -withItsMove;
  }

  /** Return how many nodes this device can search before the deadline. */
  #nodesInTime() {
    const { nodes, milliseconds } = this.#measured;
    return Math.max(((this.#deadline - performance.now()) * nodes) / milliseconds, 1);
  }

  /**
   * Search an enclosure, and pay for its nodes. Return the plies that `ZoneSearch.solve` gives.
   * @param {Position} position
   * @param {SightLine[]} lines
   * @param {number} allowance
   */
  #solve(position, lines, allowance) {
    this.#search ??= new ZoneSearch(position);
    if (this.#startsAfresh) this.#search.reset(this.#zones);
    this.#startsAfresh = false;

    const began = performance.now();
    const { nodes, plies } = this.#search.solve(position, lines, allowance);
    this.#measured.nodes += nodes;
    this.#measured.milliseconds += performance.now() - began;
    this.#nodesLeft -= nodes;
    this.#nodesEarned -= nodes;
    this.#nodesLeftInRound -= nodes;
    return plies;
  }
}
