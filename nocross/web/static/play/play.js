// Everything that a person can do to a match, and the computer's part in it.

import { BEST_WITHOUT_NETWORK, LEVELS, THINKING_SECONDS } from "../engine/levels.js";
import { has } from "../game/bitboard.js";
import { isPerson, lengthAfterUndo } from "./match.js";
import { Review } from "./review.js";

/** @import { Engine } from "../engine/client.js" */
/** @import { Verdict } from "../search/tree.js" */
/** @import { Aim } from "./aim.js" */
/** @import { Match } from "./match.js" */

/** Announces "move" when the match changes, and "change" when anything on show does. */
export class Play extends EventTarget {
  /** @type {Aim | null} */
  aim = null;
  /** @type {Verdict | "wanted" | null} */
  hint = null;
  /** The network's chance for player 0. @type {number | null} */
  estimate = null;
  /** @type {Review | null} */
  review = null;
  /** Aborted whenever the questions put to the engine no longer apply. */
  #questions = new AbortController();

  /** @param {Engine} engine @param {Match} match @param {number} pause the least milliseconds before the computer moves */
  constructor(engine, match, pause) {
    super();
    this.engine = engine;
    this.match = match;
    this.pause = pause;
    engine.addEventListener("change", () => this.resume());
  }

  get position() {
    return this.match.position;
  }

  /** The match as it can be played: its opponent gives way where that is not available. */
  get seating() {
    const { engine, match } = this;
    if (engine.state === "dead") return { ...match, opponent: null };
    const needsNetwork = match.opponent && LEVELS[match.opponent].needsNetwork;
    const isOut = needsNetwork && !engine.offersNetwork(this.position.rules);
    return isOut ? { ...match, opponent: BEST_WITHOUT_NETWORK } : match;
  }

  get isPersonsTurn() {
    return this.position.winner === null && isPerson(this.seating, this.position.mover);
  }

  get awaitsNetwork() {
    const { opponent } = this.seating;
    return opponent !== null && LEVELS[opponent].needsNetwork && this.engine.state === "loading";
  }

  get canUndo() {
    return lengthAfterUndo(this.seating) >= 0;
  }

  get canHint() {
    return this.isPersonsTurn && this.hint !== "wanted" && this.engine.state !== "dead";
  }

  get hinted() {
    return this.hint === "wanted" ? null : this.hint;
  }

  /** What confirming would play. */
  get choice() {
    return this.aim ? this.aim.target : (this.hinted?.move ?? null);
  }

  /** @param {Match} match */
  begin(match) {
    this.match = match;
    this.estimate = null;
    this.#moved();
  }

  /** @param {Aim | null} aim */
  setAim(aim) {
    this.aim = this.isPersonsTurn ? aim : null;
    this.#changed();
  }

  confirm() {
    const { choice } = this;
    if (choice !== null && this.isPersonsTurn && has(this.position.legal(), choice)) {
      this.#push(choice);
    }
  }

  undo() {
    if (!this.canUndo) return;
    this.match = { ...this.match, position: this.position.copy(lengthAfterUndo(this.seating)) };
    this.#moved();
  }

  askForHint() {
    if (!this.canHint) return;
    this.hint = "wanted";
    this.resume();
  }

  /** Show a move of a finished game. @param {number} index */
  reviewMove(index) {
    if (this.position.winner === null) return;
    const isNew = this.review === null;
    this.review ??= new Review(this.position);
    this.review.index = Math.min(Math.max(index, 0), this.position.moves.length - 1);
    if (isNew) this.resume();
    else this.#changed();
  }

  endReview() {
    this.review = null;
    this.resume();
  }

  /** Withdraw the old questions, and ask those that the present state needs. */
  resume() {
    this.#questions.abort();
    this.#questions = new AbortController();
    const { signal } = this.#questions;
    const { engine, position, review } = this;
    const { opponent } = this.seating;
    if (position.winner !== null) {
      const isLoading = engine.state === "loading" && engine.offersNetwork(position.rules);
      if (!isLoading) review?.analyse(engine, signal, () => this.#changed());
    } else {
      this.#fetchEstimate(signal);
      if (this.hint === "wanted") this.#fetchHint(signal);
      if (opponent && !this.isPersonsTurn && !this.awaitsNetwork) this.#reply(opponent, signal);
    }
    this.#changed();
  }

  /** @param {AbortSignal} signal */
  async #fetchEstimate(signal) {
    const { engine, position } = this;
    if (!engine.hasNetwork(position.rules) || !engine.offersEstimate(position.rules)) return;
    const chance = await engine.estimate(position, signal);
    if (chance === null) return;
    this.estimate = position.mover === 0 ? chance : 1 - chance;
    this.#changed();
  }

  /** @param {AbortSignal} signal */
  async #fetchHint(signal) {
    const verdict = await this.engine.analyse(this.position, THINKING_SECONDS, signal);
    if (!verdict) return;
    this.hint = verdict;
    this.setAim(null);
  }

  /** @param {NonNullable<Match["opponent"]>} level @param {AbortSignal} signal */
  async #reply(level, signal) {
    const pause = new Promise((resolve) => setTimeout(resolve, this.pause));
    const move = await this.engine.move(this.position, level, signal);
    await pause;
    if (move !== null && !signal.aborted) this.#push(move);
  }

  /** @param {number} move */
  #push(move) {
    const position = this.position.copy();
    position.push(move);
    this.match = { ...this.match, position };
    this.#moved();
  }

  #moved() {
    this.aim = this.hint = this.review = null;
    this.dispatchEvent(new Event("move"));
    this.resume();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
