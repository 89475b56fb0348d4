// A connection owns one worker, from its start to its end. No call to it waits for ever.

import { LoadError, SCRIPT_SECONDS } from "./download.js";

/** @import { TASKS } from "./worker.js" */

const WORKER = "engine/worker.js";

export class Connection {
  /**
   * Each of these fails one call that waits for its answer.
   * @type {Set<(error: Error) => void>}
   */
  #waiting = new Set();
  /**
   * This says why the worker is gone, once it is.
   * @type {LoadError | null}
   */
  #loss = null;
  /** @type {Worker | undefined} */
  #worker;

  constructor() {
    try {
      this.#worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
      this.#worker.addEventListener("error", () => this.close(new LoadError("script", WORKER)));
    } catch (error) {
      this.close(new LoadError("script", WORKER, String(error)));
    }
  }

  /** Return a promise that settles once the worker's scripts have loaded. */
  greet() {
    const timer = setTimeout(
      () => this.close(new LoadError("stalled", WORKER)),
      1000 * SCRIPT_SECONDS,
    );
    return this.call("greet").finally(() => clearTimeout(timer));
  }

  /**
   * Run one of the worker's tasks, and return its answer.
   * @param {keyof typeof TASKS} task
   * @param {unknown[]} parameters
   * @returns {Promise<any>}
   */
  call(task, ...parameters) {
    if (this.#loss) return Promise.reject(this.#loss);
    const { port1, port2 } = new MessageChannel();
    this.#worker?.postMessage({ task, parameters }, [port2]);
    return new Promise((resolve, reject) => {
      this.#waiting.add(reject);
      port1.onmessage = ({ data: { answer, fault } }) => {
        port1.close();
        this.#waiting.delete(reject);
        if (fault) reject(new LoadError(fault.kind, fault.file, fault.detail));
        else resolve(answer);
      };
    });
  }

  get isClosed() {
    return this.#loss !== null;
  }

  /** Stop the worker, and fail every call that waits for it. */
  close(loss = new LoadError("crashed", WORKER, "it was stopped")) {
    this.#loss ??= loss;
    this.#worker?.terminate();
    for (const reject of this.#waiting) reject(this.#loss);
  }
}
