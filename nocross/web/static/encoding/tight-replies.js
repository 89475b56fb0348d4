// Finds the replies to a move that leave its player little room, for the `compact` observation.
//
// A reply's room is the set of moves that are left after it. Its focus is the length of those
// moves' mean step, divided by the length of the longest, and so is 1 where they are all the same
// step. Of two equal rooms, the more focused is the tighter.

import { lowest } from "../game/bitboard.js";
import { nearbyDisc } from "../game/nearby.js";
import { NUMBER_BYTES } from "../wasm/loops.js";
import { SUM } from "../wasm/survey-tables.js";

/** @import { Shadows } from "../game/shadows.js" */
/** @import { SurveyTables } from "../wasm/survey-tables.js" */

const TIGHT_ROOM = 6; // a reply that leaves at most so many moves is tight

/** The fields hold what the last call of `measure` found. */
export class TightReplies {
  /** So many replies are tight. */
  count = 0;
  /** So many leave only one move. */
  forcing = 0;
  /** These are the sizes of the tightest two rooms. */
  least = 0;
  second = 0;
  /** These are the focuses of those two rooms, and the highest focus of any tight reply. */
  leastFocus = 0;
  secondFocus = 0;
  mostFocus = 0;

  /**
   * @param {SurveyTables} tables
   * @param {Shadows} shadows in the tables' memory
   */
  constructor(tables, shadows) {
    this.tables = tables;
    this.shadows = shadows;
    this.pen = 0;
    this.shadowsAddress = 0;
  }

  /**
   * Mark the replies that may be tight. Call it once all the moves' replies are known.
   * @param {number} pen
   * @param {number} leastReach the least that the mover has after any move
   */
  prepare(pen, leastReach) {
    const { shadows } = this;
    const { arrays, loops } = this.tables;
    const { anyReply } = arrays;
    this.pen = pen;
    this.shadowsAddress = shadows.words.byteOffset + NUMBER_BYTES * shadows.firstStart;
    for (let word = 0; word < anyReply.length; word++) {
      for (let bits = anyReply[word]; bits !== 0; bits &= bits - 1) {
        shadows.start(lowest(word, bits)); // asking for a shadow fills it in
      }
    }
    loops.markSuspects(pen, this.shadowsAddress, nearbyDisc(leastReach), TIGHT_ROOM);
  }

  /**
   * Measure one move's tight replies. Return false if a reply leaves no room at all.
   * @param {number} move
   * @param {number} replies the address of their board
   * @param {number} reach the player's, after the reply
   */
  measure(move, replies, reach) {
    const { pen, tables } = this;
    const { loops } = tables;
    this.#forget();
    const suspects = loops.listSuspects(pen, move, replies, nearbyDisc(reach), TIGHT_ROOM);
    if (suspects === 0) return true;
    const discs = tables.discs(reach);
    const count = loops.keepTight(pen, move, suspects, this.shadowsAddress, discs, TIGHT_ROOM);
    for (let index = 0; index < count && this.least > 0; index++) this.#note(index);
    return this.least > 0;
  }

  #forget() {
    this.count = 0;
    this.forcing = 0;
    this.least = TIGHT_ROOM + 1;
    this.second = TIGHT_ROOM + 1;
    this.leastFocus = 0;
    this.secondFocus = 0;
    this.mostFocus = 0;
  }

  /**
   * Take one tight reply into account.
   * @param {number} index its place among the tight replies
   */
  #note(index) {
    const { arrays, loops, stride } = this.tables;
    const room = arrays.rooms.byteOffset + NUMBER_BYTES * index * stride;
    const size = loops.spread(room, arrays.tight[index]);
    const sumX = arrays.sums[SUM.x];
    const sumY = arrays.sums[SUM.y];
    const mostSquare = size * size * arrays.sums[SUM.longestSquare];
    const focus = size === 0 ? 0 : Math.sqrt((sumX * sumX + sumY * sumY) / mostSquare);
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
