// Wins in three and five plies by moves that leave few replies, found without the network: a port
// of nocross/search/guided/short_wins.py.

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
    // For the winner's first move and for the second.
    this.replies = [board(), board()];
    this.narrow = [board(), board()];
    this.answers = board();
    this.left = board();
  }

  /**
   * 3 or 5 if the move, which is no kill, is seen to win within so many plies, and else 0.
   * @param {Position} position @param {number} move @param {number} turn 1 for the winner's second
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
          plies = turn === 0 && this.#hasWinInThree(position, this.narrow[0]) ? 5 : 0;
        }
        this.#pop(position);
      }
    }
    this.#pop(position);
    return plies;
  }

  /** @param {Position} position @param {Board} moves */
  #hasWinInThree(position, moves) {
    for (let word = 0; word < moves.length; word++) {
      for (let bits = moves[word]; bits !== 0; bits &= bits - 1) {
        if (this.pliesToWin(position, lowest(word, bits), 1) > 0) return true;
      }
    }
    return false;
  }

  /** Among `answers`. If not, `narrow` has those that leave few replies. @param {Position} position @param {Board} narrow */
  #hasKill(position, narrow) {
    const { answers, shadows } = this;
    const { pen } = position;
    const reach = position.squaredReach(position.nextEnergy);
    for (let word = 0; word < answers.length; word++) {
      narrow[word] = 0;
      for (let bits = answers[word]; bits !== 0; bits &= bits - 1) {
        const answer = lowest(word, bits);
        const replies = shadows.writeMoves(answer, pen, reach, this.left);
        if (replies === 0) return true;
        if (replies <= NARROW_REPLIES) add(narrow, answer);
      }
    }
    return false;
  }

  /** @param {Position} position @param {number} move @param {Board} out */
  #movesAfter(position, move, out) {
    this.shadows.writeMoves(move, position.pen, position.squaredReach(position.nextEnergy), out);
  }

  /** @param {Position} position @param {number} move */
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
