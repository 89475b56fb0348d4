// A game record's JSON form, the same as nocross/game/record.py's.

import { replay } from "../game/legality.js";
import { pairOf } from "../game/notation.js";
import { checkedRules, DEFAULT_RULES } from "../game/rules.js";
import { Refusal, spelled } from "../text/refusal.js";

/** @import { Pair } from "../game/notation.js" */
/** @import { Position } from "../game/position.js" */

/** @typedef {{position: Position, players: string[] | null}} GameRecord */

const FORMAT = "nocross-game";
const VERSION = 1;
const MISPLACED = [...Object.keys(DEFAULT_RULES), "Rules", "rule"];

/** @param {unknown} value @returns {value is Record<string, unknown>} */
export const isObject = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** @param {unknown} value @param {(item: unknown) => boolean} test */
const isPairOf = (value, test) => Array.isArray(value) && value.length === 2 && value.every(test);

/** @param {unknown} version @param {number} newest */
export function requireKnownVersion(version, newest) {
  if (!Number.isInteger(version) || Number(version) < 1) {
    throw new Refusal("badVersion", { value: spelled(version) });
  }
  if (Number(version) > newest) throw new Refusal("newerVersion", { version: Number(version) });
}

/** @param {GameRecord} record */
export function recordToJson({ position, players }) {
  const { rules, moves, winner } = position;
  return {
    format: FORMAT,
    version: VERSION,
    rules,
    path: moves.map((move) => pairOf(move, rules.n)),
    ...(players && { players }),
    ...(winner !== null && { result: { winner } }),
  };
}

/** The result is taken from the moves, not from the record. @param {unknown} data @returns {GameRecord} */
export function recordFromJson(data) {
  const { rules, path, players } = checkedRecord(data);
  return { position: replay(rules, path), players };
}

/** Whether its moves are legal is not checked. @param {unknown} data */
export function checkedRecord(data) {
  if (!isObject(data)) throw new Refusal("notARecord");
  const { format = FORMAT, version = VERSION, rules = {}, path, players = null } = data;
  if (format !== FORMAT || !Array.isArray(path)) throw new Refusal("notARecord");
  requireKnownVersion(version, VERSION);
  const name = isObject(rules) ? MISPLACED.find((key) => key in data) : "rules";
  if (name) throw new Refusal("misplacedRule", { name });
  const number = path.findIndex((pair) => !isPairOf(pair, Number.isInteger));
  if (number >= 0) throw new Refusal("badPair", { number, value: spelled(path[number]) });
  if (players !== null && !isPairOf(players, (player) => typeof player === "string")) {
    throw new Refusal("badPlayers");
  }
  return {
    rules: checkedRules(Object(rules)),
    path: /** @type {Pair[]} */ (path),
    players: /** @type {string[] | null} */ (players),
  };
}
