// The exact prover inside the tree, at positions where the pen is shut in: a port of
// nocross/search/guided/enclosures.py. It tries a node again each time that its visits have tripled.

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
/** @import { Line } from "../wasm/zone-search.js" */
/** @import { Node } from "./tree.js" */

// A slow phone's speed, which stands until this device's has been measured.
const GUESSED_NODES = 3000;
const GUESSED_MILLISECONDS = 10;

export class EnclosureProver {
  #region;
  /** Made at the first try, since many searches need none. @type {ZoneSearch | undefined} */
  #search;
  /** How many proofs this search may keep, and whether it starts without those of the last. */
  #zones = 0;
  #startsAfresh = true;
  /** The nodes that it may still spend: in all, by the simulations so far, and in this round. */
  #nodesLeft = 0;
  #nodesEarned = 0;
  #nodesLeftInRound = 0;
  #deadline = 0;
  #measured = { nodes: GUESSED_NODES, milliseconds: GUESSED_MILLISECONDS };

  /** @param {Shadows} shadows */
  constructor(shadows) {
    this.#region = new Region(shadows);
  }

  /**
   * Only a search by the clock takes over proofs, so that a budget in simulations decides its result.
   * @param {number} simulations the search's budget @param {number} deadline by `performance.now()`
   */
  begin(simulations, deadline) {
    const nodes = NODES_PER_SIMULATION * simulations;
    const wanted = Math.min(Math.max(nodes / NODES_PER_ZONE, LEAST_ZONES), MOST_ZONES);
    const zones = 2 ** (31 - Math.clz32(wanted));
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

  /** @param {Node} node */
  isDue(node) {
    const hasNodes = this.#nodesLeft > 0 && this.#nodesEarned > 0 && !this.isRoundOver;
    return node.visits >= node.due && hasNodes;
  }

  /** Set the node's proof, or else when its next try is due. @param {Position} position the node's @param {Node} node */
  tryToProve(position, node) {
    const lines = this.#region.sightLines(position, MOST_ENCLOSED_POINTS);
    if (lines === null || lines.length > MOST_SEGMENTS) {
      node.due = Infinity;
      return;
    }
    const luckyProof = LEAST_NODES * Math.exp(Math.sqrt(lines.length) / ROOTS_PER_FACTOR_E);
    const visitsNeeded = Math.floor(luckyProof / NODES_PER_VISIT);
    if (node.visits < visitsNeeded) {
      node.due = visitsNeeded;
      return;
    }
    node.due = 3 * (node.visits + 1);
    const deserved = Math.min(NODES_PER_VISIT * (node.visits + 1), MOST_NODES_PER_TRY);
    const allowance = Math.min(deserved, this.#nodesLeft, this.#nodesInTime());
    const plies = this.#solve(position, lines, allowance);
    if (plies === 0) return;
    const withItsMove = plies + Math.sign(plies);
    node.proof = node.mover === node.player ? withItsMove : -withItsMove;
  }

  /** As many as this device searches before the deadline. */
  #nodesInTime() {
    const { nodes, milliseconds } = this.#measured;
    return Math.max(((this.#deadline - performance.now()) * nodes) / milliseconds, 1);
  }

  /** @param {Position} position @param {Line[]} lines @param {number} allowance */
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
