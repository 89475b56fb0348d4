// A position's kills and blunders, for a search without a network. Unlike the `compact` survey it
// needs no WebAssembly, so the first levels play in browsers that have that turned off.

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
    this.count = 0;
    // These have an entry for each of the `count` moves.
    this.moves = new Int32Array(geometry.points);
    this.replyCounts = new Int32Array(geometry.points);
    this.blunders = new Uint8Array(geometry.points);
  }

  /** @param {number} index */
  isBlunder(index) {
    return this.blunders[index] === 1;
  }

  /** @param {Position} position */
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
      this.blunders[index] = Number(this.#hasKillingReply(position));
      shadows.pop();
      position.pop();
    }
  }

  /** @param {Position} position */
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
