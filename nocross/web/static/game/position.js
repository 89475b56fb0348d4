// A position, its legal moves, and making and unmaking them: a port of nocross/game/engine.py.
// Nothing here checks its arguments; `replay` in legality.js is the safe way in.

import { add, count, pointsOf, subtract } from "./bitboard.js";
import { geometryOf } from "./geometry.js";
import { LENGTH_TOLERANCE } from "./rules.js";

/** @import { Board } from "./bitboard.js" */
/** @import { Rules } from "./rules.js" */

/** Who plays the action with this index. Player 0 acts twice at the opening. @param {number} index */
export const actor = (index) => (index === 0 ? 0 : (index - 1) & 1);

export class Position {
  /** @param {Rules} rules @param {readonly number[]} [moves] */
  constructor(rules, moves = []) {
    this.rules = rules;
    this.geometry = geometryOf(rules.n);
    /** The actions so far, the start point first. @type {number[]} */
    this.moves = [];
    /** At each vertex, the energy left to the player who drew to it. @type {number[]} */
    this.spare = [];
    for (const move of moves) this.push(move);
  }

  /** A copy, as the game was after so many actions. */
  copy(length = this.moves.length) {
    return new Position(this.rules, this.moves.slice(0, length));
  }

  get mover() {
    return actor(this.moves.length);
  }

  get pen() {
    return this.moves[this.moves.length - 1];
  }

  /** The mover's energy, refilled once there is a segment to draw. */
  get moverEnergy() {
    const length = this.moves.length;
    return length === 0 ? 0 : this.refilled(this.spare[Math.max(length - 2, 0)]);
  }

  /** The other player's energy, not yet refilled. */
  get waitingEnergy() {
    return this.moves.length === 0 ? 0 : this.spare[this.moves.length - 1];
  }

  /** The other player's energy after their refill. */
  get nextEnergy() {
    return this.refilled(this.waitingEnergy);
  }

  /** Player 0's and player 1's. */
  get energies() {
    const pair = [this.moverEnergy, this.waitingEnergy];
    return this.mover === 0 ? pair : pair.reverse();
  }

  get winner() {
    return count(this.legal()) === 0 ? 1 - this.mover : null;
  }

  /** @param {number} spare */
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

  /** The largest squared length that the energy pays for. @param {number} energy */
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
   * @param {number} eye @param {number} index @param {Board} out
   */
  addSegmentShadow(eye, index, out) {
    this.geometry.shade(eye, this.moves[index], this.moves[index + 1], out, 0, out, 0);
  }

  /**
   * What the path up to vertex `last` hides from `eye`, given that it goes on from there.
   * @param {number} eye @param {number} last
   */
  pathShadow(eye, last) {
    const shadow = this.geometry.empty();
    this.geometry.behind.addTo(eye, this.moves[0], shadow);
    for (let index = 0; index < last; index++) this.addSegmentShadow(eye, index, shadow);
    return shadow;
  }

  /** The points that the pen cannot reach with any energy. There must be a pen. */
  hidden() {
    const previous = this.moves.length - 2;
    if (previous < 0) return this.geometry.empty();
    const shadow = this.pathShadow(this.pen, previous);
    this.geometry.towards.addTo(this.pen, this.moves[previous], shadow);
    return shadow;
  }

  /** The points within the mover's reach, the pen aside. There must be a pen. */
  affordable() {
    return this.geometry.disc.get(this.pen, this.squaredReach(this.moverEnergy));
  }

  legal() {
    if (this.moves.length > 0) {
      const hidden = this.hidden();
      return subtract(this.affordable(), hidden, hidden);
    }
    const everywhere = this.geometry.empty();
    for (let point = 0; point < this.geometry.points; point++) add(everywhere, point);
    return everywhere;
  }

  legalMoves() {
    return pointsOf(this.legal());
  }
}
