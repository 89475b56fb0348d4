// Guesses the work that a move's position will take, which decides the order of a proof search. It
// mirrors nocross/search/proof/estimates.py.

import {
  HISTORY_DECAY,
  HISTORY_WEIGHT,
  LOSS_WEIGHT,
  MOST_POINTS_IN_PLAY,
  WORK_PER_POINT,
} from "../constants.js";

export class Estimates {
  /** This is the work to show that the segment last estimated loses for its player. */
  proof = 1;
  /** This is the work to show that it wins. */
  disproof = 1;

  /** @param {number} points */
  constructor(points) {
    this.points = points;
    /** For each segment, this has how often it has lately won, and then how often it has lost. */
    this.history = new Float32Array(2 * points * points);
  }

  /**
   * Add a solved segment to the history, in which older results fade.
   * @param {number} start
   * @param {number} end
   * @param {boolean} won
   */
  noteResult(start, end, won) {
    const { history } = this;
    const at = 2 * (start * this.points + end);
    const wins = HISTORY_DECAY * history[at];
    const losses = HISTORY_DECAY * history[at + 1];
    history[at] = won ? wins + 1 : wins;
    history[at + 1] = won ? losses : losses + 1;
  }

  /**
   * Set `proof` and `disproof` for the segment from `start` to `end`.
   * @param {number} start
   * @param {number} end
   * @param {number} replies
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
