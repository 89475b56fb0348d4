// Giving a leaf its moves, with exact short tactics: a port of nocross/search/guided/expansion.py.

import { Survey } from "../encoding/compact.js";
import { lowest } from "../game/bitboard.js";
import { FEW_REPLIES } from "./constants.js";
import { Node } from "./tree.js";

/** @import { Geometry } from "../game/geometry.js" */
/** @import { Position } from "../game/position.js" */

export class Expander {
  /** @param {Geometry} geometry */
  constructor(geometry) {
    /** Of the position last expanded. */
    this.survey = new Survey(geometry);
    this.room = geometry.empty();
    this.roomAfter = geometry.empty();
  }

  /**
   * Give the node each move but blunders. One that wins within three plies becomes a proven
   * child, and one such is enough unless `findsAllWins`.
   * @param {Node} node @param {Position} position @param {boolean} findsAllWins
   */
  expand(node, position, findsAllWins) {
    const { survey } = this;
    survey.take(position);
    node.mover = position.mover;
    let canKill = false;
    let sound = 0;
    for (let index = 0; index < survey.count; index++) {
      canKill ||= survey.isKill(index);
      if (!survey.isBlunder(index)) sound++;
    }
    let seeksWins = position.moves.length > 0;
    for (let index = 0; index < survey.count; index++) {
      if (survey.isBlunder(index)) continue;
      const move = survey.moves[index];
      if (seeksWins && (canKill ? survey.isKill(index) : this.#winsInThree(position, index))) {
        node.children.push(new Node(move, node.mover, 1 / sound, canKill ? 1 : 3));
        seeksWins = findsAllWins;
      } else {
        node.untried.push(move);
        node.untriedPriors.push(1 / sound);
      }
    }
  }

  /** Whether a move leaves few replies, and each allows a kill. @param {Position} position @param {number} index */
  #winsInThree(position, index) {
    const { survey } = this;
    if (survey.replyCounts[index] > FEW_REPLIES) return false;
    const stride = position.geometry.words;
    let kills = true;
    position.push(survey.moves[index]);
    for (let word = 0; word < stride && kills; word++) {
      for (
        let bits = survey.replies[index * stride + word];
        bits !== 0 && kills;
        bits &= bits - 1
      ) {
        kills = this.#allowsKill(position, lowest(word, bits));
      }
    }
    position.pop();
    return kills;
  }

  /** @param {Position} position @param {number} reply */
  #allowsKill(position, reply) {
    const { room, roomAfter } = this;
    const { shadows } = this.survey;
    const { pen } = position;
    position.push(reply);
    shadows.follow(position.moves);
    shadows.writeMoves(reply, pen, position.squaredReach(position.moverEnergy), room);
    const reach = position.squaredReach(position.nextEnergy);
    position.pop();
    for (let word = 0; word < room.length; word++) {
      for (let bits = room[word]; bits !== 0; bits &= bits - 1) {
        if (!shadows.writeMoves(lowest(word, bits), reply, reach, roomAfter)) return true;
      }
    }
    return false;
  }
}
