// Finds wins in three and five plies without the network. It mirrors
// nocross/search/guided/short_wins.py.
//
// A move wins in three plies if every reply can be answered by a kill. It wins in five if every
// reply can be answered by a kill or by a win in three. Only narrow answers, which leave few
// replies, are tried for that, so a win that is found is certain but some are missed.

import { add, lowest } from "../game/bitboard.js";
import { NARROW_REPLIES } from "./constants.js";

/** @import { Board } from "../game/bitboard.js" */
/** @import { Position } from "../game/position.js" */
/** @import { Shadows } from "../game/shadows.js" */

export class ShortWins {
  /** @param {Shadows} shadows which must have followed the position that is asked about */
  constructor(shadows) {
    const board = () => shadows.geometry.empty();
    this.shadows = shadows;
    // These have a board for the winner's first move and one for the second.
    this.replies = [board(), board()];
    this.narrow = [board(), board()];
    /** These are the winner's moves after the reply that is being looked at. */
    this.answers = board();
    this.repliesToAnswer = board();
  }

  /**
   * Return 3 or 5 if the move is seen to win within so many plies, and else 0. It must not be a
   * kill.
   * @param {Position} position
   * @param {number} move
   * @param {number} turn 1 for the winner's second
   * @returns {number}
   */
  pliesToWin(position, move, turn = 0) {
    const replies = this.replies[turn];
    let plies = 3;
    this.#movesAfter(position, move, replies);
    this.#push(position, move);
    for (let word = 0; word < replies.length && plies > 0; word++) {
      for (let bits = replies[word]; bits !== 0 && plies > 0; bits &= bits - 1) {
        const reply = lowest(word, bits);
        this.#movesAfter(position, reply, this.answers);
        this.#push(position, reply);
        if (!this.#hasKill(position, this.narrow[turn])) {
          const winsLater = turn === 0 && this.#hasWinInThree(position, this.narrow[0]);
          plies = winsLater ? 5 : 0;
        }
        this.#pop(position);
      }
    }
    this.#pop(position);
    return plies;
  }

  /**
   * @param {Position} position
   * @param {Board} moves
   */
  #hasWinInThree(position, moves) {
    for (let word = 0; word < moves.length; word++) {
      for (let bits = moves[word]; bits !== 0; bits &= bits - 1) {
        if (this.pliesToWin(position, lowest(word, bits), 1) > 0) return true;
      }
    }
    return false;
  }

  /**
   * Return whether one of `answers` is a kill. If none is, `narrow` gets those that leave few
   * replies.
   * @param {Position} position
   * @param {Board} narrow
   */
  #hasKill(position, narrow) {
    const { answers, shadows } = this;
    const { pen } = position;
    const reach = position.squaredReach(position.nextEnergy);
    for (let word = 0; word < answers.length; word++) {
      narrow[word] = 0;
      for (let bits = answers[word]; bits !== 0; bits &= bits - 1) {
        const answer = lowest(word, bits);
        const replies = shadows.writeMoves(answer, pen, reach, this.repliesToAnswer);
        if (replies === 0) return true;
        if (replies <= NARROW_REPLIES) add(narrow, answer);
      }
    }
    return false;
  }

  /**
   * @param {Position} position
   * @param {number} move
   * @param {Board} out
   */
  #movesAfter(position, move, out) {
    this.shadows.writeMoves(move, position.pen, position.squaredReach(position.nextEnergy), out);
  }

  /**
   * @param {Position} position
   * @param {number} move
   */
  #push(position, move) {
    position.push(move);
    this.shadows.push(move);
  }

  /** @param {Position} position */
  #pop(position) {
    position.pop();
    this.shadows.pop();
  }
}
