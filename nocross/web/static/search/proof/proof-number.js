// Depth-first proof-number search, which solves any position. It mirrors
// nocross/search/proof/proof_number.py.
//
// Each open node has two numbers. Its `proof` estimates the work to show that its mover wins, and
// its `disproof` the work to show that the mover loses. One winning move is enough, so a node's
// proof is the least of its children's disproofs. All moves must fail for a loss, so its disproof
// is the sum of their proofs. The search always goes down to the child that looks cheapest to win
// by, and stays there until that child's numbers pass limits at which another would be the better
// bet. A solved node gives its subtree back to the pool, and its result to the table of proofs.

import { count, lowest, popcount } from "../../game/bitboard.js";
import { PATIENCE } from "../constants.js";
import { Estimates } from "./estimates.js";
import { AFTER_MOVE, AFTER_REPLY, FIRST_ROOT, NONE, OpenTree } from "./open-tree.js";
import { NO_PROOF, ProofTable } from "./proofs.js";
import { Region } from "./region.js";

/** @import { Board } from "../../game/bitboard.js" */
/** @import { Position } from "../../game/position.js" */
/** @import { Shadows } from "../../game/shadows.js" */

export class ProofSearch {
  /** So many nodes have been visited. */
  visited = 0;
  /** The present `advance` stops when `visited` reaches this. */
  #stopAt = 0;
  /**
   * So many replies have been looked at. They take most of the time where both players reach far.
   */
  repliesSeen = 0;

  /**
   * @param {Shadows} shadows
   * @param {number} slots a power of two, for the tree and for the table
   */
  constructor(shadows, slots) {
    const { geometry } = shadows;
    this.geometry = geometry;
    this.region = new Region(shadows);
    this.tree = new OpenTree(slots, geometry.points);
    this.table = new ProofTable(slots);
    this.estimates = new Estimates(geometry.points);
    this.moves = geometry.empty();
    this.replies = geometry.empty();
    this.inPlay = geometry.empty();
    this.hidden = geometry.empty();
  }

  /**
   * Search the position after `move`, until its root is solved or reaches one of its limits, the
   * `allowance` of nodes is spent, or the pool is full.
   * @param {Position} position
   * @param {number} move
   * @param {number} proofLimit
   * @param {number} disproofLimit
   * @param {number} allowance
   */
  advance(position, move, proofLimit, disproofLimit, allowance) {
    if (this.tree.isFull) this.tree.thinOut();
    this.#stopAt = this.visited + allowance;
    position.push(move);
    this.#visit(position, 0, FIRST_ROOT + move, proofLimit, disproofLimit);
    position.pop();
  }

  /**
   * Search below a node until it is solved or reaches a limit. Return whether it is solved.
   * @param {Position} position
   * @param {number} level
   * @param {number} node
   * @param {number} proofLimit
   * @param {number} disproofLimit
   * @returns {boolean}
   */
  #visit(position, level, node, proofLimit, disproofLimit) {
    const { region, table, tree } = this;
    const { proof, disproof, terms } = tree;
    const { moverEnergy, nextEnergy } = position;
    region.survey(position, level);
    const { low, high } = region;
    const enteredAt = this.visited;
    const known = table.recall(low, high, moverEnergy, nextEnergy);
    // Going down to a leaf whatever the limits say means that rounding cannot stall it.
    let isPassing = known === NO_PROOF && tree.child[node] !== NONE;
    if (!isPassing) this.visited++;
    if (known !== NO_PROOF) {
      tree.settle(node, table.moverWins[known] === 1);
      terms.copy(node, table.terms, known);
    } else if (!isPassing) {
      this.#expand(position, level, node);
    }
    while (proof[node] > 0 && disproof[node] > 0) {
      const best = tree.rankChildren(node);
      if (best === NONE) break;
      const isWithinLimits = proof[node] < proofLimit && disproof[node] < disproofLimit;
      const mustStop = !isWithinLimits || this.visited >= this.#stopAt || tree.isFull;
      if (mustStop && !isPassing) {
        tree.work[node] += this.visited - enteredAt;
        return false;
      }
      isPassing = false;
      const childsProofLimit = disproofLimit - disproof[node] + proof[best];
      const childsDisproofLimit = Math.min(proofLimit, tree.secondBest * PATIENCE + 1);
      position.push(tree.move[best]);
      const isSolved = this.#visit(
        position,
        level + 1,
        best,
        childsProofLimit,
        childsDisproofLimit,
      );
      position.pop();
      if (isSolved) this.#absorb(position, node, best);
    }
    tree.work[node] += this.visited - enteredAt;
    tree.dropChildren(node);
    if (known === NO_PROOF) {
      // The proof holds at the energies that it was found with, however its terms rounded.
      const wins = proof[node] === 0;
      const winnersEnergy = wins ? moverEnergy : nextEnergy;
      const losersEnergy = wins ? nextEnergy : moverEnergy;
      terms.least[node] = Math.min(terms.least[node], winnersEnergy);
      terms.most[node] = Math.max(terms.most[node], losersEnergy);
      table.remember(low, high, wins ? 1 : 0, terms, node, tree.work[node]);
    }
    return true;
  }

  /**
   * Take in the result of a solved child.
   * @param {Position} position
   * @param {number} node
   * @param {number} child
   */
  #absorb({ pen, rules }, node, child) {
    const { tree } = this;
    const length = this.geometry.length(pen, tree.move[child]);
    const moveWins = tree.disproof[child] === 0;
    this.estimates.noteResult(pen, tree.move[child], moveWins);
    if (moveWins) {
      tree.settle(node, true);
      tree.terms.setWinningMove(node, rules, length, child);
    } else {
      tree.terms.addLosingMove(node, rules, length, child);
      tree.dropChild(node, child);
    }
  }

  /**
   * Give the node a child for each move that neither ends the game nor lets the opponent.
   * @param {Position} position
   * @param {number} level
   * @param {number} node
   */
  #expand(position, level, node) {
    const { estimates, geometry, moves, replies, hidden, tree } = this;
    const { towards } = geometry;
    const { terms } = tree;
    const { pen, rules, moverEnergy } = position;
    const otherReach = position.squaredReach(position.nextEnergy);
    hidden.fill(0);
    this.#findMoves(level, pen, position.squaredReach(moverEnergy), hidden, 0, moves);
    terms.setStuck(node, this.#nearest(level, pen, moves, 0));
    // A move that leaves no reply settles the node.
    for (let word = 0; word < moves.length; word++) {
      for (let bits = moves[word]; bits !== 0; bits &= bits - 1) {
        const move = lowest(word, bits);
        const back = towards.start(move, pen);
        if (this.#findMoves(level, move, otherReach, towards.words, back, replies)) continue;
        terms.setStuck(AFTER_MOVE, this.#nearest(level, move, towards.words, back));
        terms.setWinningMove(node, rules, geometry.length(pen, move), AFTER_MOVE);
        tree.settle(node, true);
        return;
      }
    }
    // Otherwise each move gets a child, unless some reply to it leaves no room.
    for (let word = 0; word < moves.length; word++) {
      for (let bits = moves[word]; bits !== 0; bits &= bits - 1) {
        const move = lowest(word, bits);
        const length = geometry.length(pen, move);
        const reach = position.squaredReach(position.refilled(moverEnergy - length));
        this.#findMoves(level, move, otherReach, towards.words, towards.start(move, pen), replies);
        const room = this.#leastRoom(position, level, move, reach);
        const replyCount = count(replies);
        this.repliesSeen += replyCount;
        if (room === 0) {
          terms.addLosingMove(node, rules, length, AFTER_MOVE);
        } else {
          estimates.estimate(pen, move, replyCount, room, count(this.inPlay));
          tree.addChild(node, move, estimates.proof, estimates.disproof);
        }
      }
    }
    tree.proof[node] = 1;
    tree.disproof[node] = 1;
  }

  /**
   * Return the fewest answers that one of `replies` leaves. If that is 0, AFTER_MOVE has the terms
   * of the reply's win. Otherwise `inPlay` has the replies and all that they see.
   * @param {Position} position
   * @param {number} level
   * @param {number} move
   * @param {number} reach after the reply
   */
  #leastRoom({ pen, rules }, level, move, reach) {
    const { geometry, replies, inPlay, hidden, region } = this;
    const { disc, towards } = geometry;
    const { terms } = this.tree;
    const { firstWord, endWord, sight } = region;
    let least = geometry.points;
    for (let word = 0; word < replies.length; word++) inPlay[word] = replies[word];
    for (let word = firstWord; word < endWord; word++) {
      for (let bits = replies[word]; bits !== 0; bits &= bits - 1) {
        const reply = lowest(word, bits);
        const back = towards.start(reply, move);
        geometry.shade(reply, pen, move, towards.words, back, hidden, 0, firstWord, endWord);
        const row = region.row(level, reply);
        const affordable = disc.start(reply, reach);
        let room = 0;
        for (let part = firstWord; part < endWord; part++) {
          const seen = sight[row + part] & ~hidden[part];
          inPlay[part] |= seen;
          room += popcount(seen & disc.words[affordable + part]);
        }
        if (room < least) least = room;
        if (room > 0) continue;
        terms.setStuck(AFTER_REPLY, this.#nearest(level, reply, hidden, 0));
        terms.setWinningMove(AFTER_MOVE, rules, geometry.length(move, reply), AFTER_REPLY);
        return 0;
      }
    }
    return least;
  }

  /**
   * Write to `out` what `eye` sees within reach, less the board at `hiddenAt` in `hidden`. Return
   * whether there is any such point.
   * @param {number} level
   * @param {number} eye
   * @param {number} reach
   * @param {Int32Array} hidden
   * @param {number} hiddenAt
   * @param {Board} out
   */
  #findMoves(level, eye, reach, hidden, hiddenAt, out) {
    const { disc } = this.geometry;
    const { sight } = this.region;
    const row = this.region.row(level, eye);
    const affordable = disc.start(eye, reach);
    let any = 0;
    for (let word = 0; word < out.length; word++) {
      const bits = sight[row + word] & disc.words[affordable + word] & ~hidden[hiddenAt + word];
      out[word] = bits;
      any |= bits;
    }
    return any !== 0;
  }

  /**
   * Return the distance to the nearest point that `eye` sees outside a board.
   * @param {number} level
   * @param {number} eye
   * @param {Int32Array} board
   * @param {number} boardAt
   */
  #nearest(level, eye, board, boardAt) {
    const { geometry, region } = this;
    const row = region.row(level, eye);
    let nearest = Infinity;
    for (let word = 0; word < geometry.words; word++) {
      const seen = region.sight[row + word] & ~board[boardAt + word];
      for (let bits = seen; bits !== 0; bits &= bits - 1) {
        nearest = Math.min(nearest, geometry.squaredLength(eye, lowest(word, bits)));
      }
    }
    return Math.sqrt(nearest);
  }
}
