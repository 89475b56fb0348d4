// Reading an uploaded file's games, in whichever usual way it was saved.

import { checkedRules } from "../game/rules.js";
import { excerpt, Refusal } from "../text/refusal.js";
import { takeRules } from "./notes.js";
import { checkedRecord } from "./record.js";
import { readTyped } from "./typed-text.js";

/** @import { Rules } from "../game/rules.js" */

/**
 * `assumed` names the rules that the file does not state. `data` is a record's JSON as it was.
 * @typedef {ReturnType<typeof checkedRecord> & {assumed: string[], data: unknown}} FileGame
 */

const MAX_BYTES = 2 ** 20; // of a file, or of each line of one that has a record a line
const MAX_DEPTH = 64;
const CODE_FENCE = /^ *```\w* *$/gm;
const COMMENT_LINE = /^ *(?:\/\/|#)[^{[\n]*$/gm;
const JSON_START = /^[ \t[]*\{\s*(?:["'“}]|\w+\s*:|(?!\s*\S))/m;
const RECORD_START = /^(?=\{)/m;
const JSON_TOKEN = /("(?:[^"\\\n]|\\.)*"?)(\s*:)?|[[\]{}]/g;

/**
 * Each game of the file, at least one, legal or not. A record that cannot be read does not keep
 * those on later lines from being read, and the first such fault is thrown after them.
 * @param {Blob} file @param {Rules} usual for a game that has no rules of its own
 * @returns {AsyncGenerator<FileGame>}
 */
export async function* readGames(file, usual) {
  const isLong = file.size > MAX_BYTES;
  const pieces = isLong ? linesOf(file) : [decode(await bytesOf(file))];
  /** @type {Record<string, number>} */
  const stated = {};
  const assumed = () => Object.keys(usual).filter((name) => !(name in stated));
  /** @type {Refusal | null} */
  let firstFault = null;
  let line = 0;
  let count = 0;
  for await (const piece of pieces) {
    line++;
    const text = piece.replace(/\r\n?/g, "\n").replace(CODE_FENCE, "");
    if (!isLong && !JSON_START.test(text)) {
      const path = readTyped(text, usual, stated);
      if (path.length === 0) break;
      const rules = checkedRules({ ...usual, ...stated });
      yield { rules, path, players: null, forfeit: null, assumed: assumed(), data: null };
      return;
    }
    takeRules((text.match(COMMENT_LINE) ?? []).join("\n").toLowerCase(), stated);
    const json = text.replace(COMMENT_LINE, "");
    const { records, fault } = readableRecords(json, line, { ...usual, ...stated });
    firstFault ??= fault;
    count += records.length;
    for (const record of records) {
      yield { ...record, assumed: "rules" in Object(record.data) ? [] : assumed() };
    }
  }
  if (firstFault) throw firstFault;
  if (count === 0) throw new Refusal("noMoves");
}

/**
 * The records of a JSON text, and its first fault. Where it has one, each line that opens a record
 * is read afresh, since a cut line leaves brackets open that would swallow the rest.
 * @param {string} text @param {number} firstLine @param {Rules} rules for records that have none
 */
function readableRecords(text, firstLine, rules) {
  const whole = recordsUntilFault(text, firstLine, rules);
  if (!whole.fault) return whole;
  const parts = text.split(RECORD_START);
  const records = parts.flatMap((part) => recordsUntilFault(part, firstLine, rules).records);
  return records.length > whole.records.length ? { records, fault: whole.fault } : whole;
}

/** @param {string} text @param {number} firstLine @param {Rules} rules */
function recordsUntilFault(text, firstLine, rules) {
  const records = [];
  try {
    for (const value of jsonValues(text, firstLine)) {
      for (const data of [value].flat()) records.push({ ...checkedRecord(data, rules), data });
    }
    return { records, fault: null };
  } catch (fault) {
    if (!(fault instanceof Refusal)) throw fault;
    return { records, fault };
  }
}

/** @param {Blob} blob */
async function bytesOf(blob) {
  const buffer = await blob.arrayBuffer().catch(() => {
    throw new Refusal("fileUnreadable");
  });
  return new Uint8Array(buffer);
}

/** @param {Uint8Array} bytes */
function markedEncoding([first, second]) {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

/** @param {Uint8Array} bytes */
function decode(bytes) {
  for (const encoding of [markedEncoding(bytes), "windows-1252"]) {
    try {
      const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
      if (!text.includes("\0")) return text.replace(/^\ufeff+/, "");
    } catch {
      // It is not in this encoding.
    }
  }
  throw new Refusal("notText");
}

/** Each line of a file of any length, with its line end. @param {Blob} file */
async function* linesOf(file) {
  const decoder = new TextDecoder(markedEncoding(await bytesOf(file.slice(0, 2))));
  let rest = "";
  for (let start = 0; start < file.size; start += MAX_BYTES) {
    const bytes = await bytesOf(file.slice(start, start + MAX_BYTES));
    const lines = (rest + decoder.decode(bytes, { stream: true })).split("\n");
    if (start === 0 && !JSON_START.test(lines.join("\n"))) throw new Refusal("fileTooLarge");
    if (lines[0].length > MAX_BYTES) throw new Refusal("fileTooLarge");
    rest = lines.pop() ?? "";
    yield* lines.map((line) => `${line}\n`);
  }
  yield rest;
}

/**
 * Each JSON value in the text. `JSON.parse` alone takes only one, and lets a repeated key win.
 * @param {string} text @param {number} firstLine
 * @returns {Generator<unknown>}
 */
function* jsonValues(text, firstLine) {
  /** The keys of each open bracket. @type {Set<string>[]} */
  const open = [];
  let start = 0;
  const parseUpTo = (/** @type {number} */ end) => {
    const piece = text.slice(start, end).replace(/^[\s,]+/, "");
    start = end;
    try {
      return piece ? [JSON.parse(piece)] : [];
    } catch (error) {
      const line = firstLine + text.slice(0, end - piece.length).split("\n").length - 1;
      const isLast = line > 1 && end === text.length && /^\{[^\n]*$/.test(piece);
      const cause = /** @type {Error} */ (error).message.replace(/\s+/g, " ");
      throw new Refusal(isLast ? "cutOff" : "badJson", { line, cause });
    }
  };
  for (const { 0: token, 1: string, 2: colon, index } of text.matchAll(JSON_TOKEN)) {
    if (colon) {
      if (open.at(-1)?.has(string)) throw new Refusal("repeatedKey", { name: excerpt(string) });
      open.at(-1)?.add(string);
    } else if (token === "{" || token === "[") {
      if (open.push(new Set()) > MAX_DEPTH) throw new Refusal("tooDeep");
    } else if (!string && open.pop() && open.length === 0) {
      yield* parseUpTo(index + 1);
    }
  }
  yield* parseUpTo(text.length);
}
