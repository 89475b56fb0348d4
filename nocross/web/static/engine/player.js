// The site's models, for another page or for Node.js. This is the one module that is documented
// for use from outside, so what it exports stays as it is.

import { replay } from "../game/legality.js";
import { namedPairs, pairOf, pointName } from "../game/notation.js";
import { checkedRules } from "../game/rules.js";
import { isObject } from "../records/record.js";
import { Searcher } from "../search/searcher.js";
import { Refusal, spelled } from "../text/refusal.js";
import { t } from "../text/translate.js";
import { firstChoice } from "./choose-move.js";
import { download, filesOf, inSite } from "./download.js";
import { MODELS, playsBoard } from "./models.js";
import { loadNetwork } from "./networks.js";

/** @import { Position } from "../game/position.js" */
/** @import { Rules } from "../game/rules.js" */
/** @import { Budget, Network } from "../search/searcher.js" */
/** @import { Model } from "./models.js" */

/** @typedef {string | (string | number)[]} Moves point names, or actions, from the start point on */

export const modelNames = MODELS.map(({ name }) => name);

/** Load the model of this name, or else the first. */
export async function loadPlayer(name = modelNames[0]) {
  const model = MODELS.find((each) => each.name === name);
  if (!model) {
    throw new Error(`This site has no model ${spelled(name)}, only ${modelNames.join(", ")}.`);
  }
  const files = filesOf([model]).map(async (file) => [file, await read(file)]);
  const search = new Searches(
    await loadNetwork(model, Object.fromEntries(await Promise.all(files))),
  );
  return {
    name,
    rules: { ...model.rules },

    /**
     * The model's first choice, or a search's if `simulations` or `seconds` limits one.
     * @param {Moves} moves
     * @param {{rules?: Partial<Rules>, simulations?: number, seconds?: number}} options
     */
    async move(moves = [], options = {}) {
      requireObject("The options", options, "{ simulations: 200 }");
      const { rules = {}, ...limits } = options;
      requireObject("The option rules", rules, "{ n: 9 }");
      const position = positionAfter(moves, model, rules);
      const action = await search.move(position, budgetOf(limits));
      return { point: pointName(action, position.rules.n), action };
    },
  };
}

/** One model's searches. They take turns, so that each has its whole budget and all share a memory. */
class Searches {
  #network;
  /** For the rules of the last search. @type {{rules: string, searcher: Searcher} | undefined} */
  #kept;
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();

  /** @param {Network} network */
  constructor(network) {
    this.#network = network;
  }

  /** @param {Position} position @param {Budget | null} budget null for the network's first choice */
  move(position, budget) {
    if (!budget) return firstChoice(position, this.#network);
    const analysis = this.#last.then(() => this.#searcherFor(position).analyse(position, budget));
    this.#last = analysis.catch(() => {}); // only its own caller hears of a failure
    return analysis.then(({ move }) => move);
  }

  /** @param {Position} position */
  #searcherFor(position) {
    const rules = JSON.stringify(position.rules);
    if (this.#kept?.rules !== rules) {
      this.#kept = { rules, searcher: new Searcher(position.rules, this.#network, Math.random) };
    }
    return this.#kept.searcher;
  }
}

/** @param {string} what @param {unknown} value @param {string} example */
function requireObject(what, value, example) {
  if (!isObject(value)) {
    throw new Error(`${what} must be an object such as ${example}, not ${spelled(value)}.`);
  }
}

/** Node.js does not fetch files. @param {string} file @returns {Promise<Uint8Array>} */
async function read(file) {
  const url = new URL(inSite(file));
  if (url.protocol !== "file:") return download(file, new AbortController().signal);
  // @ts-expect-error: the client is checked without Node's types
  return (await import("node:fs/promises")).readFile(url);
}

/** @param {Record<string, number | undefined>} limits */
function budgetOf(limits) {
  const given = Object.entries(limits).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    if (name !== "simulations" && name !== "seconds") {
      throw new Error(`${name} is not an option: they are rules, simulations and seconds.`);
    }
    if (!(Number.isFinite(value) && Number(value) > 0)) {
      throw new Error(`${name} must be a number above 0, not ${spelled(value)}.`);
    }
  }
  const { simulations = Infinity, seconds = Infinity } = limits;
  return given.length > 0 ? { simulations, seconds } : null;
}

/** @param {Moves} moves @param {Model} model @param {Partial<Rules>} changes */
function positionAfter(moves, model, changes) {
  try {
    const rules = checkedRules({ ...model.rules, ...changes });
    if (!playsBoard(model, rules))
      throw new Error(`${model.name} plays only n = ${model.rules.n}.`);
    const path = listOf(moves).map((move) => pairFor(move, rules.n));
    const position = replay(rules, path);
    if (position.winner !== null) throw new Error("The game is over.");
    return position;
  } catch (error) {
    throw error instanceof Refusal ? new Error(t(error.key, error.values)) : error;
  }
}

/** @param {unknown} moves @returns {unknown[]} */
function listOf(moves) {
  if (typeof moves === "string") return moves.match(/[^\s,]+/g) ?? [];
  if (Symbol.iterator in Object(moves)) return [.../** @type {Iterable<unknown>} */ (moves)];
  throw new Error(`The moves must be a text such as "g7 h9", or a list, not ${spelled(moves)}.`);
}

/** @param {unknown} move @param {number} n */
function pairFor(move, n) {
  const isPlain = ["string", "number", "bigint"].includes(typeof move);
  const text = isPlain ? String(move).toLowerCase() : "";
  if (/^\d+$/.test(text)) return pairOf(Number(text), n);
  if (/^[a-z]\d+$/.test(text)) return namedPairs(text)[0];
  throw new Error(`${spelled(move)} is neither a point's name, such as g7, nor an action.`);
}
