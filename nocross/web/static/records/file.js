// Reads an uploaded file's games, in whichever usual way it was saved.

import { checkedRules } from "../game/rules.js";
import { excerpt, Refusal } from "../text/refusal.js";
import { takeRules } from "./notes.js";
import { checkedRecord } from "./record.js";
import { readTyped } from "./typed-text.js";

/** @import { Rules } from "../game/rules.js" */

/**
 * @typedef {object} Source
 * @property {string[]} assumed the names of the rules that the file does not state
 * @property {unknown} data the record's JSON as it was, or null for typed text
 */

/** @typedef {ReturnType<typeof checkedRecord> & Source} FileGame */

const MAX_BYTES = 2 ** 20; // of a file, or of each line of one that has a record a line
const MAX_DEPTH = 64;
/** A chat program puts this round code. */
const CODE_FENCE = /^ *```\w* *$/gm;
const COMMENT_LINE = /^ *(?:\/\/|#)[^{[\n]*$/gm;
/** A line that opens an object makes the text JSON, and not typed moves. */
const JSON_START = /^[ \t[]*\{\s*(?:["'“}]|\w+\s*:|(?!\s*\S))/m;
const RECORD_START = /^(?=\{)/m;
/** This finds each bracket, and each string with the colon that makes it a key. */
const JSON_TOKEN = /(?<string>"(?:[^"\\\n]|\\.)*"?)(?<colon>\s*:)?|[[\]{}]/g;

/**
 * Yield each game of the file, legal or not. A record that cannot be read does not keep those on
 * later lines from being read. The first such fault is thrown after them, and a file with no game
 * is refused too.
 * @param {Blob} file
 * @param {Rules} usual for a game that has no rules of its own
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
    const comments = text.match(COMMENT_LINE) ?? [];
    takeRules(comments.join("\n").toLowerCase(), stated);
    const json = text.replace(COMMENT_LINE, "");
    const { records, fault } = readableRecords(json, line, { ...usual, ...stated });
    firstFault ??= fault;
    count += records.length;
    for (const record of records) {
      const hasRules = "rules" in Object(record.data);
      yield { ...record, assumed: hasRules ? [] : assumed() };
    }
  }
  if (firstFault) throw firstFault;
  if (count === 0) throw new Refusal("noMoves");
}

/**
 * Return the records of a JSON text, and its first fault. Where it has one, each line that opens a
 * record is read afresh, since a cut line leaves brackets open that would swallow the rest.
 * @param {string} text
 * @param {number} firstLine
 * @param {Rules} rules for records that have none
 */
function readableRecords(text, firstLine, rules) {
  const whole = recordsUntilFault(text, firstLine, rules);
  if (!whole.fault) return whole;
  const parts = text.split(RECORD_START);
  const records = parts.flatMap((part) => recordsUntilFault(part, firstLine, rules).records);
  return records.length > whole.records.length ? { records, fault: whole.fault } : whole;
}

/**
 * @param {string} text
 * @param {number} firstLine
 * @param {Rules} rules
 */
function recordsUntilFault(text, firstLine, rules) {
  const records = [];
  try {
    for (const value of jsonValues(text, firstLine)) {
      const items = Array.isArray(value) ? value : [value];
      for (const data of items) records.push({ ...checkedRecord(data, rules), data });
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

/**
 * Return the encoding that a byte order mark gives, or else UTF-8.
 * @param {Uint8Array} bytes
 */
function markedEncoding([first, second]) {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  if (first === 0xfe && second === 0xff) return "utf-16be";
  return "utf-8";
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

/**
 * Yield each line of a file of any length, with its line end.
 * @param {Blob} file
 */
async function* linesOf(file) {
  const mark = await bytesOf(file.slice(0, 2));
  const decoder = new TextDecoder(markedEncoding(mark));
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
 * Yield each JSON value in the text. `JSON.parse` alone takes only one, and lets a repeated key
 * win.
 * @param {string} text
 * @param {number} firstLine
 * @returns {Generator<unknown>}
 */
function* jsonValues(text, firstLine) {
  /**
   * This has the keys so far of each bracket that is open.
   * @type {Set<string>[]}
   */
  const open = [];
  let start = 0;
  for (const token of text.matchAll(JSON_TOKEN)) {
    const { string, colon } = token.groups ?? {};
    if (colon) {
      const keys = open.at(-1);
      if (keys?.has(string)) throw new Refusal("repeatedKey", { name: excerpt(string) });
      keys?.add(string);
    } else if (token[0] === "{" || token[0] === "[") {
      open.push(new Set());
      if (open.length > MAX_DEPTH) throw new Refusal("tooDeep");
    } else if (!string && open.length > 0) {
      open.pop();
      if (open.length > 0) continue;
      const end = token.index + 1;
      yield* valueBetween(text, start, end, firstLine);
      start = end;
    }
  }
  yield* valueBetween(text, start, text.length, firstLine);
}

/**
 * Yield the one JSON value in a part of the text, unless that part is blank.
 * @param {string} text
 * @param {number} start
 * @param {number} end
 * @param {number} firstLine the number of the text's first line
 * @returns {Generator<unknown>}
 */
function* valueBetween(text, start, end, firstLine) {
  const piece = text.slice(start, end).replace(/^[\s,]+/, "");
  if (!piece) return;
  let value;
  try {
    value = JSON.parse(piece);
  } catch (error) {
    const linesBefore = text.slice(0, end - piece.length).split("\n").length - 1;
    const line = firstLine + linesBefore;
    const isCutOff = line > 1 && end === text.length && /^\{[^\n]*$/.test(piece);
    const cause = /** @type {Error} */ (error).message.replace(/\s+/g, " ");
    throw new Refusal(isCutOff ? "cutOff" : "badJson", { line, cause });
  }
  yield value;
}
