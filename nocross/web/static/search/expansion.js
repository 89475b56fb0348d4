// Giving a leaf its moves, with exact short tactics: a port of nocross/search/guided/expansion.py.

import { FEW_REPLIES } from "./constants.js";
import { ShortWins } from "./short-wins.js";
import { Node } from "./tree.js";

/** @import { Survey } from "../encoding/compact.js" */
/** @import { Position } from "../game/position.js" */
/** @import { PlainSurvey } from "./plain-survey.js" */

export class Expander {
  /** @param {Survey | PlainSurvey} survey */
  constructor(survey) {
    /** Of the position last expanded. */
    this.survey = survey;
    this.shortWins = new ShortWins(survey.shadows);
  }

  /**
   * Give the node each move but blunders. A short win becomes a proven child, and one is enough
   * unless `findsAllWins`.
   * @param {Node} node @param {Position} position @param {boolean} findsAllWins
   */
  expand(node, position, findsAllWins) {
    const { survey } = this;
    survey.take(position);
    node.mover = position.mover;
    let canKill = false;
    let sound = 0;
    for (let index = 0; index < survey.count; index++) {
      canKill ||= survey.replyCounts[index] === 0;
      if (!survey.isBlunder(index)) sound++;
    }
    let seeksWins = position.moves.length > 0;
    for (let index = 0; index < survey.count; index++) {
      if (survey.isBlunder(index)) continue;
      const move = survey.moves[index];
      let plies = 0;
      if (seeksWins && survey.replyCounts[index] <= (canKill ? 0 : FEW_REPLIES)) {
        plies = canKill ? 1 : this.shortWins.pliesToWin(position, move);
      }
      if (plies > 0) {
        node.children.push(new Node(move, node.mover, 1 / sound, plies));
        seeksWins = findsAllWins;
      } else {
        node.untried.push(move);
        node.untriedPriors.push(1 / sound);
      }
    }
  }
}
