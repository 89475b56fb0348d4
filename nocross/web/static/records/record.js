// Writes and reads a game record's JSON form, which is the same as nocross/game/record.py's.

import { pairOf } from "../game/notation.js";
import { checkedRules, DEFAULT_RULES } from "../game/rules.js";
import { Refusal, spelled } from "../text/refusal.js";

/** @import { Pair } from "../game/notation.js" */
/** @import { Position } from "../game/position.js" */
/** @import { Rules } from "../game/rules.js" */

/**
 * @typedef {object} GameRecord
 * @property {Position} position the rules and the moves
 * @property {string[] | null} players the two names, if they are known
 * @property {string | null} [forfeit] why the player to move lost a game that was not played out
 */

/**
 * This release of nocross built the site. What the page stores names it, but no reader needs it.
 * @type {string}
 */
// @ts-expect-error: the build declares it on the first line
export const NOCROSS_VERSION = BUILT_BY;

const FORMAT = "nocross-game";
const VERSION = 1;
const RULE_KEY = /^(?:n|m|alpha|e_?max|rules?)$/i;
const BOARD_KEY = /^(?:(?:board|grid)?[ _]?size|board|grid|width)$/i;

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export const isObject = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/**
 * @param {unknown} value
 * @param {(item: unknown) => boolean} test
 */
const isPairOf = (value, test) => Array.isArray(value) && value.length === 2 && value.every(test);

/**
 * @param {unknown} version
 * @param {number} newest
 */
export function requireKnownVersion(version, newest) {
  if (!Number.isInteger(version) || Number(version) < 1) {
    throw new Refusal("badVersion", { value: spelled(version) });
  }
  if (Number(version) > newest) throw new Refusal("newerVersion", { version: Number(version) });
}

/** @param {GameRecord} record */
export function recordToJson({ position, players, forfeit }) {
  const { rules, moves, winner } = position;
  return {
    format: FORMAT,
    version: VERSION,
    nocross: NOCROSS_VERSION,
    rules,
    path: moves.map((move) => pairOf(move, rules.n)),
    ...(players && { players }),
    ...(winner !== null && { result: { winner } }),
    ...(forfeit && { forfeit }),
  };
}

/**
 * Return a record's rules, path, players and forfeit. Whether its moves are legal is not checked.
 * @param {unknown} data
 * @param {Rules} [usual] for a record with no rules
 * @throws {Refusal} if it is no record
 */
export function checkedRecord(data, usual = DEFAULT_RULES) {
  if (!isObject(data)) throw new Refusal("notARecord");
  const { format = FORMAT, version = VERSION, rules = usual, players = null, forfeit } = data;
  if (format !== FORMAT || !Array.isArray(data.path)) throw new Refusal("notARecord");
  requireKnownVersion(unquoted(version), VERSION);
  const name = isObject(rules) ? misplaced(data) : "rules";
  if (name) throw new Refusal("misplacedRule", { name });
  const path = data.path.map((pair) => (Array.isArray(pair) ? pair.map(unquoted) : pair));
  const number = path.findIndex((pair) => !isPairOf(pair, Number.isInteger));
  if (number >= 0) throw new Refusal("badPair", { number, value: spelled(path[number]) });
  if (players !== null && !isPairOf(players, (player) => typeof player === "string")) {
    throw new Refusal("badPlayers");
  }
  const given = Object.entries(Object(rules)).map(([name, value]) => [name, unquoted(value)]);
  return {
    rules: checkedRules(Object.fromEntries(given)),
    path: /** @type {Pair[]} */ (path),
    players: /** @type {string[] | null} */ (players),
    forfeit: typeof forfeit === "string" ? forfeit : null,
  };
}

/**
 * Read a number that was put in quotation marks, such as "12".
 * @param {unknown} value
 */
const unquoted = (value) =>
  typeof value === "string" && /^-?\d{1,9}(\.\d+)?$/.test(value) ? Number(value) : value;

/**
 * Return a key that would be ignored although it seems to give a rule, if there is one.
 * @param {Record<string, unknown>} data
 */
function misplaced(data) {
  const keys = Object.keys(data).filter((key) => key !== "rules");
  if ("rules" in data) return keys.find((key) => RULE_KEY.test(key));
  const inner = Object.values(data).filter(isObject).flatMap(Object.keys);
  return [...keys, ...inner].find((key) => RULE_KEY.test(key) || BOARD_KEY.test(key));
}
