// The page asks the worker its questions through this class. worker.js is the other end.

import { Connection } from "./connection.js";
import { download, faultOf, filesFor } from "./download.js";
import { MODELS, playsBoard } from "./models.js";

/** @import { Position } from "../game/position.js" */
/** @import { Rules } from "../game/rules.js" */
/** @import { Computer, Match } from "../play/match.js" */
/** @import { Verdict } from "../search/summary.js" */
/** @import { Report } from "../study/reviewer.js" */
/** @import { Fault } from "./download.js" */
/** @import { TASKS } from "./worker.js" */

/**
 * The state is "noNetwork" when only the levels that need no network work, and "dead" when none do.
 * @typedef {"loading" | "ready" | "noNetwork" | "dead"} State
 */

/**
 * The engine gives the computer's moves, estimates, hints and reviews.
 *
 * Every answer is null once its signal has aborted, so a stale one cannot land. It is also null
 * after a failure. A "change" event announces a failure, and also the models' arrival.
 */
export class Engine extends EventTarget {
  /** @type {State} */
  state = "loading";
  /**
   * This says what went wrong, if anything did.
   * @type {Fault | null}
   */
  fault = null;
  /**
   * This settles when the last question has its answer.
   * @type {Promise<unknown>}
   */
  #queue = Promise.resolve();
  /** This is aborted when a retry takes the place of the present attempt. */
  #attempt = new AbortController();
  #connection = new Connection();

  constructor() {
    super();
    /** This settles when the networks are ready or have failed. */
    this.loaded = this.#load();
  }

  /** Load everything again. */
  retry() {
    this.#attempt.abort();
    this.#connection.close();
    this.#attempt = new AbortController();
    this.#connection = new Connection();
    this.loaded = this.#load();
    this.#become("loading");
  }

  /**
   * Return the models that play this board, now or once they have loaded.
   * @param {Rules} rules
   */
  modelsFor(rules) {
    const hasFailed = this.state === "noNetwork" || this.state === "dead";
    return hasFailed ? [] : MODELS.filter((model) => playsBoard(model, rules));
  }

  /**
   * Return the model behind a match's hints, estimates and review. One that plays in the match
   * comes first.
   * @param {Match} match
   */
  adviser({ position, computers }) {
    const models = this.modelsFor(position.rules);
    const playing = models.find(({ id }) => computers.some((each) => each?.model?.id === id));
    return playing ?? models.at(0);
  }

  /**
   * Return whether a network can say who is likely to win.
   * @param {Match} match
   */
  offersEstimate(match) {
    return Boolean(this.adviser(match)?.valueIsResult);
  }

  /**
   * Ask for a computer's move.
   * @param {Position} position
   * @param {Computer} computer
   * @param {AbortSignal} signal
   * @returns {Promise<number | null>}
   */
  move(position, { level, model }, signal) {
    return this.#ask("move", position, model, signal, level);
  }

  /**
   * Ask for the mover's chance to win.
   * @param {Match} match
   * @param {AbortSignal} signal
   * @returns {Promise<number | null>}
   */
  estimate(match, signal) {
    return this.#ask("estimate", match.position, this.adviser(match), signal);
  }

  /**
   * Ask for the verdict of a search of so many seconds.
   * @param {Match} match
   * @param {number} seconds
   * @param {AbortSignal} signal
   * @returns {Promise<Verdict | null>}
   */
  analyse(match, seconds, signal) {
    return this.#ask("analyse", match.position, this.adviser(match), signal, seconds);
  }

  /**
   * Take the game's review a little further, and return what is known so far.
   * @param {Match} match
   * @param {AbortSignal} signal
   * @returns {Promise<Report | null>}
   */
  review(match, signal) {
    return this.#ask("review", match.position, this.adviser(match), signal);
  }

  /** Load the models. The downloads run on this thread, beside those of the worker's scripts. */
  async #load() {
    const { signal } = this.#attempt;
    const connection = this.#connection;
    connection.greet().catch((error) => this.#fail(signal, "dead", error));
    try {
      const files = await filesFor(MODELS, (name) => download(name, signal));
      await connection.call("load", MODELS, files);
      this.#become("ready");
    } catch (error) {
      this.#fail(signal, connection.isClosed ? "dead" : "noNetwork", error);
    }
  }

  /**
   * Put a question to the worker. They go one at a time, so that one which is withdrawn while it
   * waits costs nothing.
   * @param {keyof typeof TASKS} task
   * @param {Position} position
   * @param {{id: string} | null | undefined} model
   * @param {AbortSignal} signal
   * @param {unknown} [option]
   */
  #ask(task, { rules, moves }, model, signal, option) {
    const id = this.state === "ready" && model ? model.id : null;
    const question = { rules, moves: [...moves], model: id };
    const attempt = this.#attempt.signal;
    const connection = this.#connection;
    const answer = this.#queue
      .then(() => (signal.aborted ? null : connection.call(task, question, option)))
      .then(
        (result) => (signal.aborted ? null : result),
        (error) => {
          const mayBeNetworks = id !== null && !connection.isClosed;
          this.#fail(attempt, mayBeNetworks ? "noNetwork" : "dead", error);
          return null;
        },
      );
    this.#queue = answer;
    return answer;
  }

  /**
   * Report a failure, unless a retry has made it stale.
   * @param {AbortSignal} attempt
   * @param {State} state
   * @param {unknown} error
   */
  #fail(attempt, state, error) {
    if (!attempt.aborted && this.state !== "dead") this.#become(state, faultOf(error));
  }

  /**
   * @param {State} state
   * @param {Fault | null} fault
   */
  #become(state, fault = null) {
    this.state = state;
    this.fault = fault;
    this.dispatchEvent(new Event("change"));
  }
}
