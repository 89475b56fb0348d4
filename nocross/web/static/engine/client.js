// The page's end of the worker.

import { Connection } from "./connection.js";
import { download, faultOf, filesOf } from "./download.js";
import { MODELS, playsBoard } from "./models.js";

/** @import { Position } from "../game/position.js" */
/** @import { Rules } from "../game/rules.js" */
/** @import { Computer, Match } from "../play/match.js" */
/** @import { Verdict } from "../search/tree.js" */
/** @import { Report } from "../study/reviewer.js" */
/** @import { Fault } from "./download.js" */
/** @import { TASKS } from "./worker.js" */

/**
 * Every answer is null once its signal has aborted, so a stale one cannot land. It is also null
 * after a failure, which a "change" event announces, as it does the models' arrival.
 */
export class Engine extends EventTarget {
  /** "noNetwork" leaves the levels that need none; "dead" leaves nothing. @type {"loading" | "ready" | "noNetwork" | "dead"} */
  state = "loading";
  /** What went wrong. @type {Fault | null} */
  fault = null;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  /** Aborted when a retry takes the place of this attempt. */
  #attempt = new AbortController();
  #connection = new Connection();

  constructor() {
    super();
    /** Settles when the networks are ready or have failed. */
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

  /** Those that play this board, now or once they have loaded. @param {Rules} rules */
  modelsFor(rules) {
    const hasFailed = this.state === "noNetwork" || this.state === "dead";
    return hasFailed ? [] : MODELS.filter((model) => playsBoard(model, rules));
  }

  /** The model behind a match's hints, estimates and review: one that plays it, if it can. @param {Match} match */
  adviser({ position, computers }) {
    const models = this.modelsFor(position.rules);
    const playing = models.find(({ id }) => computers.some((each) => each?.model?.id === id));
    return playing ?? models.at(0);
  }

  /** Whether a network can say who is likely to win. @param {Match} match */
  offersEstimate(match) {
    return Boolean(this.adviser(match)?.valueIsResult);
  }

  /** @param {Position} position @param {Computer} computer @param {AbortSignal} signal @returns {Promise<number | null>} */
  move(position, { level, model }, signal) {
    return this.#ask("move", position, model, signal, level);
  }

  /** The mover's chance. @param {Match} match @param {AbortSignal} signal @returns {Promise<number | null>} */
  estimate(match, signal) {
    return this.#ask("estimate", match.position, this.adviser(match), signal);
  }

  /** @param {Match} match @param {number} seconds @param {AbortSignal} signal @returns {Promise<Verdict | null>} */
  analyse(match, seconds, signal) {
    return this.#ask("analyse", match.position, this.adviser(match), signal, seconds);
  }

  /** Each call takes the game's review further. @param {Match} match @param {AbortSignal} signal @returns {Promise<Report | null>} */
  review(match, signal) {
    return this.#ask("review", match.position, this.adviser(match), signal);
  }

  /** The downloads run on this thread, beside those of the worker's scripts. */
  async #load() {
    const { signal } = this.#attempt;
    const connection = this.#connection;
    connection.greet().catch((error) => this.#fail(signal, "dead", error));
    try {
      const files = filesOf(MODELS).map(async (name) => [name, await download(name, signal)]);
      await connection.call("load", MODELS, Object.fromEntries(await Promise.all(files)));
      this.#become("ready");
    } catch (error) {
      this.#fail(signal, connection.isClosed ? "dead" : "noNetwork", error);
    }
  }

  /**
   * One question at a time, so that those withdrawn while waiting cost nothing.
   * @param {keyof typeof TASKS} task @param {Position} position
   * @param {{id: string} | null | undefined} model @param {AbortSignal} signal @param {unknown} [option]
   */
  #ask(task, { rules, moves }, model, signal, option) {
    const id = this.state === "ready" && model ? model.id : null;
    const question = { rules, moves: [...moves], model: id };
    const [attempt, connection] = [this.#attempt.signal, this.#connection];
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

  /** @param {AbortSignal} attempt @param {Engine["state"]} state @param {unknown} error */
  #fail(attempt, state, error) {
    if (!attempt.aborted && this.state !== "dead") this.#become(state, faultOf(error));
  }

  /** @param {Engine["state"]} state @param {Fault | null} fault */
  #become(state, fault = null) {
    this.state = state;
    this.fault = fault;
    this.dispatchEvent(new Event("change"));
  }
}
