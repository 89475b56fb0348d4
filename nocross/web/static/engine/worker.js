// The worker runs networks, searches and reviews off the page's thread. client.js is the other end.

import { Position } from "../game/position.js";
import { Searcher } from "../search/searcher.js";
import { usualReviewer } from "../study/reviewer.js";
import { chooseMove } from "./choose-move.js";
import { faultOf } from "./download.js";
import { loadNetwork } from "./networks.js";

/** @import { Rules } from "../game/rules.js" */
/** @import { Network } from "../search/searcher.js" */
/** @import { Reviewer } from "../study/reviewer.js" */
/** @import { Level } from "./levels.js" */
/** @import { Model } from "./models.js" */

/**
 * @typedef {object} Question
 * @property {Rules} rules
 * @property {number[]} moves the game so far
 * @property {string | null} model the id of the model to use, or null for none
 */

const WARM_UP_SECONDS = 0.05;
const REVIEW_STEP_SECONDS = 0.1; // the least, between reports and chances for other questions

/**
 * These are the networks that have loaded, by their models' ids.
 * @type {Map<string | null, Network>}
 */
const networks = new Map();
/**
 * Each network has a searcher for the latest rules, and the key null has the one without a network.
 * @type {Map<string | null, {key: string, searcher: Searcher}>}
 */
const searchers = new Map();
/**
 * This is the review of the latest game, as far as it has got.
 * @type {{key: string, reviewer: Reviewer, steps: AsyncGenerator} | undefined}
 */
let review;

/**
 * @param {Rules} rules
 * @param {string | null} model
 */
function searcherFor(rules, model) {
  const key = JSON.stringify(rules);
  let kept = searchers.get(model);
  if (kept?.key !== key) {
    kept = { key, searcher: new Searcher(rules, networks.get(model) ?? null, Math.random) };
    searchers.set(model, kept);
  }
  return kept.searcher;
}

export const TASKS = {
  /** Answer as soon as the worker's scripts have loaded. */
  greet: () => true,

  /**
   * @param {Model[]} models
   * @param {Record<string, Uint8Array>} files
   */
  async load(models, files) {
    for (const model of models) {
      networks.set(model.id, await loadNetwork(model, files));
      // A model that loads but cannot run fails here, and the first move is not the slowest.
      await TASKS.analyse({ rules: model.rules, moves: [], model: model.id }, WARM_UP_SECONDS);
    }
    return true;
  },

  /**
   * @param {Question} question
   * @param {Level} level
   */
  move({ rules, moves, model }, level) {
    return chooseMove(level, new Position(rules, moves), searcherFor(rules, model));
  },

  /**
   * Return the mover's chance, by the network and the short tactics alone.
   * @param {Question} question
   */
  async estimate(question) {
    const { chance } = await TASKS.analyse(question, 0);
    return chance;
  },

  /**
   * @param {Question} question
   * @param {number} seconds
   */
  analyse({ rules, moves, model }, seconds) {
    const budget = { simulations: Infinity, seconds };
    return searcherFor(rules, model).analyse(new Position(rules, moves), budget);
  },

  /**
   * Take the game's review a little further.
   * @param {Question} question
   */
  async review(question) {
    const { rules, moves, model } = question;
    const key = JSON.stringify(question);
    if (review?.key !== key) {
      const reviewer = usualReviewer(new Position(rules, moves), networks.get(model) ?? null);
      review = { key, reviewer, steps: reviewer.steps() };
    }
    const deadline = performance.now() + 1000 * REVIEW_STEP_SECONDS;
    do {
      const { done } = await review.steps.next();
      if (done) break;
    } while (performance.now() < deadline);
    return review.reviewer.report();
  },
};

self.addEventListener("message", async ({ data: { task, parameters }, ports: [reply] }) => {
  try {
    const run = TASKS[/** @type {keyof typeof TASKS} */ (task)];
    const answer = await Reflect.apply(run, null, parameters);
    reply.postMessage({ answer });
  } catch (error) {
    reply.postMessage({ fault: faultOf(error) });
  }
});
