// A game as the browser stores it. Every version that was ever written must stay readable.

import { replay } from "../game/legality.js";
import { checkedRecord, isObject, recordToJson, requireKnownVersion } from "../records/record.js";
import { Refusal } from "../text/refusal.js";
import { seatingFromJson, seatingToJson } from "./match.js";
import { checkedPreferences } from "./preferences.js";

/** @import { Match } from "./match.js" */

const VERSION = 3;

/** @param {Match} match @param {number} played when, in milliseconds since 1970 */
export function savedText(match, played) {
  const seating = seatingToJson(match);
  return JSON.stringify({ version: VERSION, game: recordToJson(match), ...seating, played });
}

/** @typedef {ReturnType<typeof skimSaved>} Summary */

/** All but the position, since replaying every game of a long list would be slow. @param {string} text */
export function skimSaved(text) {
  let data;
  try {
    data = JSON.parse(text);
  } catch {
    // Refused below.
  }
  if (!isObject(data)) throw new Refusal("notARecord");
  requireKnownVersion(data.version, VERSION);
  return {
    ...checkedRecord(data.game),
    winner: [0, 1].find((player) => player === Object(data.game).result?.winner) ?? null,
    ...seatingFromJson(data),
    played: new Date(Number(data.played)).getTime() || 0,
    /** Only version 1 has them here. */
    preferences: checkedPreferences(data.preferences),
  };
}

/** @param {string} text */
export function readSaved(text) {
  const { rules, path, players, computers, stints, preferences } = skimSaved(text);
  /** @type {Match} */
  const match = { position: replay(rules, path), players, computers, stints };
  return { match, preferences };
}
