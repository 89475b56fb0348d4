// The replies to a move that leave its player little room, for the `compact` observation.

import { lowest, popcount } from "../game/bitboard.js";
import { Nearby, nearbyDisc } from "../game/nearby.js";

/** @import { Board } from "../game/bitboard.js" */
/** @import { Shadows } from "../game/shadows.js" */

const TIGHT_ROOM = 6; // a reply that leaves at most so many moves is tight

export class TightReplies {
  // What `measure` found: how many replies are tight and how many leave one move, then the room
  // and the focus of the tightest two.
  count = 0;
  forcing = 0;
  least = 0;
  second = 0;
  leastFocus = 0;
  secondFocus = 0;
  mostFocus = 0;

  /** @param {Shadows} shadows */
  constructor(shadows) {
    const { geometry } = shadows;
    this.geometry = geometry;
    this.shadows = shadows;
    this.nearby = new Nearby(geometry);
    this.pen = 0;
    /** The replies that may be tight when they lie on this side of the move. */
    this.suspectsOnLeft = geometry.empty();
    this.suspectsOnRight = geometry.empty();
    this.room = geometry.empty();
    /** What each reply sees nearby before the move. */
    this.seenNearby = new Int32Array(geometry.points);
  }

  /**
   * A move hides points on only one side of a reply's line to the pen. So room on one side rules
   * the reply out for all moves on the other.
   * @param {number} pen @param {Board} replies to any move @param {number} leastReach after any move
   */
  prepare(pen, replies, leastReach) {
    const { nearby, shadows, suspectsOnLeft, suspectsOnRight } = this;
    const disc = nearbyDisc(leastReach);
    this.pen = pen;
    for (let word = 0; word < replies.length; word++) {
      suspectsOnLeft[word] = suspectsOnRight[word] = 0;
      for (let bits = replies[word]; bits !== 0; bits &= bits - 1) {
        const reply = lowest(word, bits);
        const seen = nearby.outside(reply, shadows.words, shadows.start(reply));
        const toPen = nearby.direction(reply, pen);
        const bit = 1 << reply;
        this.seenNearby[reply] = seen;
        if (popcount(seen & disc & ~nearby.left[toPen]) <= TIGHT_ROOM) suspectsOnLeft[word] |= bit;
        if (popcount(seen & disc & ~nearby.right[toPen]) <= TIGHT_ROOM)
          suspectsOnRight[word] |= bit;
      }
    }
  }

  /**
   * False if a reply leaves no room at all.
   * @param {number} move @param {Int32Array} replies @param {number} start of its board there
   * @param {number} reach the player's, after the reply
   */
  measure(move, replies, start, reach) {
    const { nearby, pen, suspectsOnLeft, suspectsOnRight, seenNearby } = this;
    const { leftOf } = this.geometry;
    const leftOfMove = leftOf.start(pen, move);
    const disc = nearbyDisc(reach);
    this.count = this.forcing = this.leastFocus = this.secondFocus = this.mostFocus = 0;
    this.least = this.second = TIGHT_ROOM + 1;
    for (let word = 0; word < leftOf.stride; word++) {
      const onLeft = leftOf.words[leftOfMove + word];
      const suspects = (suspectsOnLeft[word] & onLeft) | (suspectsOnRight[word] & ~onLeft);
      for (let bits = replies[start + word] & suspects; bits !== 0; bits &= bits - 1) {
        const reply = lowest(word, bits);
        // The move hides no more than the angle that it spans.
        const first = (onLeft >>> reply) & 1 ? pen : move;
        const angle =
          nearby.left[nearby.direction(reply, first)] &
          nearby.right[nearby.direction(reply, pen + move - first)];
        if (popcount(seenNearby[reply] & disc & ~angle) > TIGHT_ROOM) continue;
        const size = this.#findRoom(move, reply, reach);
        if (size === 0) return false;
        if (size <= TIGHT_ROOM) this.#note(reply, size);
      }
    }
    return true;
  }

  /** Its size, counted only until it is not tight. @param {number} move @param {number} reply @param {number} reach */
  #findRoom(move, reply, reach) {
    const { geometry, shadows, room } = this;
    const { disc, towards } = geometry;
    geometry.shade(reply, this.pen, move, shadows.words, shadows.start(reply), room, 0);
    const affordable = disc.start(reply, reach);
    const back = towards.start(reply, move);
    let size = 0;
    for (let word = 0; word < room.length && size <= TIGHT_ROOM; word++) {
      room[word] = disc.words[affordable + word] & ~(room[word] | towards.words[back + word]);
      size += popcount(room[word]);
    }
    return size;
  }

  /** @param {number} reply @param {number} size of `room` */
  #note(reply, size) {
    const { room } = this;
    const { x, y } = this.geometry;
    let sumX = 0;
    let sumY = 0;
    let longest = 0;
    for (let word = 0; word < room.length; word++) {
      for (let bits = room[word]; bits !== 0; bits &= bits - 1) {
        const point = lowest(word, bits);
        const dx = x[point] - x[reply];
        const dy = y[point] - y[reply];
        sumX += dx;
        sumY += dy;
        longest = Math.max(longest, dx * dx + dy * dy);
      }
    }
    // The length of the moves' mean vector over the longest's: 1 where they all go one way.
    const focus = Math.sqrt((sumX * sumX + sumY * sumY) / (size * size * longest));
    this.count++;
    if (size === 1) this.forcing++;
    if (focus > this.mostFocus) this.mostFocus = focus;
    if (size < this.least || (size === this.least && focus > this.leastFocus)) {
      this.second = this.least;
      this.secondFocus = this.leastFocus;
      this.least = size;
      this.leastFocus = focus;
    } else if (size < this.second || (size === this.second && focus > this.secondFocus)) {
      this.second = size;
      this.secondFocus = focus;
    }
  }
}
