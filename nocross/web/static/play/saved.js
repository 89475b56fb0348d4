// Writes and reads a game as the browser stores it, and as a line of a backup file. Every version
// that was ever written must stay readable.

import { replay } from "../game/legality.js";
import { Position } from "../game/position.js";
import { checkedRules, DEFAULT_RULES } from "../game/rules.js";
import { checkedRecord, isObject, NOCROSS_VERSION, recordToJson } from "../records/record.js";
import { orRefusal, Refusal } from "../text/refusal.js";
import { seatingFromJson, seatingToJson } from "./match.js";
import { checkedPreferences } from "./preferences.js";

/** @import { Entry } from "./library.js" */
/** @import { Match, Seating } from "./match.js" */

const VERSION = 3;

/**
 * This is what is stored about a game, beside its match.
 * @typedef {object} About
 * @property {number[]} [undone] the moves after the match's position
 * @property {string | null} [branchOf] the id of the line that was taken back to play this one
 * @property {number} [played] when, in milliseconds since 1970
 * @property {boolean} [isOnlyOpened] whether it came from a link or a file, and was not played here
 */

/**
 * Return the text to store. Its record has the whole line and comes last, so that a text which is
 * cut short loses only moves.
 * @param {Match} match
 * @param {About} [about]
 */
export function savedText(match, about = {}) {
  const { undone = [], branchOf = null, played = Date.now(), isOnlyOpened = false } = about;
  const { rules, moves } = match.position;
  const line = new Position(rules, [...moves, ...undone]);
  return JSON.stringify({
    version: VERSION,
    nocross: NOCROSS_VERSION,
    played,
    undone: undone.length,
    branchOf,
    ...(isOnlyOpened && { isOnlyOpened }),
    ...seatingToJson(match),
    game: recordToJson({ ...match, position: line }),
  });
}

/**
 * Return the same text, with no move taken back.
 * @param {string} text
 */
export const withAllRedone = (text) => text.replace(/"undone":\d+/, '"undone":0');

/** @typedef {ReturnType<typeof skimSaved>} Summary */

/**
 * Return a text's data as far as it can be read, and what is wrong with it.
 * @param {string} text
 * @returns {{data: any, fault: "damaged" | "newer" | null}}
 */
function dataIn(text) {
  const data = parsed(text);
  if (data?.version > VERSION) return { data: salvaged(""), fault: "newer" };
  const isWhole = data?.version >= 1 && !(orRefusal(checkedRecord, data.game) instanceof Refusal);
  return isWhole ? { data, fault: null } : { data: salvaged(text), fault: "damaged" };
}

/**
 * Read as much as can be read. The moves are not checked, which would be slow for a long list of
 * games.
 * @param {string} text
 */
export function skimSaved(text) {
  const { data, fault } = dataIn(text);
  return {
    ...checkedRecord(data.game),
    ...seatingFromJson(data),
    fault,
    isFinished: Boolean(data.game.result || data.game.forfeit),
    undone: Number.isInteger(data.undone) ? Math.max(data.undone, 0) : 0,
    branchOf: typeof data.branchOf === "string" ? String(data.branchOf) : null,
    played: new Date(Number(data.played)).getTime() || 0,
    isOnlyOpened: data.isOnlyOpened === true,
    /** Only version 1 has them here. */
    preferences: checkedPreferences(data.preferences),
  };
}

/**
 * Read a game and check its moves. A damaged one is read up to its last good move. In the result,
 * `whole` has the whole line, and `match` leaves out the moves that are `undone`.
 * @param {string} text
 */
export function readSaved(text) {
  const summary = skimSaved(text);
  const { rules, path, players, computers, stints } = summary;
  let { fault } = summary;
  let line = orRefusal((pairs) => replay(rules, pairs), path);
  if (line instanceof Refusal) {
    const goodMoves = Number(line.values.number);
    line = replay(rules, path.slice(0, goodMoves));
    fault = "damaged";
  }
  const undoneCount = fault ? 0 : summary.undone;
  const shown = Math.max(line.moves.length - undoneCount, 0);
  const forfeit = fault ? null : summary.forfeit;
  /** @type {Match} */
  const whole = { position: line, players, computers, stints, forfeit };
  const match = { ...whole, position: line.copy(shown) };
  return { ...summary, fault, whole, match, undone: line.moves.slice(shown) };
}

/**
 * Return whether the first game has every move of the second, and its forfeit.
 * @param {string} longerText
 * @param {string} shorterText
 */
export function contains(longerText, shorterText) {
  if (longerText === shorterText) return true;
  const longer = skimSaved(longerText);
  const shorter = skimSaved(shorterText);
  if (longer.fault || shorter.fault || !isEqual(longer.rules, shorter.rules)) return false;
  if (shorter.forfeit) {
    return longer.forfeit === shorter.forfeit && isEqual(longer.path, shorter.path);
  }
  return isEqual(longer.path.slice(0, shorter.path.length), shorter.path);
}

/**
 * @param {unknown} a
 * @param {unknown} b
 */
const isEqual = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/**
 * Return the lines of a `.jsonl` backup file, one for each game.
 *
 * Each line is a game record, which the commands read too, and its "kept" has the rest of what the
 * browser stores. A damaged game goes in up to its last good move, and one with none gets no line.
 * @param {Entry[]} entries
 * @param {(seating: Seating, moveCount: number) => string[] | null} namesOf
 */
export function backupLines(entries, namesOf) {
  const lines = [];
  for (const { id, text } of entries) {
    const saved = readSaved(text);
    const { match, whole, fault, players } = saved;
    if (fault && match.position.moves.length === 0) continue;
    const { game, ...about } = JSON.parse(savedText(match, saved));
    const names = namesOf(match, whole.position.moves.length) ?? undefined;
    const record = { ...game, players: names, kept: { ...about, id, players } };
    lines.push(`${JSON.stringify(record)}\n`);
  }
  return lines;
}

/**
 * Return a game's id and text if the record is a line of a backup file, and else null.
 * @param {unknown} data
 * @returns {[id: string, text: string] | null}
 */
export function backedUp(data) {
  const { kept, ...record } = Object(data);
  if (!isObject(kept)) return null;
  const { id, players, ...about } = kept;
  const game = { ...record, players: players ?? undefined };
  return [String(id), JSON.stringify({ ...about, game })];
}

/**
 * Return a text's JSON value, or undefined if it has none.
 * @param {string | undefined} text
 * @returns {any}
 */
function parsed(text) {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

/**
 * Return the parts of a damaged text that are still whole.
 * @param {string} text
 */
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
