// The page's side of the review of a finished game. The worker does the thinking, in
// study/reviewer.js.

import { actor } from "../game/position.js";

/** @import { Engine } from "../engine/client.js" */
/** @import { Report } from "../study/reviewer.js" */
/** @import { Match } from "./match.js" */

/**
 * Return a player's chance in a finding, which gives player 0's.
 * @param {number} player
 * @param {{chance: number}} finding
 */
export const chanceFor = (player, { chance }) => (player === 0 ? chance : 1 - chance);

export class Review {
  /** @type {Report} */
  #report;
  /**
   * The person chose this move. Until there is one, the review leads.
   * @type {number | null}
   */
  chosen = null;

  /** @param {Match} match */
  constructor(match) {
    const game = match.position;
    this.match = match;
    this.game = game;
    const winner = 1 - game.mover;
    const end = { chance: winner === 0 ? 1 : 0, winner, candidates: [] };
    this.#report = {
      findings: [...game.moves.map(() => undefined), end],
      mistakes: [],
      progress: 0,
    };
  }

  /** This is the index of the move on show. */
  get index() {
    return this.chosen ?? this.decider?.number ?? this.lastChance ?? 0;
  }

  /** This is the loser's last mistake so far found, unless the loser was ahead again after it. */
  get decider() {
    const loser = this.game.mover;
    const last = this.mistakes.findLast(({ player }) => player === loser);
    if (!last) return undefined;
    const later = this.findings.slice(last.number);
    const cameBack = later.some((found) => found && chanceFor(loser, found) > 0.5);
    return cameBack ? undefined : last;
  }

  /** This is the loser's last move in a position that is not proven lost, if there is one. */
  get lastChance() {
    const { moves, mover: loser } = this.game;
    return [...moves.keys()].findLast(
      (index) => actor(index) === loser && this.before(index)?.winner !== 1 - loser,
    );
  }

  /** This is the next mistake found so far. After the last comes the first. */
  get nextMistake() {
    const others = this.mistakes.filter(({ number }) => number !== this.index);
    return others.find(({ number }) => number > this.index) ?? others.at(0);
  }

  /** These are the findings for the position after each move. */
  get findings() {
    return this.#report.findings.slice(1);
  }

  get mistakes() {
    return this.#report.mistakes;
  }

  /** The progress runs from 0 to 1. */
  get progress() {
    return this.#report.progress;
  }

  get isComplete() {
    return this.progress === 1;
  }

  /**
   * Return the finding for the position before a move.
   * @param {number} index
   */
  before(index) {
    return this.#report.findings[index];
  }

  /** @param {number} index */
  mistake(index) {
    return this.mistakes.find(({ number }) => number === index) ?? null;
  }

  /**
   * Fill in the findings from the end. After an abort, another call goes on from there.
   * @param {Engine} engine
   * @param {AbortSignal} signal
   * @param {() => void} onChange
   */
  async analyse(engine, signal, onChange) {
    while (!this.isComplete) {
      const report = await engine.review(this.match, signal);
      if (!report) return;
      if (JSON.stringify(report) === JSON.stringify(this.#report)) continue;
      this.#report = report;
      onChange();
    }
  }
}
