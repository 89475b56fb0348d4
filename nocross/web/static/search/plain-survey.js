// Finds a position's kills and blunders, for a search without a network. Unlike the `compact`
// survey it needs no WebAssembly, so the first levels play in browsers that have that turned off.

import { lowest } from "../game/bitboard.js";
import { Shadows } from "../game/shadows.js";

/** @import { Geometry } from "../game/geometry.js" */
/** @import { Position } from "../game/position.js" */

export class PlainSurvey {
  /** @param {Geometry} geometry */
  constructor(geometry) {
    this.shadows = new Shadows(geometry);
    this.replies = geometry.empty();
    this.room = geometry.empty();
    /** The position has so many legal moves. Each array below has an entry for each of them. */
    this.count = 0;
    this.moves = new Int32Array(geometry.points);
    this.replyCounts = new Int32Array(geometry.points);
    this.blunders = new Uint8Array(geometry.points);
  }

  /**
   * Return whether a move lets the opponent end the game at once.
   * @param {number} index
   */
  isBlunder(index) {
    return this.blunders[index] === 1;
  }

  /**
   * Survey a position, in place of the last one.
   * @param {Position} position
   */
  take(position) {
    const { shadows } = this;
    const moves = position.legalMoves();
    this.count = moves.length;
    this.moves.set(moves);
    this.blunders.fill(0);
    if (position.moves.length === 0) return;
    const { pen } = position;
    const reach = position.squaredReach(position.nextEnergy);
    shadows.follow(position.moves);
    for (const [index, move] of moves.entries()) {
      this.replyCounts[index] = shadows.writeMoves(move, pen, reach, this.replies);
      position.push(move);
      shadows.push(move);
      this.blunders[index] = this.#hasKillingReply(position) ? 1 : 0;
      shadows.pop();
      position.pop();
    }
  }

  /**
   * Return whether one of `replies` leaves no room.
   * @param {Position} position
   */
  #hasKillingReply(position) {
    const { replies, room, shadows } = this;
    const reach = position.squaredReach(position.nextEnergy);
    for (let word = 0; word < replies.length; word++) {
      for (let bits = replies[word]; bits !== 0; bits &= bits - 1) {
        if (shadows.writeMoves(lowest(word, bits), position.pen, reach, room) === 0) return true;
      }
    }
    return false;
  }
}
