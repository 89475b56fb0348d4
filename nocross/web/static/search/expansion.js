// Gives a leaf its moves, with exact short tactics. It mirrors nocross/search/guided/expansion.py.

import { FEW_REPLIES } from "./constants.js";
import { ShortWins } from "./short-wins.js";
import { Node } from "./tree.js";

/** @import { Survey } from "../encoding/compact.js" */
/** @import { Position } from "../game/position.js" */
/** @import { PlainSurvey } from "./plain-survey.js" */

export class Expander {
  /** @param {Survey | PlainSurvey} survey */
  constructor(survey) {
    /** This describes the position that was last expanded. */
    this.survey = survey;
    this.shortWins = new ShortWins(survey.shadows);
  }

  /**
   * Give the node each of its moves that is no blunder. A short win becomes a proven child, and one
   * is enough unless `findsAllWins`.
   * @param {Node} node
   * @param {Position} position
   * @param {boolean} findsAllWins
   */
  expand(node, position, findsAllWins) {
    const { survey } = this;
    survey.take(position);
    node.mover = position.mover;
    let canKill = false;
    let soundMoves = 0;
    for (let index = 0; index < survey.count; index++) {
      canKill ||= survey.replyCounts[index] === 0;
      if (!survey.isBlunder(index)) soundMoves++;
    }
    const prior = 1 / soundMoves;
    let seeksWins = position.moves.length > 0;
    for (let index = 0; index < survey.count; index++) {
      if (survey.isBlunder(index)) continue;
      const move = survey.moves[index];
      const plies = seeksWins ? this.#pliesToWin(position, index, canKill) : 0;
      if (plies > 0) {
        node.children.push(new Node(move, node.mover, prior, plies));
        seeksWins = findsAllWins;
      } else {
        node.untried.push(move);
        node.untriedPriors.push(prior);
      }
    }
  }

  /**
   * Return the plies in which a move is seen to win, or 0. Beside a kill, no longer win is sought.
   * @param {Position} position
   * @param {number} index the move's, in the survey
   * @param {boolean} canKill
   */
  #pliesToWin(position, index, canKill) {
    const replies = this.survey.replyCounts[index];
    if (canKill) return replies === 0 ? 1 : 0;
    if (replies > FEW_REPLIES) return 0;
    return this.shortWins.pliesToWin(position, this.survey.moves[index]);
  }
}
