// Going back over a finished game. The worker does the thinking, in study/reviewer.js.

/** @import { Engine } from "../engine/client.js" */
/** @import { Report } from "../study/reviewer.js" */
/** @import { Match } from "./match.js" */

export class Review {
  /** @type {Report} */
  #report;

  /** @param {Match} match */
  constructor(match) {
    const game = match.position;
    this.match = match;
    this.game = game;
    /** The move on show. */
    this.index = game.moves.length - 1;
    const winner = 1 - game.mover;
    const end = { chance: 1 - winner, winner, candidates: [] };
    this.#report = {
      findings: [...game.moves.map(() => undefined), end],
      mistakes: [],
      progress: 0,
    };
  }

  /** For the position after each move. */
  get findings() {
    return this.#report.findings.slice(1);
  }

  get mistakes() {
    return this.#report.mistakes;
  }

  /** From 0 to 1. */
  get progress() {
    return this.#report.progress;
  }

  get isComplete() {
    return this.progress === 1;
  }

  /** The finding for the position before a move. @param {number} index */
  before(index) {
    return this.#report.findings[index];
  }

  /** @param {number} index */
  mistake(index) {
    return this.mistakes.find(({ number }) => number === index) ?? null;
  }

  /**
   * Fill in the findings from the end. After an abort, another call goes on from there.
   * @param {Engine} engine @param {AbortSignal} signal @param {() => void} onChange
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
