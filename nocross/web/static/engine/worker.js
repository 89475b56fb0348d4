// Inference, search and review, off the page's thread. client.js is the other end.

import { Position } from "../game/position.js";
import { Searcher } from "../search/searcher.js";
import { usualReviewer } from "../study/reviewer.js";
import { hasVectorInstructions } from "../wasm/assembler.js";
import { chooseMove } from "./choose-move.js";
import { CompactNetwork } from "./compact-network.js";
import { faultOf, LoadError } from "./download.js";
import { LEVELS } from "./levels.js";
import { FILES } from "./model.js";
import { OnnxNetwork } from "./onnx-network.js";

/** @import { Rules } from "../game/rules.js" */
/** @import { Network } from "../search/searcher.js" */
/** @import { Reviewer } from "../study/reviewer.js" */
/** @import { Level } from "./levels.js" */
/** @import { Model } from "./model.js" */

/** @typedef {{rules: Rules, moves: number[], useNetwork: boolean}} Question */

const WARM_UP_SECONDS = 0.05;
const REVIEW_STEP_SECONDS = 0.1; // the least, between reports and chances for other questions

/** @type {Network | null} */
let network = null;
/** For the latest rules, with the network and without. @type {Map<boolean, {key: string, searcher: Searcher}>} */
const searchers = new Map();
/** The latest game's. @type {{key: string, reviewer: Reviewer, steps: AsyncGenerator} | undefined} */
let review;

/** @param {Rules} rules @param {boolean} useNetwork */
function searcherFor(rules, useNetwork) {
  const key = JSON.stringify(rules);
  let kept = searchers.get(useNetwork);
  if (kept?.key !== key) {
    kept = { key, searcher: new Searcher(rules, useNetwork ? network : null, Math.random) };
    searchers.set(useNetwork, kept);
  }
  return kept.searcher;
}

export const TASKS = {
  /** Answers as soon as the worker's scripts have loaded. */
  greet: () => true,

  /** @param {Model} model @param {Record<string, Uint8Array>} files */
  async load(model, files) {
    if (!hasVectorInstructions()) throw new LoadError("unsupported", "", "WebAssembly SIMD");
    network = model.layers
      ? new CompactNetwork(model.layers, model.valueIsResult, files[FILES.weights])
      : await OnnxNetwork.load(model, files);
    // A model that loads but cannot run fails here, and the first move is not the slowest.
    await TASKS.analyse({ rules: model.rules, moves: [], useNetwork: true }, WARM_UP_SECONDS);
    return true;
  },

  /** @param {Question} question @param {Level} level */
  move({ rules, moves, useNetwork }, level) {
    const searcher = searcherFor(rules, useNetwork && LEVELS[level].needsNetwork);
    return chooseMove(level, new Position(rules, moves), searcher);
  },

  /** The mover's chance, by the network and the short tactics alone. @param {Question} question */
  async estimate(question) {
    return (await TASKS.analyse(question, 0)).chance;
  },

  /** @param {Question} question @param {number} seconds */
  analyse({ rules, moves, useNetwork }, seconds) {
    const budget = { simulations: Infinity, seconds };
    return searcherFor(rules, useNetwork).analyse(new Position(rules, moves), budget);
  },

  /** Take the game's review a little further. @param {Question} question */
  async review(question) {
    const { rules, moves, useNetwork } = question;
    const key = JSON.stringify(question);
    if (review?.key !== key) {
      const reviewer = usualReviewer(new Position(rules, moves), useNetwork ? network : null);
      review = { key, reviewer, steps: reviewer.steps() };
    }
    const deadline = performance.now() + 1000 * REVIEW_STEP_SECONDS;
    while (!(await review.steps.next()).done && performance.now() < deadline);
    return review.reviewer.report();
  },
};

self.addEventListener("message", async ({ data: { task, parameters }, ports: [reply] }) => {
  try {
    const run = TASKS[/** @type {keyof typeof TASKS} */ (task)];
    reply.postMessage({ answer: await Reflect.apply(run, null, parameters) });
  } catch (error) {
    reply.postMessage({ fault: faultOf(error) });
  }
});
