// This holds everything that a person can do to a match, and the computer's part in it.

import { THINKING_SECONDS } from "../engine/levels.js";
import { MODELS } from "../engine/models.js";
import { has } from "../game/bitboard.js";
import { actor, Position } from "../game/position.js";
import { isPerson, isSameGame, lengthAfterUndo, winnerOf } from "./match.js";
import { afterMove, computersMove, playable } from "./opponents.js";
import { Review } from "./review.js";

/** @import { Engine } from "../engine/client.js" */
/** @import { Verdict } from "../search/summary.js" */
/** @import { Aim } from "./aim.js" */
/** @import { Match } from "./match.js" */

/**
 * This is the state of the game on show. It announces four events:
 * - "begin" when a new game takes the place of the last
 * - "move" when the same game changes
 * - "review" when the person moves in a review or ends it
 * - "change" when anything on show changes
 */
export class Play extends EventTarget {
  /** @type {Aim | null} */
  aim = null;
  /** @type {Verdict | "wanted" | null} */
  hint = null;
  /**
   * This is the network's chance for player 0.
   * @type {number | null}
   */
  estimate = null;
  /** @type {Review | null} */
  review = null;
  /**
   * These moves were taken back, and Redo brings them back.
   * @type {number[]}
   */
  undone = [];
  /**
   * This is kept, so that coming back to a review does not start its analysis again.
   * @type {Review | null}
   */
  #lastReview = null;
  /** This is aborted whenever the questions put to the engine no longer apply. */
  #questions = new AbortController();

  /**
   * @param {Engine} engine
   * @param {Match} match
   * @param {number} pause the least milliseconds before the computer moves
   */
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

  /** A forfeit ends the game only at the end of the line, and not while moves are taken back. */
  get forfeit() {
    const applies = this.undone.length === 0 && this.position.winner === null;
    return applies ? (this.match.forfeit ?? null) : null;
  }

  get winner() {
    return winnerOf({ ...this.match, forfeit: this.forfeit });
  }

  /** In a review, this is the position before the move on show. */
  get shownPosition() {
    return this.review ? this.position.copy(this.review.index) : this.position;
  }

  get siteRules() {
    return MODELS[0].rules;
  }

  /**
   * This is the match as it can be played: a computer that is not available gives way to another.
   */
  get seating() {
    return playable(this.match, this.engine);
  }

  get isPersonsTurn() {
    return this.winner === null && isPerson(this.seating, this.position.mover);
  }

  get awaitsNetwork() {
    const computer = this.seating.computers[this.position.mover];
    return Boolean(computer?.model) && this.engine.state === "loading";
  }

  get canUndo() {
    return lengthAfterUndo(this.seating) >= 0;
  }

  get canHint() {
    return this.isPersonsTurn && this.hint !== "wanted" && this.engine.state !== "dead";
  }

  /** This is the hint, once it has arrived. */
  get hinted() {
    return this.hint === "wanted" ? null : this.hint;
  }

  /** This is the point that confirming would play. */
  get choice() {
    return this.aim ? this.aim.target : (this.hinted?.move ?? null);
  }

  /**
   * Start a new game.
   * @param {Match} match
   */
  begin(match) {
    this.#take(match, "begin");
  }

  /**
   * Take up a game as it is stored.
   * @param {Match} match
   * @param {number[]} [undone]
   */
  show(match, undone) {
    this.#take(match, undefined, undone);
  }

  /**
   * Go on with other players.
   * @param {Match["computers"]} computers
   */
  reseat(computers) {
    if (this.winner === null) this.#take({ ...this.match, computers, forfeit: null }, "move");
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
    if (this.canUndo) this.#goAlongLine(lengthAfterUndo(this.seating));
  }

  /** Bring back a person's move, with the computer's answer to it. */
  redo() {
    const { seating, undone } = this;
    if (undone.length === 0) return;
    const next = this.position.moves.length + 1;
    const answers = undone.findIndex((_, index) => isPerson(seating, actor(next + index)));
    const isLastTurn = answers < 0;
    this.#goAlongLine(isLastTurn ? Infinity : next + answers);
  }

  askForHint() {
    if (!this.canHint) return;
    this.hint = "wanted";
    this.aim = null;
    this.resume();
  }

  /**
   * Show a move of a finished game. With null, show the one that decided it.
   * @param {number | null} index
   */
  reviewMove(index) {
    if (this.position.winner === null) return;
    const isNew = this.review === null;
    if (!this.#lastReview || !isSameGame(this.#lastReview.game, this.position)) {
      this.#lastReview = new Review(this.match);
    }
    this.review = this.#lastReview;
    const last = this.position.moves.length - 1;
    this.review.chosen = index === null ? null : Math.min(Math.max(index, 0), last);
    this.dispatchEvent(new Event("review"));
    if (isNew) this.resume();
    else this.#changed();
  }

  endReview() {
    this.review = null;
    this.dispatchEvent(new Event("review"));
    this.resume();
  }

  /** Withdraw the old questions, and ask those that the present state needs. */
  resume() {
    this.#questions.abort();
    this.#questions = new AbortController();
    const { signal } = this.#questions;
    const { engine, position, review } = this;
    if (position.winner !== null) {
      const isLoading = engine.state === "loading" && engine.adviser(this.match);
      if (!isLoading) review?.analyse(engine, signal, () => this.#changed());
    } else if (this.winner === null) {
      this.#fetchEstimate(signal);
      if (this.hint === "wanted") this.#fetchHint(signal);
      if (!this.isPersonsTurn && !this.awaitsNetwork) this.#reply(signal);
    }
    this.#changed();
  }

  /** @param {AbortSignal} signal */
  async #fetchEstimate(signal) {
    const { engine, position } = this;
    if (engine.state !== "ready" || !engine.offersEstimate(this.seating)) return;
    const chance = await engine.estimate(this.seating, signal);
    if (chance === null) return;
    this.estimate = position.mover === 0 ? chance : 1 - chance;
    this.#changed();
  }

  /** @param {AbortSignal} signal */
  async #fetchHint(signal) {
    const verdict = await this.engine.analyse(this.seating, THINKING_SECONDS, signal);
    if (!verdict) return;
    this.hint = verdict;
    this.#changed();
  }

  /** @param {AbortSignal} signal */
  async #reply(signal) {
    const move = await computersMove(this.seating, this.engine, this.pause, signal);
    if (move !== null && !signal.aborted) this.#push(move);
  }

  /** @param {number} move */
  #push(move) {
    this.#take({ ...afterMove(this.match, move, this.engine), forfeit: null }, "move");
  }

  /** @param {number} length how many of the line's moves are to be on the board */
  #goAlongLine(length) {
    const line = [...this.position.moves, ...this.undone];
    const position = new Position(this.position.rules, line.slice(0, length));
    this.#take({ ...this.match, position }, "move", line.slice(length));
  }

  /**
   * Put a match on show, and announce the event if there is one.
   * @param {Match} match
   * @param {"begin" | "move"} [event]
   * @param {number[]} [undone]
   */
  #take(match, event, undone = []) {
    if (event !== "move") this.estimate = null;
    this.match = match;
    this.undone = undone;
    this.aim = null;
    this.hint = null;
    this.review = null;
    if (event) this.dispatchEvent(new Event(event));
    this.resume();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
