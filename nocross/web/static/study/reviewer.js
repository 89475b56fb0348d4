// Finds where a game was lost. It mirrors nocross/study/game_review.py.
//
// The solver works back from the end of the game, and the search takes over where the solver gives
// out. A move is a mistake if its player's chance after it is clearly lower than with a better
// move. The mistake is proven if both positions are solved, and is otherwise only an estimate.
// Positions are numbered like moves: position `k` is the one before move `k`.

import {
  CANDIDATES,
  COMPILED_GLANCE,
  GLANCE,
  LEAST_BETTER_CHANCE,
  MISTAKE_COST,
  SECOND_LOOK,
  SOLVER_FAILURES,
  SOLVER_NODES_SHARE,
  SOLVER_WORK,
  SUREST_ESTIMATE,
} from "../search/constants.js";
import { seededRandom } from "../search/random.js";
import { Searcher } from "../search/searcher.js";
import { Solver } from "./solver.js";

/** @import { Position } from "../game/position.js" */
/** @import { Network } from "../search/searcher.js" */
/** @import { Analysis, Candidate } from "../search/summary.js" */
/** @import { Decided } from "./solver.js" */

/**
 * A finding is what the review says about one position.
 * @typedef {object} Finding
 * @property {number} chance player 0's, which is 0 or 1 only where the winner is proven
 * @property {number | null} winner the winner, if one is proven
 * @property {Candidate[]} candidates the best few moves
 */

/**
 * @typedef {object} Mistake
 * @property {number} number the move's index in the game
 * @property {number} player who made it
 * @property {number} played the move itself
 * @property {number} better the move that should have been played
 * @property {boolean} proven whether it is proven that `played` loses and `better` wins
 * @property {number} before the player's chance with the better move
 * @property {number} after the player's chance with the move that was played
 */

/**
 * @typedef {object} Report
 * @property {(Finding | undefined)[]} findings one for each position that the review has reached
 * @property {Mistake[]} mistakes those found so far, in the game's order
 * @property {number} progress from 0 up, and 1 only at the very end
 */

/**
 * An estimate is what the search makes of a position that is not solved.
 * @typedef {object} Estimate
 * @property {number} chance the mover's
 * @property {Candidate[]} candidates the search's best moves
 * @property {{move: number, chance: number}} [rival] the best move other than the one played
 * @property {boolean} [isBetter] whether the rival is clearly better
 */

/**
 * Such a function searches a position, with so many times the usual budget.
 * @typedef {(position: Position, budgets?: number) => Promise<Analysis>} Analyse
 */

/**
 * Return a reviewer with the usual budgets. They are counts, so its review is the same each time.
 * @param {Position} game
 * @param {Network | null} network
 */
export function usualReviewer(game, network) {
  const searcher = new Searcher(game.rules, network, seededRandom());
  const isFast = network && "forward" in network && network.readsOnlySurvey;
  const simulations = isFast ? COMPILED_GLANCE : GLANCE;
  /** @type {Analyse} */
  const analyse = (at, budgets = 1) =>
    searcher.analyse(at, { simulations: budgets * simulations, seconds: Infinity });
  const nodes = Math.floor(SOLVER_WORK / game.geometry.points);
  return new Reviewer(game, analyse, new Solver(game.rules), nodes);
}

export class Reviewer {
  /** @type {(Decided | undefined)[]} */
  #decided = [];
  /** @type {(Estimate | undefined)[]} */
  #estimates = [];
  #isComplete = false;
  #moves;
  #positions;
  #analyse;
  #solver;
  /** The solver has so many nodes for going back from the end. */
  #nodes;
  /** It has so many for a quick try at one position. */
  #fewNodes;
  /** It has so many left for testing rivals that seem better. */
  #spareNodes;

  /**
   * @param {Position} game
   * @param {Analyse} analyse
   * @param {Solver} solver
   * @param {number} nodes the solver's for going back; it has up to twice as many for better moves
   */
  constructor(game, analyse, solver, nodes) {
    this.#moves = game.moves;
    this.#positions = Array.from({ length: game.moves.length + 1 }, (_, number) =>
      game.copy(number),
    );
    this.#analyse = analyse;
    this.#solver = solver;
    this.#nodes = nodes;
    this.#fewNodes = SOLVER_NODES_SHARE * nodes;
    this.#spareNodes = 2 * nodes;
  }

  /** Run the whole review, and yield wherever it may pause. */
  async *steps() {
    yield* this.#decideBackwards();
    for (let number = this.#moves.length; number >= 0; number--) yield* this.#assess(number);
    yield* this.#carryProofsForward();
    yield* this.#findOtherWins();
    this.#isComplete = true;
  }

  /**
   * Return what is known so far.
   * @returns {Report}
   */
  report() {
    const mistakes = this.#moves.map((_, number) => this.#mistake(number));
    const findings = this.#positions.map((_, number) => {
      const chance = this.#chance(number, 0);
      if (Number.isNaN(chance)) return undefined;
      const candidates = this.#candidates(number, mistakes[number]).slice(0, CANDIDATES);
      return { chance, winner: this.#winner(number), candidates };
    });
    return {
      findings,
      mistakes: mistakes.filter((mistake) => mistake !== null),
      progress: this.#progress(findings),
    };
  }

  /**
   * Return the progress in whole hundredths.
   * @param {Report["findings"]} findings
   */
  #progress(findings) {
    if (this.#isComplete) return 1;
    // The solver's nodes count too, since one position may take it many seconds.
    const positionsLeft = 1 - findings.filter(Boolean).length / (findings.length + 1);
    const nodesLeft = 1 / (1 + this.#solver.nodesSearched / this.#nodes);
    return Math.floor(100 - 100 * positionsLeft * nodesLeft) / 100;
  }

  /** Solve positions from the end. Each may use half of the nodes that are left. */
  *#decideBackwards() {
    const solver = this.#solver;
    const lastNode = solver.nodesSearched + this.#nodes;
    let failures = 0;
    for (let number = this.#moves.length; number >= 0 && failures < SOLVER_FAILURES; number--) {
      if (this.#followsFromNext(number)) continue;
      const nodes = (lastNode - solver.nodesSearched) / 2;
      const found = yield* solver.decide(this.#positions[number], nodes);
      if (found) this.#decided[number] = found;
      else failures++;
    }
  }

  /**
   * Decide a position if the move played there is proven to win, and return whether it is.
   * @param {number} number
   */
  #followsFromNext(number) {
    const { mover } = this.#positions[number];
    if (this.#winner(number + 1) !== mover) return false;
    this.#decided[number] = { winner: mover, winningMoves: [this.#moves[number]] };
    return true;
  }

  /**
   * Search a position that is not decided. The one after it must have been assessed.
   * @param {number} number
   */
  async *#assess(number) {
    if (this.#decided[number] || this.#followsFromNext(number)) return;
    const position = this.#positions[number];
    const analysis = await this.#analyse(position);
    const { winner, move, chance, candidates } = analysis;
    if (winner !== null) {
      this.#decided[number] = { winner, winningMoves: winner === position.mover ? [move] : [] };
    } else if (number === this.#moves.length) {
      this.#estimates[number] = { chance, candidates };
    } else {
      this.#estimates[number] = yield* this.#weigh(number, analysis);
    }
    yield;
  }

  /**
   * Weigh the move played against its best rival. The mover's chance is the one that hindsight
   * gives the move played, unless the rival is better.
   * @param {number} number
   * @param {Analysis} analysis
   * @returns {AsyncGenerator<void, Estimate>}
   */
  async *#weigh(number, analysis) {
    const position = this.#positions[number];
    const { candidates } = analysis;
    const played = this.#chance(number + 1, position.mover);
    const rival = analysis.moves.find(({ move }) => move !== this.#moves[number]);
    if (!rival || rival.chance === null) return { chance: played, candidates };
    const { move, chance: glance } = rival;
    if (glance - played < MISTAKE_COST) {
      if (move !== analysis.move) return { chance: played, candidates };
      return { chance: Math.max(played, glance), candidates, rival: { move, chance: glance } };
    }
    // Hindsight sees further than a search does. Only where a search can tell the two moves
    // apart, and the solver cannot refute the rival, is its estimate worth a claim.
    const { chance, isBetter } = yield* this.#searchRival(number, move, glance);
    const found = yield* this.#solveRival(after(position, move), isBetter);
    if (!found) {
      return { chance: Math.max(played, chance), candidates, rival: { move, chance }, isBetter };
    }
    if (found.winner === position.mover) {
      this.#decided[number] = { winner: found.winner, winningMoves: [move] };
    }
    return { chance: played, candidates: candidates.filter((each) => each.move !== move) };
  }

  /**
   * Search the rival and the move played alike. Return the lowest chance that the rival got, and
   * whether that is clearly better.
   * @param {number} number
   * @param {number} rival
   * @param {number} glance its chance so far
   */
  async *#searchRival(number, rival, glance) {
    const position = this.#positions[number];
    const firstLook = yield* this.#chanceWith(position, rival);
    const played = yield* this.#chanceWith(position, this.#moves[number]);
    const needed = Math.max(played + MISTAKE_COST, LEAST_BETTER_CHANCE);
    let chance = Math.min(glance, firstLook);
    if (chance >= needed) {
      const secondLook = yield* this.#chanceWith(position, rival, SECOND_LOOK);
      chance = Math.min(chance, secondLook);
    }
    return { chance, isBetter: chance >= needed };
  }

  /**
   * Try to solve the position after a rival, with more nodes if a claim rests on it.
   * @param {Position} position
   * @param {boolean} seemsBetter
   */
  *#solveRival(position, seemsBetter) {
    const deserved = seemsBetter ? Math.min(this.#nodes, this.#spareNodes) : 0;
    const began = this.#solver.nodesSearched;
    const found = yield* this.#solver.decide(position, Math.max(deserved, this.#fewNodes));
    this.#spareNodes -= this.#solver.nodesSearched - began;
    return found;
  }

  /**
   * Return the mover's chance with a move, by a search of the position after it.
   * @param {Position} position
   * @param {number} move
   */
  async *#chanceWith(position, move, budgets = 1) {
    yield;
    const next = after(position, move);
    let chance = 0; // of whoever moves next, who has lost if the game is over
    if (next.winner === null) {
      const analysis = await this.#analyse(next, budgets);
      chance = analysis.chance;
    }
    return next.mover === position.mover ? chance : 1 - chance;
  }

  /** Any move of the loser's, and the winner's winning move, leave the winner as it is. */
  *#carryProofsForward() {
    for (const [number, move] of this.#moves.entries()) {
      const known = this.#decided[number];
      if (!known || this.#decided[number + 1]) continue;
      if (known.winner !== this.#positions[number].mover || known.winningMoves.includes(move)) {
        const found = yield* this.#solver.decide(this.#positions[number + 1], this.#fewNodes);
        this.#decided[number + 1] = found ?? { winner: known.winner, winningMoves: [] };
      }
    }
  }

  /**
   * Find more winning moves to show as candidates. This comes last, so that it changes no verdict.
   */
  *#findOtherWins() {
    for (let number = this.#moves.length; number >= 0; number--) {
      const known = this.#decided[number];
      if (!known || known.winningMoves.length === 0) continue;
      const found = yield* this.#solver.decide(this.#positions[number], this.#fewNodes, true);
      const otherWins = found?.winningMoves ?? [];
      known.winningMoves = [...new Set([...known.winningMoves, ...otherWins])];
    }
  }

  /** @param {number} number */
  #winner(number) {
    return this.#decided[number]?.winner ?? null;
  }

  /**
   * Return a player's chance, or NaN for a position that the review has not reached.
   * @param {number} number
   * @param {number} player
   */
  #chance(number, player) {
    const winner = this.#winner(number);
    if (winner !== null) return winner === player ? 1 : 0;
    const chance = unsure(this.#estimates[number]?.chance ?? Number.NaN);
    return this.#positions[number].mover === player ? chance : 1 - chance;
  }

  /**
   * @param {number} number
   * @returns {Mistake | null}
   */
  #mistake(number) {
    const player = this.#positions[number].mover;
    const before = this.#chance(number, player);
    const after = this.#chance(number + 1, player);
    const better = this.#betterMove(number);
    const isCostly = before - after >= MISTAKE_COST; // which is false while either is NaN
    if (better === undefined || !isCostly) return null;
    const proven = Boolean(this.#decided[number] && this.#decided[number + 1]);
    return { number, player, played: this.#moves[number], better, proven, before, after };
  }

  /**
   * Return a move that is proven to win or is clearly better, if there is one.
   * @param {number} number
   */
  #betterMove(number) {
    const known = this.#decided[number];
    if (known) return known.winningMoves.at(0);
    const estimate = this.#estimates[number];
    return estimate?.isBetter ? estimate.rival?.move : undefined;
  }

  /**
   * Return the moves to show, the best first. The best has the position's own chance, and the move
   * played has that of the position after it, so that no move shows two chances. A move with a
   * higher chance is left out, since that is a glance which nothing has checked.
   * @param {number} number
   * @param {Mistake | null} [mistake]
   * @returns {Candidate[]}
   */
  #candidates(number, mistake) {
    const known = this.#decided[number];
    if (known) return known.winningMoves.map((move) => ({ move, chance: 1, proven: true }));
    const { candidates = [], rival } = this.#estimates[number] ?? {};
    const { mover } = this.#positions[number];
    const best = this.#chance(number, mover);
    const hindsight = this.#chance(number + 1, mover);
    const played = { move: this.#moves[number], chance: hindsight };
    const isListed = candidates.some(({ move }) => move === played.move) || hindsight >= best;
    const shown = [];
    if (isListed && !mistake && hindsight > 0) shown.push(played);
    if (rival) shown.push(rival);
    const others = candidates.filter(({ move }) => move !== played.move && move !== rival?.move);
    return [...shown, ...others]
      .map(({ move, chance }) => ({ move, chance: unsure(chance), proven: false }))
      .filter(({ chance }) => chance <= best)
      .sort((a, b) => b.chance - a.chance);
  }
}

/**
 * Keep a chance away from 0 and 1, since an estimate must not pass for a proof.
 * @param {number} chance
 */
const unsure = (chance) => Math.min(Math.max(chance, 1 - SUREST_ESTIMATE), SUREST_ESTIMATE);

/**
 * Return a copy of the position with one more move.
 * @param {Position} position
 * @param {number} move
 */
function after(position, move) {
  const next = position.copy();
  next.push(move);
  return next;
}
