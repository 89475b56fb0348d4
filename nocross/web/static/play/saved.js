// What the page keeps between visits. Every version that was ever written must stay readable.

import { LEVEL_NAMES } from "../engine/levels.js";
import { isObject, recordFromJson, recordToJson, requireKnownVersion } from "../records/record.js";
import { Refusal } from "../text/refusal.js";

/** @import { Match } from "./match.js" */

const VERSION = 1;

/** Each preference's values, the default first. */
export const PREFERENCES = /** @type {const} */ ({
  language: ["auto", "en", "zh"],
  theme: ["auto", "light", "dark"],
  estimate: ["show", "hide"],
});

/** @typedef {{[Name in keyof typeof PREFERENCES]: (typeof PREFERENCES)[Name][number]}} Preferences */

/** With the default wherever a value is missing or unknown. @param {unknown} given */
export function checkedPreferences(given) {
  const entries = Object.entries(PREFERENCES).map(([name, values]) => [
    name,
    values.find((value) => value === Object(given)[name]) ?? values[0],
  ]);
  return /** @type {Preferences} */ (Object.fromEntries(entries));
}

/** @param {Match} match @param {Preferences} preferences */
export function savedText(match, preferences) {
  const { opponent, seat } = match;
  return JSON.stringify({
    version: VERSION,
    game: recordToJson(match),
    opponent,
    seat,
    preferences,
  });
}

/** @param {string} text @returns {{match: Match, preferences: Preferences}} */
export function readSaved(text) {
  let data;
  try {
    data = JSON.parse(text);
  } catch {
    // Refused below.
  }
  if (!isObject(data)) throw new Refusal("notARecord");
  requireKnownVersion(data.version, VERSION);
  const opponent = LEVEL_NAMES.find((level) => level === data.opponent) ?? null;
  return {
    match: { ...recordFromJson(data.game), opponent, seat: data.seat === 1 ? 1 : 0 },
    preferences: checkedPreferences(data.preferences),
  };
}
