// A game as the browser stores it. Every version that was ever written must stay readable.

import { replay } from "../game/legality.js";
import { Position } from "../game/position.js";
import { checkedRules, DEFAULT_RULES } from "../game/rules.js";
import { checkedRecord, recordToJson } from "../records/record.js";
import { orRefusal, Refusal } from "../text/refusal.js";
import { seatingFromJson, seatingToJson } from "./match.js";
import { checkedPreferences } from "./preferences.js";

/** @import { Match } from "./match.js" */

const VERSION = 3;

/**
 * What is stored about a game, beside its match.
 * @typedef {object} About
 * @property {number[]} [undone] the moves after the match's position
 * @property {string | null} [branchOf] the id of the line that was taken back to play this one
 * @property {number} [played] when, in milliseconds since 1970
 * @property {boolean} [isOnlyOpened] whether it came from a link or a file, and was not played here
 */

/**
 * The record has the whole line, and comes last, so that a text that is cut short loses only moves.
 * @param {Match} match @param {About} [about]
 */
export function savedText(match, about = {}) {
  const { undone = [], branchOf = null, played = Date.now(), isOnlyOpened = false } = about;
  const { rules, moves } = match.position;
  const line = new Position(rules, [...moves, ...undone]);
  return JSON.stringify({
    version: VERSION,
    played,
    undone: undone.length,
    branchOf,
    ...(isOnlyOpened && { isOnlyOpened }),
    ...seatingToJson(match),
    game: recordToJson({ ...match, position: line }),
  });
}

/** The same text, with no move taken back. @param {string} text */
export const withAllRedone = (text) => text.replace(/"undone":\d+/, '"undone":0');

/** @typedef {ReturnType<typeof skimSaved>} Summary */

/** As much as can be read. The moves are not checked, which would be slow for a long list. @param {string} text */
export function skimSaved(text) {
  const whole = parsed(text);
  const isWhole = whole?.version >= 1 && !(orRefusal(checkedRecord, whole.game) instanceof Refusal);
  const isNewer = whole?.version > VERSION;
  const data = isNewer ? salvaged("") : isWhole ? whole : salvaged(text);
  return {
    ...checkedRecord(data.game),
    ...seatingFromJson(data),
    /** @type {"damaged" | "newer" | null} */
    fault: isNewer ? "newer" : isWhole ? null : "damaged",
    isFinished: Boolean(data.game.result || data.game.forfeit),
    undone: Number.isInteger(data.undone) ? Math.max(data.undone, 0) : 0,
    branchOf: typeof data.branchOf === "string" ? String(data.branchOf) : null,
    played: new Date(Number(data.played)).getTime() || 0,
    isOnlyOpened: data.isOnlyOpened === true,
    /** Only version 1 has them here. */
    preferences: checkedPreferences(data.preferences),
  };
}

/** A damaged game is read up to its last good move. @param {string} text */
export function readSaved(text) {
  const summary = skimSaved(text);
  const { rules, path, players, computers, stints } = summary;
  const replayed = orRefusal((pairs) => replay(rules, pairs), path);
  const isCut = replayed instanceof Refusal;
  const line = isCut ? replay(rules, path.slice(0, Number(replayed.values.number))) : replayed;
  const fault = isCut ? "damaged" : summary.fault;
  const shown = Math.max(line.moves.length - (fault ? 0 : summary.undone), 0);
  const forfeit = fault ? null : summary.forfeit;
  /** @type {Match} */
  const whole = { position: line, players, computers, stints, forfeit };
  const match = { ...whole, position: line.copy(shown) };
  return { ...summary, fault, whole, match, undone: line.moves.slice(shown) };
}

/** Whether the first game has every move of the second, and its forfeit. @param {string} longer @param {string} shorter */
export function contains(longer, shorter) {
  if (longer === shorter) return true;
  const [a, b] = [longer, shorter].map(skimSaved);
  const start = b.forfeit ? [a.path, a.forfeit] : [a.path.slice(0, b.path.length), b.forfeit];
  const isSame =
    JSON.stringify([a.rules, ...start]) === JSON.stringify([b.rules, b.path, b.forfeit]);
  return isSame && !a.fault && !b.fault;
}

/** @param {string | undefined} text @returns {any} */
function parsed(text) {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

/** The parts of a damaged text that are still whole. @param {string} text */
function salvaged(text) {
  const field = (/** @type {string} */ name, /** @type {RegExp} */ value) =>
    parsed(text.match(`"${name}":(${value.source})`)?.[1]);
  const rules = Object.keys(DEFAULT_RULES)
    .map((name) => ({ [name]: field(name, /[\d.e+-]+/) }))
    .filter((rule) => !(orRefusal(checkedRules, rule) instanceof Refusal));
  const pairs = text.match(/"path":\[(\[\d{1,2},\d{1,2}\](,\[\d{1,2},\d{1,2}\])*)/)?.[1] ?? "";
  return {
    played: field("played", /\d{13}/),
    computers: field("computers", /\[.*?\](?=,"stints")/),
    stints: field("stints", /\[.*?\](?=,"game")/),
    opponent: field("opponent", /"\w+"/),
    seat: field("seat", /\d/),
    game: {
      rules: Object.assign({}, ...rules),
      path: parsed(`[${pairs}]`) ?? [],
      players: field("players", /\["[^"]*","[^"]*"\]/),
    },
  };
}
