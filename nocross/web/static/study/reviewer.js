// Where a game was lost, by the rules of nocross/study/game_review.py: the solver works back from the
// end, and the search takes over where it gives out. Position `k` is the one before move `k`.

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
/** @import { Analysis } from "../search/summary.js" */
/** @import { Candidate } from "../search/tree.js" */
/** @import { Decided } from "./solver.js" */

/**
 * `chance` is player 0's, and is 0 or 1 only where the `winner` is proven.
 * @typedef {{chance: number, winner: number | null, candidates: Candidate[]}} Finding
 */

/**
 * If it is `proven`, the position was won, `played` loses and `better` wins. `before` and `after`
 * are the player's chances with the better move and with the one that was played.
 * @typedef {{number: number, player: number, played: number, better: number, proven: boolean, before: number, after: number}} Mistake
 */

/**
 * A finding for each position that has been reached. `progress` is 1 only at the very end.
 * @typedef {{findings: (Finding | undefined)[], mistakes: Mistake[], progress: number}} Report
 */

/**
 * The mover's `chance`, the search's best moves, the best other than the one played, and whether
 * that is clearly better.
 * @typedef {{chance: number, candidates: Candidate[], rival?: {move: number, chance: number}, isBetter?: boolean}} Estimate
 */

/** @typedef {(position: Position, budgets?: number) => Promise<Analysis>} Analyse */

/** With the usual budgets. They are counts, so the review is the same each time. @param {Position} game @param {Network | null} network */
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
  #nodes;
  #fewNodes;
  #spareNodes;

  /**
   * @param {Position} game @param {Analyse} analyse @param {Solver} solver
   * @param {number} nodes the solver's for going back; it has up to twice as many for better moves
   */
  constructor(game, analyse, solver, nodes) {
    this.#moves = game.moves;
    this.#positions = Array.from({ length: game.moves.length + 1 }, (_, k) => game.copy(k));
    this.#analyse = analyse;
    this.#solver = solver;
    this.#nodes = nodes;
    this.#fewNodes = SOLVER_NODES_SHARE * nodes;
    this.#spareNodes = 2 * nodes;
  }

  /** The whole review. It yields wherever it may pause. */
  async *steps() {
    yield* this.#decideBackwards();
    for (let number = this.#moves.length; number >= 0; number--) yield* this.#assess(number);
    yield* this.#carryProofsForward();
    yield* this.#findOtherWins();
    this.#isComplete = true;
  }

  /** What is known so far. @returns {Report} */
  report() {
    const mistakes = this.#moves.map((_, number) => this.#mistake(number));
    const findings = this.#positions.map((_, number) => {
      const chance = this.#chance(number, 0);
      if (Number.isNaN(chance)) return undefined;
      const candidates = this.#candidates(number, mistakes[number]).slice(0, CANDIDATES);
      return { chance, winner: this.#winner(number), candidates };
    });
    // The solver's nodes count too, since one position may take it many seconds.
    const positionsLeft = 1 - findings.filter(Boolean).length / (findings.length + 1);
    const nodesLeft = 1 / (1 + this.#solver.nodesSearched / this.#nodes);
    const progress = this.#isComplete ? 1 : Math.floor(100 - 100 * positionsLeft * nodesLeft) / 100;
    return { findings, mistakes: mistakes.filter((mistake) => mistake !== null), progress };
  }

  /** Each position may use half of the nodes that are left. */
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

  /** Whether the move played is proven to win, which decides its position. @param {number} number */
  #followsFromNext(number) {
    const { mover } = this.#positions[number];
    if (this.#winner(number + 1) !== mover) return false;
    this.#decided[number] = { winner: mover, winningMoves: [this.#moves[number]] };
    return true;
  }

  /** Once the position after it has been assessed. @param {number} number */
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
      this.#estimates[number] = { candidates, ...(yield* this.#weigh(number, analysis)) };
    }
    yield;
  }

  /** The mover's chance: by hindsight for the move played, unless another is better. @param {number} number @param {Analysis} analysis */
  async *#weigh(number, analysis) {
    const position = this.#positions[number];
    const played = this.#chance(number + 1, position.mover);
    const rival = analysis.moves.find(({ move }) => move !== this.#moves[number]);
    if (!rival || rival.chance === null) return { chance: played };
    if (rival.chance - played < MISTAKE_COST) {
      if (rival.move !== analysis.move) return { chance: played };
      const { move, chance } = rival;
      return { chance: Math.max(played, chance), rival: { move, chance } };
    }
    // Hindsight sees further than a search does. Only where a search can tell the two moves
    // apart, and the solver cannot refute the rival, is its estimate worth a claim.
    let chance = Math.min(rival.chance, yield* this.#chanceWith(position, rival.move));
    const clearlyBetter = (yield* this.#chanceWith(position, this.#moves[number])) + MISTAKE_COST;
    const needed = Math.max(clearlyBetter, LEAST_BETTER_CHANCE);
    if (chance >= needed) {
      chance = Math.min(chance, yield* this.#chanceWith(position, rival.move, SECOND_LOOK));
    }
    const isToldApart = chance >= needed;
    const nodes = Math.max(
      isToldApart ? Math.min(this.#nodes, this.#spareNodes) : 0,
      this.#fewNodes,
    );
    const began = this.#solver.nodesSearched;
    const found = yield* this.#solver.decide(after(position, rival.move), nodes);
    this.#spareNodes -= this.#solver.nodesSearched - began;
    if (!found) {
      const weighed = { move: rival.move, chance };
      return { chance: Math.max(played, chance), rival: weighed, isBetter: isToldApart };
    }
    if (found.winner === position.mover) {
      this.#decided[number] = { winner: found.winner, winningMoves: [rival.move] };
    }
    const candidates = analysis.candidates.filter(({ move }) => move !== rival.move);
    return { chance: played, candidates };
  }

  /** The mover's, by a search of its own after that move. @param {Position} position @param {number} move */
  async *#chanceWith(position, move, budgets = 1) {
    yield;
    const next = after(position, move);
    const chance = next.winner === null ? (await this.#analyse(next, budgets)).chance : 0;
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

  /** For the candidates. It comes last, so that it changes no verdict. */
  *#findOtherWins() {
    for (let number = this.#moves.length; number >= 0; number--) {
      const known = this.#decided[number];
      if (!known || known.winningMoves.length === 0) continue;
      const found = yield* this.#solver.decide(this.#positions[number], this.#fewNodes, true);
      known.winningMoves = [...new Set([...known.winningMoves, ...(found?.winningMoves ?? [])])];
    }
  }

  /** @param {number} number */
  #winner(number) {
    return this.#decided[number]?.winner ?? null;
  }

  /** NaN where the review has not got to. @param {number} number @param {number} player */
  #chance(number, player) {
    const winner = this.#winner(number);
    if (winner !== null) return Number(winner === player);
    const chance = unsure(this.#estimates[number]?.chance ?? Number.NaN);
    return this.#positions[number].mover === player ? chance : 1 - chance;
  }

  /** @param {number} number @returns {Mistake | null} */
  #mistake(number) {
    const player = this.#positions[number].mover;
    const known = this.#decided[number];
    const [before, after] = [this.#chance(number, player), this.#chance(number + 1, player)];
    const { rival, isBetter } = this.#estimates[number] ?? {};
    const better = known ? known.winningMoves.at(0) : isBetter ? rival?.move : undefined;
    if (better === undefined || !(before - after >= MISTAKE_COST)) return null;
    const proven = Boolean(known && this.#decided[number + 1]);
    return { number, player, played: this.#moves[number], better, proven, before, after };
  }

  /**
   * The best first, with the position's own chance. The move played has the chance of the position
   * after it, so none shows two. A higher one is left out: it is a glance that nothing has checked.
   * @param {number} number @param {Mistake | null} [mistake] @returns {Candidate[]}
   */
  #candidates(number, mistake) {
    const known = this.#decided[number];
    if (known) return known.winningMoves.map((move) => ({ move, chance: 1, proven: true }));
    const { candidates = [], rival } = this.#estimates[number] ?? {};
    const { mover } = this.#positions[number];
    const [best, hindsight] = [this.#chance(number, mover), this.#chance(number + 1, mover)];
    const played = { move: this.#moves[number], chance: hindsight };
    const isListed = candidates.some(({ move }) => move === played.move) || hindsight >= best;
    const showsPlayed = isListed && !mistake && hindsight > 0;
    const others = candidates.filter(({ move }) => move !== played.move && move !== rival?.move);
    return [...(showsPlayed ? [played] : []), ...(rival ? [rival] : []), ...others]
      .map(({ move, chance }) => ({ move, chance: unsure(chance), proven: false }))
      .filter(({ chance }) => chance <= best)
      .sort((a, b) => b.chance - a.chance);
  }
}

/** An estimate must not pass for a proof. @param {number} chance */
const unsure = (chance) => Math.min(Math.max(chance, 1 - SUREST_ESTIMATE), SUREST_ESTIMATE);

/** @param {Position} position @param {number} move */
function after(position, move) {
  const next = position.copy();
  next.push(move);
  return next;
}
