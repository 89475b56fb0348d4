// A position, its legal moves, and making and unmaking them. It mirrors nocross/game/engine.py.
//
// The legal moves are found by shadows. Think of a lamp at the pen: each segment of the line hides
// the points on and behind it, and the legal moves are the points that stay lit within the mover's
// reach. `Geometry.shade` gives one segment's shadow. The last segment ends at the pen, so it hides
// only the way back along itself.
//
// Nothing here checks its arguments. `replay` in legality.js is the safe way in.

import { add, count, pointsOf, subtract } from "./bitboard.js";
import { geometryOf } from "./geometry.js";
import { LENGTH_TOLERANCE } from "./rules.js";

/** @import { Board } from "./bitboard.js" */
/** @import { Rules } from "./rules.js" */

/**
 * Return who plays the action with this index. Player 0 acts twice at the opening.
 * @param {number} index
 */
export const actor = (index) => (index === 0 ? 0 : (index - 1) & 1);

export class Position {
  /**
   * @param {Rules} rules
   * @param {readonly number[]} [moves]
   */
  constructor(rules, moves = []) {
    this.rules = rules;
    this.geometry = geometryOf(rules.n);
    /**
     * These are the actions so far, with the start point first.
     * @type {number[]}
     */
    this.moves = [];
    /**
     * For each vertex, this has the energy left to the player who drew to it.
     * @type {number[]}
     */
    this.spare = [];
    for (const move of moves) this.push(move);
  }

  /** Return a copy of the game as it was after so many actions. */
  copy(length = this.moves.length) {
    return new Position(this.rules, this.moves.slice(0, length));
  }

  get mover() {
    return actor(this.moves.length);
  }

  get pen() {
    return this.moves[this.moves.length - 1];
  }

  /** This is the mover's energy, which is refilled once there is a segment to draw. */
  get moverEnergy() {
    const length = this.moves.length;
    if (length === 0) return 0;
    const ownLastVertex = Math.max(length - 2, 0);
    return this.refilled(this.spare[ownLastVertex]);
  }

  /** This is the other player's energy, which is not yet refilled. */
  get waitingEnergy() {
    return this.moves.length === 0 ? 0 : this.spare[this.moves.length - 1];
  }

  /** This is the energy that the other player will have at their turn. */
  get nextEnergy() {
    return this.refilled(this.waitingEnergy);
  }

  /** These are the energies of player 0 and of player 1. */
  get energies() {
    const pair = [this.moverEnergy, this.waitingEnergy];
    return this.mover === 0 ? pair : pair.reverse();
  }

  /** The winner is null while the game goes on. */
  get winner() {
    return count(this.legal()) === 0 ? 1 - this.mover : null;
  }

  /**
   * Return the energy of a player whose turn comes with so much left over.
   * @param {number} spare
   */
  refilled(spare) {
    return Math.min(this.rules.Emax, this.rules.m + this.rules.alpha * spare);
  }

  /** @param {number} point */
  push(point) {
    const isStart = this.moves.length === 0;
    this.spare.push(isStart ? 0 : this.moverEnergy - this.geometry.length(this.pen, point));
    this.moves.push(point);
  }

  pop() {
    this.moves.pop();
    this.spare.pop();
  }

  /**
   * Return the largest squared length that the energy pays for. That is called its reach.
   * @param {number} energy
   */
  squaredReach(energy) {
    const limit = energy + LENGTH_TOLERANCE;
    const most = this.geometry.maxSquaredLength;
    const reach = Math.floor(Math.min(limit * limit, most));
    // Squaring rounds, so let the rule's own comparison settle the last step.
    if (Math.sqrt(reach) > limit) return reach - 1;
    return reach < most && Math.sqrt(reach + 1) <= limit ? reach + 1 : reach;
  }

  /**
   * Add to `out` what the segment from vertex `index` to the next hides from the point `eye`.
   * @param {number} eye
   * @param {number} index
   * @param {Board} out
   */
  addSegmentShadow(eye, index, out) {
    this.geometry.shade(eye, this.moves[index], this.moves[index + 1], out, 0, out, 0);
  }

  /**
   * Return what the path up to vertex `last` hides from `eye`, given that it goes on from there.
   * @param {number} eye
   * @param {number} last
   */
  pathShadow(eye, last) {
    const shadow = this.geometry.empty();
    this.geometry.behind.addTo(eye, this.moves[0], shadow);
    for (let index = 0; index < last; index++) this.addSegmentShadow(eye, index, shadow);
    return shadow;
  }

  /** Return the points that the pen cannot reach with any energy. There must be a pen. */
  hidden() {
    const previous = this.moves.length - 2;
    if (previous < 0) return this.geometry.empty();
    const shadow = this.pathShadow(this.pen, previous);
    this.geometry.towards.addTo(this.pen, this.moves[previous], shadow);
    return shadow;
  }

  /** Return the points within the mover's reach, without the pen. There must be a pen. */
  affordable() {
    return this.geometry.disc.get(this.pen, this.squaredReach(this.moverEnergy));
  }

  /** Return the legal moves as a board. */
  legal() {
    if (this.moves.length > 0) {
      const hidden = this.hidden();
      return subtract(this.affordable(), hidden, hidden);
    }
    const everywhere = this.geometry.empty();
    for (let point = 0; point < this.geometry.points; point++) add(everywhere, point);
    return everywhere;
  }

  /** Return the legal moves in ascending order. */
  legalMoves() {
    return pointsOf(this.legal());
  }
}
