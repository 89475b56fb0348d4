// The page's end of the worker.

/** @import { Position } from "../game/position.js" */
/** @import { Rules } from "../game/rules.js" */
/** @import { Verdict } from "../search/tree.js" */
/** @import { Level } from "./levels.js" */
/** @import { Model } from "./network.js" */
/** @import { TASKS } from "./worker.js" */

/**
 * Every answer is null once its signal has aborted, so a stale one cannot land. It is also null
 * after a failure, which a "change" event announces, as it does the network's arrival.
 */
export class Engine extends EventTarget {
  /** "noNetwork" leaves the levels that need none; "dead" leaves nothing. @type {"loading" | "ready" | "noNetwork" | "dead"} */
  state = "loading";
  /** What went wrong. */
  failure = "";
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });

  /** @param {Model | null} model */
  constructor(model) {
    super();
    this.model = model;
    this.#worker.addEventListener("error", () => this.#become("dead", "worker.js"));
    const loading = model ? this.#call("load", [model]) : Promise.reject(new Error("model.json"));
    /** Settles when the network is ready or has failed. */
    this.loaded = loading.then(
      () => this.#become("ready"),
      (error) => this.#become("noNetwork", error.message),
    );
  }

  /** Whether the network plays this board, now or once it has loaded. @param {Rules} rules */
  offersNetwork(rules) {
    return (this.state === "ready" || this.state === "loading") && this.model?.rules.n === rules.n;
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

  /**
   * One question at a time, so that those withdrawn while waiting cost nothing.
   * @param {keyof typeof TASKS} task @param {Position} position @param {AbortSignal} signal @param {unknown} [option]
   */
  #ask(task, { rules, moves }, signal, option) {
    const question = { rules, moves: [...moves], useNetwork: this.hasNetwork(rules) };
    const answer = this.#queue
      .then(() => (signal.aborted ? null : this.#call(task, [question, option])))
      .then(
        (result) => (signal.aborted ? null : result),
        (error) => {
          this.#become(question.useNetwork ? "noNetwork" : "dead", error.message);
          return null;
        },
      );
    this.#queue = answer;
    return answer;
  }

  /** @param {keyof typeof TASKS} task @param {unknown[]} parameters @returns {Promise<any>} */
  #call(task, parameters) {
    const { port1, port2 } = new MessageChannel();
    this.#worker.postMessage({ task, parameters }, [port2]);
    return new Promise((resolve, reject) => {
      port1.onmessage = ({ data }) => {
        port1.close();
        if ("error" in data) reject(new Error(data.error));
        else resolve(data.answer);
      };
    });
  }

  /** @param {Engine["state"]} state */
  #become(state, failure = "") {
    if (this.state === "dead") return;
    this.state = state;
    this.failure = failure;
    this.dispatchEvent(new Event("change"));
  }
}
