// This lets another page, or Node.js, play with the site's models. It is the one module that is
// documented for use from outside, so what it exports stays as it is.

import { replay } from "../game/legality.js";
import { namedPairs, pairOf, pointName } from "../game/notation.js";
import { checkedRules } from "../game/rules.js";
import { isObject } from "../records/record.js";
import { Searcher } from "../search/searcher.js";
import { Refusal, spelled } from "../text/refusal.js";
import { t } from "../text/translate.js";
import { firstChoice } from "./choose-move.js";
import { download, filesFor, inSite } from "./download.js";
import { MODELS, playsBoard } from "./models.js";
import { loadNetwork } from "./networks.js";

/** @import { Position } from "../game/position.js" */
/** @import { Rules } from "../game/rules.js" */
/** @import { Limit, Network } from "../search/searcher.js" */
/** @import { Model } from "./models.js" */

/**
 * The moves of a game run from the start point on. Each is a point's name or an action, as in `"g7
 * h9"`, `["g7", "h9"]` or `[90, 119]`.
 * @typedef {string | (string | number)[]} Moves
 */

/**
 * With both limits, a search stops at whichever comes first. With neither, there is no search.
 * @typedef {object} MoveOptions
 * @property {Partial<Rules>} [rules] changes to the model's own rules, such as `{ n: 9 }`
 * @property {number} [simulations] the most simulations to search for, above 0
 * @property {number} [seconds] the most seconds to search for, above 0
 */

/**
 * @typedef {object} ChosenMove
 * @property {string} point the point's name, such as "g7"
 * @property {number} action the same point as a number, which is `y * n + x`
 */

/**
 * @typedef {object} Player
 * @property {string} name the model's name
 * @property {Rules} rules those that the model was trained under
 * @property {(moves?: Moves, options?: MoveOptions) => Promise<ChosenMove>} move chooses the next
 *   move
 */

/** These are the names of the site's models, in the order in which the site was given them. */
export const modelNames = MODELS.map(({ name }) => name);

/**
 * Load one of the site's models.
 * @param {string} [name] one of `modelNames`, or else the first of them
 * @returns {Promise<Player>} a player, which can be asked about any number of games
 * @throws {Error} if the site has no such model, one of its files is missing or damaged, or the
 *   browser lacks WebAssembly with vector instructions
 * @example
 * const player = await loadPlayer();
 * const { point, action } = await player.move("g7 h9 j8", { simulations: 200 });
 */
export async function loadPlayer(name = modelNames[0]) {
  const model = MODELS.find((each) => each.name === name);
  if (!model) {
    throw new Error(`This site has no model ${spelled(name)}, only ${modelNames.join(", ")}.`);
  }
  const files = await filesFor([model], read);
  const searches = new Searches(await loadNetwork(model, files));
  return {
    name,
    rules: { ...model.rules },

    /**
     * Choose the next move. It is the model's first choice, unless an option asks for a search.
     *
     * A search runs on the caller's thread. Calls may overlap, and their searches then take turns.
     * @param {Moves} [moves] the game so far, which is empty for the choice of a start point
     * @param {MoveOptions} [options]
     * @returns {Promise<ChosenMove>}
     * @throws {Error} if a move is unreadable or illegal, the game is over, an option is unknown or
     *   out of range, or the model cannot play on that board
     */
    async move(moves = [], options = {}) {
      requireObject("The options", options, "{ simulations: 200 }");
      const { rules = {}, ...limits } = options;
      requireObject("The option rules", rules, "{ n: 9 }");
      const position = positionAfter(moves, model, rules);
      const action = await searches.move(position, budgetOf(limits));
      return { point: pointName(action, position.rules.n), action };
    },
  };
}

/**
 * One model's searches take turns here, so that each has its whole budget and all share a memory.
 */
class Searches {
  #network;
  /**
   * The searcher is kept for as long as the rules stay the same.
   * @type {{rules: string, searcher: Searcher} | undefined}
   */
  #kept;
  /**
   * This settles when the last search has ended.
   * @type {Promise<unknown>}
   */
  #last = Promise.resolve();

  /** @param {Network} network */
  constructor(network) {
    this.#network = network;
  }

  /**
   * @param {Position} position
   * @param {Limit | null} budget null for the network's first choice
   */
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

/**
 * @param {string} what
 * @param {unknown} value
 * @param {string} example
 */
function requireObject(what, value, example) {
  if (!isObject(value)) {
    throw new Error(`${what} must be an object such as ${example}, not ${spelled(value)}.`);
  }
}

/**
 * Return the content of one of the site's files. Node.js cannot fetch a file from the disk.
 * @param {string} file
 * @returns {Promise<Uint8Array>}
 */
async function read(file) {
  const url = new URL(inSite(file));
  if (url.protocol !== "file:") return download(file, new AbortController().signal);
  // @ts-expect-error: the client is checked without Node's types
  const { readFile } = await import("node:fs/promises");
  return readFile(url);
}

/**
 * Return the budget that these limits give, or null if there are none.
 * @param {Record<string, number | undefined>} limits
 */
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

/**
 * Return the position after the moves. A refusal becomes a plain error with its whole message.
 * @param {Moves} moves
 * @param {Model} model
 * @param {Partial<Rules>} changes
 */
function positionAfter(moves, model, changes) {
  try {
    const rules = checkedRules({ ...model.rules, ...changes });
    if (!playsBoard(model, rules)) {
      throw new Error(`${model.name} plays only n = ${model.rules.n}.`);
    }
    const path = listOf(moves).map((move) => pairFor(move, rules.n));
    const position = replay(rules, path);
    if (position.winner !== null) throw new Error("The game is over.");
    return position;
  } catch (error) {
    throw error instanceof Refusal ? new Error(t(error.key, error.values)) : error;
  }
}

/**
 * @param {unknown} moves
 * @returns {unknown[]}
 */
function listOf(moves) {
  if (typeof moves === "string") return moves.match(/[^\s,]+/g) ?? [];
  if (Symbol.iterator in Object(moves)) return [.../** @type {Iterable<unknown>} */ (moves)];
  throw new Error(`The moves must be a text such as "g7 h9", or a list, not ${spelled(moves)}.`);
}

/**
 * Return the coordinates of a move that is given as a name or as an action.
 * @param {unknown} move
 * @param {number} n
 */
function pairFor(move, n) {
  const isPlain = ["string", "number", "bigint"].includes(typeof move);
  const text = isPlain ? String(move).toLowerCase() : "";
  if (/^\d+$/.test(text)) return pairOf(Number(text), n);
  if (/^[a-z]\d+$/.test(text)) return namedPairs(text)[0];
  throw new Error(`${spelled(move)} is neither a point's name, such as g7, nor an action.`);
}
