// The replies to a move that leave its player little room, for the `compact` observation.

import { lowest } from "../game/bitboard.js";
import { nearbyDisc } from "../game/nearby.js";

/** @import { Shadows } from "../game/shadows.js" */
/** @import { SurveyTables } from "../wasm/survey-tables.js" */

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

  /** @param {SurveyTables} tables @param {Shadows} shadows in the tables' memory */
  constructor(tables, shadows) {
    this.tables = tables;
    this.shadows = shadows;
    this.pen = 0;
    this.shadowsAddress = 0;
  }

  /** Once all the moves' replies are known. @param {number} pen @param {number} leastReach after any move */
  prepare(pen, leastReach) {
    const { shadows } = this;
    const { arrays, loops } = this.tables;
    const { anyReply } = arrays;
    this.pen = pen;
    this.shadowsAddress = shadows.words.byteOffset + 4 * shadows.firstStart;
    for (let word = 0; word < anyReply.length; word++) {
      // Asking for a shadow fills it in.
      for (let bits = anyReply[word]; bits !== 0; bits &= bits - 1)
        shadows.start(lowest(word, bits));
    }
    loops.markSuspects(pen, this.shadowsAddress, nearbyDisc(leastReach), TIGHT_ROOM);
  }

  /**
   * False if a reply leaves no room at all.
   * @param {number} move @param {number} replies their address @param {number} reach the player's, after the reply
   */
  measure(move, replies, reach) {
    const { pen, tables } = this;
    const { loops } = tables;
    this.count = this.forcing = this.leastFocus = this.secondFocus = this.mostFocus = 0;
    this.least = this.second = TIGHT_ROOM + 1;
    const suspects = loops.listSuspects(pen, move, replies, nearbyDisc(reach), TIGHT_ROOM);
    if (suspects === 0) return true;
    const discs = tables.discs(reach);
    const count = loops.keepTight(pen, move, suspects, this.shadowsAddress, discs, TIGHT_ROOM);
    for (let index = 0; index < count && this.least > 0; index++) this.#note(index);
    return this.least > 0;
  }

  /** @param {number} index among the tight replies */
  #note(index) {
    const { arrays, loops, stride } = this.tables;
    const size = loops.spread(arrays.rooms.byteOffset + 4 * index * stride, arrays.tight[index]);
    const { 0: sumX, 1: sumY, 2: longest } = arrays.sums;
    // The length of the moves' mean vector over the longest's: 1 where they all go one way.
    const focus = size && Math.sqrt((sumX * sumX + sumY * sumY) / (size * size * longest));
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
