// Reading an uploaded game, in whichever usual way it was saved.

import { replay } from "../game/legality.js";
import { excerpt, Refusal } from "../text/refusal.js";
import { recordFromJson } from "./record.js";
import { typedPairs } from "./typed-text.js";

/** @import { Rules } from "../game/rules.js" */
/** @import { GameRecord } from "./record.js" */

const MAX_BYTES = 2 ** 20;
const MAX_DEPTH = 16;
const MAX_LINES = 10_000;
const CODE_FENCE = /^ *```\w* *$/gm;
const COMMENT_LINE = /^ *(?:\/\/|#)[^{[\n]*$/gm;
const JSON_TOKEN = /("(?:[^"\\\n]|\\.)*"?)(\s*:)?|[[\]{}]/g;

/**
 * The file's first game, and how many it holds.
 * @param {Blob} file @param {Rules} rules for typed text, which has none of its own
 * @returns {Promise<GameRecord & {games: number}>}
 */
export async function readGameFile(file, rules) {
  if (file.size > MAX_BYTES) throw new Refusal("fileTooLarge");
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Refusal("fileUnreadable");
  });
  const text = decode(new Uint8Array(bytes)).replace(/\r\n?/g, "\n").replace(CODE_FENCE, "");
  if (/^[ \t[]*\{/m.test(text)) {
    const games = jsonValues(text.replace(COMMENT_LINE, "")).flat();
    return { ...recordFromJson(games[0]), games: games.length };
  }
  if (text.split("\n").length > MAX_LINES) throw new Refusal("fileTooLarge");
  const path = typedPairs(text, rules.n);
  if (path.length === 0) throw new Refusal("noMoves");
  return { position: replay(rules, path), players: null, games: 1 };
}

/** @param {Uint8Array} bytes */
function decode(bytes) {
  for (const encoding of likelyEncodings(bytes)) {
    try {
      const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
      if (!text.includes("\0")) return text.replace(/^\ufeff+/, "");
    } catch {
      // It is not in this encoding.
    }
  }
  throw new Refusal("notText");
}

/** @param {Uint8Array} bytes */
function likelyEncodings(bytes) {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return ["utf-16le"];
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return ["utf-16be"];
  const zeros = [0, 0];
  for (const [index, byte] of bytes.entries()) zeros[index % 2] += Number(byte === 0);
  if (zeros[0] + zeros[1] <= bytes.length / 8) return ["utf-8", "windows-1252"];
  return [zeros[0] > zeros[1] ? "utf-16be" : "utf-16le"];
}

/**
 * Each JSON value in the text. `JSON.parse` alone takes only one, and lets a repeated key win.
 * @param {string} text
 */
function jsonValues(text) {
  /** @type {unknown[]} */
  const values = [];
  /** The keys of each open bracket. @type {Set<string>[]} */
  const open = [];
  let start = 0;
  const parseUpTo = (/** @type {number} */ end) => {
    const piece = text.slice(start, end).replace(/^\s*,/, "");
    try {
      if (piece.trim()) values.push(JSON.parse(piece));
    } catch (error) {
      const cause = /** @type {Error} */ (error).message.replace(/\s+/g, " ");
      throw new Refusal("badJson", { game: values.length + 1, cause });
    }
    start = end;
  };
  for (const { 0: token, 1: string, 2: colon, index } of text.matchAll(JSON_TOKEN)) {
    if (colon) {
      if (open.at(-1)?.has(string)) throw new Refusal("repeatedKey", { name: excerpt(string) });
      open.at(-1)?.add(string);
    } else if (token === "{" || token === "[") {
      if (open.push(new Set()) > MAX_DEPTH) throw new Refusal("tooDeep");
    } else if (!string && open.pop() && open.length === 0) {
      parseUpTo(index + 1);
    }
  }
  parseUpTo(text.length);
  return values;
}
