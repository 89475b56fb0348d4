// Inference and search, off the page's thread. client.js is the other end.

import { Position } from "../game/position.js";
import { byPlayouts, randomItem } from "../search/playout.js";
import { search } from "../search/tree.js";
import { chooseMove } from "./levels.js";
import { Network } from "./network.js";

/** @import { Rules } from "../game/rules.js" */
/** @import { Evaluator } from "../search/tree.js" */
/** @import { Level } from "./levels.js" */
/** @import { Model } from "./network.js" */

/** @typedef {{rules: Rules, moves: number[], useNetwork: boolean}} Question */

const WARM_UP_SECONDS = 0.05;

/** @type {Network} */
let network;

/** @param {Question} question @returns {[Position, Evaluator]} */
function unpack({ rules, moves, useNetwork }) {
  return [new Position(rules, moves), useNetwork ? network.evaluate : byPlayouts];
}

export const TASKS = {
  /** @param {Model} model */
  async load(model) {
    network = await Network.load(model);
    // A model that loads but cannot run fails here, and the first move is not the slowest.
    const position = new Position(model.rules);
    position.push(randomItem(position.legalMoves()));
    await search(position, network.evaluate, { simulations: Infinity, seconds: WARM_UP_SECONDS });
    return true;
  },

  /** @param {Question} question @param {Level} level */
  move(question, level) {
    const [position, evaluator] = unpack(question);
    return chooseMove(level, position, evaluator);
  },

  /** The mover's chance. @param {Question} question */
  async estimate(question) {
    const [position, evaluator] = unpack(question);
    return (await evaluator([position]))[0].chance;
  },

  /** @param {Question} question @param {number} seconds */
  analyse(question, seconds) {
    return search(...unpack(question), { simulations: Infinity, seconds });
  },
};

self.addEventListener("message", async ({ data: { task, parameters }, ports: [reply] }) => {
  try {
    const run = TASKS[/** @type {keyof typeof TASKS} */ (task)];
    reply.postMessage({ answer: await Reflect.apply(run, null, parameters) });
  } catch (error) {
    reply.postMessage({ error: error instanceof Error ? error.message : String(error) });
  }
});
