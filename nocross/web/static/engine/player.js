// The site's models, for another page or for Node.js. This is the one module that is documented
// for use from outside, so what it exports stays as it is.

import { replay } from "../game/legality.js";
import { namedPairs, pairOf, pointName } from "../game/notation.js";
import { checkedRules } from "../game/rules.js";
import { Searcher } from "../search/searcher.js";
import { Refusal } from "../text/refusal.js";
import { t } from "../text/translate.js";
import { firstChoice } from "./choose-move.js";
import { download, filesOf, inSite } from "./download.js";
import { MODELS, playsBoard } from "./models.js";
import { loadNetwork } from "./networks.js";

/** @import { Rules } from "../game/rules.js" */
/** @import { Model } from "./models.js" */

/** @typedef {string | (string | number)[]} Moves point names, or actions, from the start point on */

export const modelNames = MODELS.map(({ name }) => name);

/** Load the model of this name, or else the first. */
export async function loadPlayer(name = modelNames[0]) {
  const model = MODELS.find((each) => each.name === name);
  if (!model) throw new Error(`This site has no model ${name}, only ${modelNames.join(", ")}.`);
  const files = filesOf([model]).map(async (file) => [file, await read(file)]);
  const network = await loadNetwork(model, Object.fromEntries(await Promise.all(files)));
  return {
    name,
    rules: { ...model.rules },

    /**
     * The model's first choice, or a search's if `simulations` or `seconds` limits one.
     * @param {Moves} moves
     * @param {{rules?: Partial<Rules>, simulations?: number, seconds?: number}} options
     */
    async move(moves = [], { rules = {}, ...limits } = {}) {
      const position = positionAfter(moves, model, rules);
      const budget = budgetOf(limits);
      const searcher = budget && new Searcher(position.rules, network, Math.random);
      const action = searcher
        ? (await searcher.analyse(position, budget)).move
        : await firstChoice(position, network);
      return { point: pointName(action, position.rules.n), action };
    },
  };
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
      throw new Error(`${name} must be a number above 0, not ${value}.`);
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
    const listed = typeof moves === "string" ? (moves.match(/[^\s,]+/g) ?? []) : moves;
    const path = listed.map((move) => pairFor(move, rules.n));
    const position = replay(rules, path);
    if (position.winner !== null) throw new Error("The game is over.");
    return position;
  } catch (error) {
    throw error instanceof Refusal ? new Error(t(error.key, error.values)) : error;
  }
}

/** @param {string | number} move @param {number} n */
function pairFor(move, n) {
  const text = String(move).toLowerCase();
  if (/^\d+$/.test(text)) return pairOf(Number(text), n);
  if (/^[a-z]\d+$/.test(text)) return namedPairs(text)[0];
  throw new Error(`${move} is neither a point's name, such as g7, nor an action.`);
}
