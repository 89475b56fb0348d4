// Guesses at the work that a move's position will take, which decide the order of a proof search:
// a port of nocross/search/proof/estimates.py.

import {
  HISTORY_DECAY,
  HISTORY_WEIGHT,
  LOSS_WEIGHT,
  MOST_POINTS_IN_PLAY,
  WORK_PER_POINT,
} from "../constants.js";

export class Estimates {
  /** The work to show that the segment last estimated loses, and that it wins. */
  proof = 1;
  disproof = 1;

  /** @param {number} points */
  constructor(points) {
    this.points = points;
    /** For each segment, how often it has lately won, and lost. */
    this.history = new Float32Array(2 * points * points);
  }

  /** @param {number} start @param {number} end @param {boolean} won */
  noteResult(start, end, won) {
    const { history } = this;
    const at = 2 * (start * this.points + end);
    history[at] = HISTORY_DECAY * history[at] + Number(won);
    history[at + 1] = HISTORY_DECAY * history[at + 1] + Number(!won);
  }

  /**
   * @param {number} start @param {number} end @param {number} replies
   * @param {number} leastRoom the fewest answers that a reply leaves
   * @param {number} inPlay how many points the replies are, with all that they see
   */
  estimate(start, end, replies, leastRoom, inPlay) {
    const at = 2 * (start * this.points + end);
    const wins = this.history[at];
    const losses = this.history[at + 1];
    const promise = (HISTORY_WEIGHT * (wins - LOSS_WEIGHT * losses)) / (wins + losses + 2);
    const size = WORK_PER_POINT * Math.min(inPlay, MOST_POINTS_IN_PLAY);
    this.proof = leastRoom * Math.exp(size + promise / 2);
    this.disproof = replies * Math.exp(size - promise);
  }
}
