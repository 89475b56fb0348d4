// A link holds a game in its address, as `#moves=g7h9j8&v=1`, after any rules that are not the
// defaults. The version comes last, so that a link that was cut short is refused and not misread.

import { replay } from "../game/legality.js";
import { namedPairs, pointName } from "../game/notation.js";
import { checkedRules, DEFAULT_RULES } from "../game/rules.js";
import { excerpt, Refusal } from "../text/refusal.js";
import { requireKnownVersion } from "./record.js";

/** @import { Position } from "../game/position.js" */

const VERSION = 1;
// The sentence that a link stood in may come with it: a full stop, a bracket, or Chinese text.
const AFTER_VERSION = /(&v=\d+)(?!\.\d)[^\w&][^&]*$/;

/** @param {Position} position */
export function linkFragment({ rules, moves }) {
  const fields = new URLSearchParams();
  for (const [name, value] of Object.entries(rules)) {
    if (value !== Reflect.get(DEFAULT_RULES, name)) fields.set(name, String(value));
  }
  fields.set("moves", moves.map((move) => pointName(move, rules.n)).join(""));
  fields.set("v", String(VERSION));
  return `#${fields}`;
}

/**
 * Return the number that a text spells, or else the text.
 * @param {string} text
 */
const numberIfAny = (text) => (/^\d+(\.\d+)?(e[-+]?\d+)?$/.test(text) ? Number(text) : text);

/**
 * @param {string} fragment with its `#`
 * @throws {Refusal} if it is no whole link to a legal game
 */
export function positionFromLink(fragment) {
  const fields = new URLSearchParams(fragment.slice(1).replace(AFTER_VERSION, "$1"));
  const { v: version, moves, ...rules } = Object.fromEntries(fields);
  if (!version) throw new Refusal("incompleteLink");
  requireKnownVersion(numberIfAny(version), VERSION);
  if (moves === undefined) throw new Refusal("incompleteLink");
  const stray = moves.toLowerCase().replace(/^([a-z]\d{1,2})*/, "");
  if (stray) throw new Refusal("strayInLink", { text: excerpt(stray) });
  const given = Object.entries(rules).map(([name, text]) => [name, numberIfAny(text)]);
  return replay(checkedRules(Object.fromEntries(given)), namedPairs(moves.toLowerCase()));
}
