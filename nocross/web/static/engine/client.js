// The page's end of the worker.

import { Connection } from "./connection.js";
import { faultOf } from "./download.js";
import { downloadDescription, downloadFiles } from "./model.js";

/** @import { Position } from "../game/position.js" */
/** @import { Rules } from "../game/rules.js" */
/** @import { Verdict } from "../search/tree.js" */
/** @import { Report } from "../study/reviewer.js" */
/** @import { Fault } from "./download.js" */
/** @import { Level } from "./levels.js" */
/** @import { Model } from "./model.js" */
/** @import { TASKS } from "./worker.js" */

/**
 * Every answer is null once its signal has aborted, so a stale one cannot land. It is also null
 * after a failure, which a "change" event announces, as it does the model's arrival.
 */
export class Engine extends EventTarget {
  /** "noNetwork" leaves the levels that need none; "dead" leaves nothing. @type {"loading" | "ready" | "noNetwork" | "dead"} */
  state = "loading";
  /** What went wrong. @type {Fault | null} */
  fault = null;
  /** @type {Model | null} */
  model = null;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  /** Aborted when a retry takes the place of this attempt. */
  #attempt = new AbortController();
  #connection = new Connection();

  constructor() {
    super();
    const { described, loaded } = this.#load();
    /** The model's description, or null if it cannot be had. */
    this.described = described;
    /** Settles when the network is ready or has failed. */
    this.loaded = loaded;
  }

  /** Load everything again. */
  retry() {
    this.#attempt.abort();
    this.#connection.close();
    this.#attempt = new AbortController();
    this.#connection = new Connection();
    Object.assign(this, this.#load());
    this.#become("loading");
  }

  /** Whether the network plays this board, now or once it has loaded. @param {Rules} rules */
  offersNetwork(rules) {
    const { model, state } = this;
    const playsBoard = model === null || model.playsAnyBoard || model.rules.n === rules.n;
    return (state === "ready" || state === "loading") && playsBoard;
  }

  /** @param {Rules} rules */
  hasNetwork(rules) {
    return this.state === "ready" && this.offersNetwork(rules);
  }

  /** Whether the network can say who is likely to win. @param {Rules} rules */
  offersEstimate(rules) {
    return this.offersNetwork(rules) && Boolean(this.model?.valueIsResult);
  }

  /** @param {Position} position @param {Level} level @param {AbortSignal} signal @returns {Promise<number | null>} */
  move(position, level, signal) {
    return this.#ask("move", position, signal, level);
  }

  /** The mover's chance. @param {Position} position @param {AbortSignal} signal @returns {Promise<number | null>} */
  estimate(position, signal) {
    return this.#ask("estimate", position, signal);
  }

  /** @param {Position} position @param {number} seconds @param {AbortSignal} signal @returns {Promise<Verdict | null>} */
  analyse(position, seconds, signal) {
    return this.#ask("analyse", position, signal, seconds);
  }

  /** Each call takes the game's review further. @param {Position} game @param {AbortSignal} signal @returns {Promise<Report | null>} */
  review(game, signal) {
    return this.#ask("review", game, signal);
  }

  /** The downloads run on this thread, beside those of the worker's scripts. */
  #load() {
    const { signal } = this.#attempt;
    const connection = this.#connection;
    const greeting = connection.greet();
    greeting.catch((error) => this.#fail(signal, "dead", error));
    const description = downloadDescription(signal).then((model) => {
      this.model = model;
      this.dispatchEvent(new Event("change"));
      return model;
    });
    const loaded = description
      .then(async (model) => {
        const files = await downloadFiles(model, signal);
        await connection.call("load", model, files);
        this.#become("ready");
      })
      .catch((error) => this.#fail(signal, connection.isClosed ? "dead" : "noNetwork", error));
    return { described: description.catch(() => null), loaded };
  }

  /**
   * One question at a time, so that those withdrawn while waiting cost nothing.
   * @param {keyof typeof TASKS} task @param {Position} position @param {AbortSignal} signal @param {unknown} [option]
   */
  #ask(task, { rules, moves }, signal, option) {
    const question = { rules, moves: [...moves], useNetwork: this.hasNetwork(rules) };
    const [attempt, connection] = [this.#attempt.signal, this.#connection];
    const answer = this.#queue
      .then(() => (signal.aborted ? null : connection.call(task, question, option)))
      .then(
        (result) => (signal.aborted ? null : result),
        (error) => {
          const mayBeNetworks = question.useNetwork && !connection.isClosed;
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
