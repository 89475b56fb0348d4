// Going back over a finished game. The worker does the thinking, in study/reviewer.js.

import { actor } from "../game/position.js";

/** @import { Engine } from "../engine/client.js" */
/** @import { Report } from "../study/reviewer.js" */
/** @import { Match } from "./match.js" */

export class Review {
  /** @type {Report} */
  #report;
  /** The move that the person chose. Until there is one, the review leads. @type {number | null} */
  chosen = null;

  /** @param {Match} match */
  constructor(match) {
    const game = match.position;
    this.match = match;
    this.game = game;
    const winner = 1 - game.mover;
    const end = { chance: 1 - winner, winner, candidates: [] };
    this.#report = {
      findings: [...game.moves.map(() => undefined), end],
      mistakes: [],
      progress: 0,
    };
  }

  /** The move on show. */
  get index() {
    return this.chosen ?? this.decider?.number ?? this.lastChance ?? 0;
  }

  /** The loser's last mistake so far found, unless the loser was ahead again after it. */
  get decider() {
    const loser = this.game.mover;
    const last = this.mistakes.findLast(({ player }) => player === loser);
    const later = last ? this.findings.slice(last.number) : [];
    return later.some((found) => found && Math.abs(loser - found.chance) > 0.5) ? undefined : last;
  }

  /** The loser's last move in a position that is not proven lost, if there is one. */
  get lastChance() {
    const { moves, mover: loser } = this.game;
    return [...moves.keys()].findLast(
      (index) => actor(index) === loser && this.before(index)?.winner !== 1 - loser,
    );
  }

  /** The next one found so far, and after the last the first. */
  get nextMistake() {
    const others = this.mistakes.filter(({ number }) => number !== this.index);
    return others.find(({ number }) => number > this.index) ?? others.at(0);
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
