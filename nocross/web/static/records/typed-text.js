// Reads moves as people type them: point names, (x, y) pairs, a list of actions or a table. It
// mirrors nocross/game/records/typed_text.py, and the tests hold both to the same samples.
//
// The text is first made plain, and the rules that it states are taken out. Its opening titles and
// its comments are set aside. The rest is a table, or else is split into tokens. Whatever was set
// aside must then prove harmless, by the tests in notes.js.

import { namedPairs, pairOf } from "../game/notation.js";
import { actor } from "../game/position.js";
import { checkedRules } from "../game/rules.js";
import { Refusal } from "../text/refusal.js";
import * as notes from "./notes.js";
import { readTable, tableDelimiter } from "./table.js";

/** @import { Pair } from "../game/notation.js" */
/** @import { Rules } from "../game/rules.js" */
/** @import { Line } from "./notes.js" */

/**
 * A mark is a label or a move number.
 * @typedef {object} Mark
 * @property {string} text
 * @property {number} line the number of its line
 * @property {number} movesBefore how many moves come before it
 */

const LONGEST_TITLE = 1000; // only so much of a line is searched for prose
const LONGEST_ENDING = 200;

const { DATE, NAME, NUMBER, doubt, find, pattern } = notes;
const LETTER = String.raw`[\p{L}_]`;
const WORDLY = String.raw`[\p{L}\p{N}_]`;
/** This matches enough letters to be a word, and not a point's name. */
const PROSE = String.raw`(?:${LETTER}{4}|${LETTER}{2}(?!${LETTER}?\d)|[\u3040-\u9fff\uac00-\ud7a3])`;
const SEAT = String.raw`\b(?:player~?|p)[012]\b`;

/** @type {Record<string, string>} */
const PLAIN_MARKS = { "、": ",", "【": "[", "】": "]", "−": "-" };
/**
 * Each of these forms is rewritten as the plain one beside it.
 * @type {[RegExp, string][]}
 */
const REWRITTEN = [
  [/np\.u?int\d+\((-?\d+)\)/g, "$1"],
  [/^# (?=[xy]\W+[xy]$)/gm, ""], // the header that numpy.savetxt writes
  [/\b(?:move|turn|step|ply) #?(\d+)\b(?![,;]\d)[.):]?|第(\d+)[步手]:?/g, "$1$2. "],
  [/^\(x, ?y\) ?(?::|$)/gm, ""], // pairs follow, perhaps several on a line
  [/^"(\d+)"([,;\t])"(\d+)"$/gm, "$1$2$3"],
  [/ {2,}/g, " "],
];
const COMMENT = /(?:#(?= |$)|\/\/).*/; // not `#3`, nor a spreadsheet's `#N/A`
/** This matches a word on how the game ended. */
const ENDING = /\b(?:resign|forfeit|w[io]n|los[est]|stuck|result|end|over\b)|[胜负赢输]/;
/** These are the only numbers that an ending may have. */
const IN_ENDING = pattern`${SEAT}|\b(?:1-0|0-1)\b`;
const TITLE = pattern`${PROSE}|^\W*(?:${DATE})`;
const NUMBERS = pattern`${NUMBER}`;
/**
 * Each named group is one kind of token: a label such as `blue:`, a pair, a run of point names, a
 * move number, or a word that cannot be read.
 */
const TOKENS = String.raw`
  (?<label>(?:${SEAT}~?|(?!then~)(?=${PROSE})[^\n:=]{1,80})[:=])
  |(?<pair>[(\[]\s*${NUMBER}(?:\s*[,;]\s*|\s+)${NUMBER}\s*(?:,\s*)?[)\]]
    |${NUMBER},${NUMBER}(?!\.?${WORDLY}|,-?\d)|${NUMBER}~?,~?${NUMBER}(?!\.?${WORDLY}|~?,~?-?\d)
    |(?:^|(?<=[.:)]))~?${NUMBER}[~;]+${NUMBER}[~;,]*$)
  |(?<names>(?!p[012]~(?!to~|then~)[a-z]{2})(?:${NAME})+)(?![\p{L}\p{N}])
  |(?<count>\d{1,9}(?:[.):](?!\d)|(?!\.?${WORDLY})))
  |(?:to|then)(?!${WORDLY})
  |(?<word>[\p{L}\p{N}]${WORDLY}*(?:\.\d+)?|←|<-(?!>))`; // everything else separates
const TOKEN = pattern`${TOKENS}`;
// Actions stand alone in their brackets, where `[6, 6]` would otherwise be a pair.
const ACTIONS_OR_TOKEN = pattern`
  (?<actions>(?<![^:=])~?\[\s*(?:${NUMBER}(?:[\s,;]+|(?=\])))*\](?!\W*[a-z]?\d))|${TOKENS}`;

/**
 * Return the moves that the text lists, legal or not. The rules that it gives join `stated`.
 * @param {string} typed
 * @param {Rules} usual
 * @param {Record<string, number>} stated
 */
export function readTyped(typed, usual, stated) {
  const text = notes.takeRules(plain(typed), stated);
  const { n } = checkedRules({ ...usual, ...stated });
  const { body, skipped, delimiter } = sortedLines(text, n);
  const path = delimiter ? readTable(body, delimiter, stated) : listedMoves(body, skipped, n);
  for (const note of skipped) notes.requireHarmless(note, stated.n ?? n);
  if (body.length === 0 && skipped.length > 0 && Object.keys(stated).length === 0) {
    throw doubt("unreadable", ...skipped[0]);
  }
  return path;
}

/**
 * Set a text's opening titles and its comments aside as `skipped`. The `delimiter` is there if the
 * `body` is a table.
 * @param {string} text
 * @param {number} n
 */
function sortedLines(text, n) {
  /** @type {Line[]} */
  const body = [];
  /** @type {Line[]} */
  const skipped = [];
  let delimiter;
  for (const [index, whole] of text.split("\n").entries()) {
    const number = index + 1;
    const hasQuotedCell = delimiter && whole.includes('"');
    const comment = hasQuotedCell ? null : COMMENT.exec(whole);
    if (comment) skipped.push([number, comment[0].replace(/^[#/ ]+/, "")]);
    const content = whole.slice(0, comment?.index);
    /** @type {Line} */
    const line = [number, content];
    if (body.length > 0) {
      body.push(line);
      continue;
    }
    delimiter = tableDelimiter(line);
    if (!delimiter && isTitle(content, n)) skipped.push(line);
    else if (/[\p{L}\p{N}[(]/u.test(content)) body.push(line);
  }
  return { body, skipped, delimiter };
}

/**
 * Return the text in lower case and in its plainest form. This is narrower than NFKC, which would
 * turn `a1²` into a12.
 * @param {string} typed
 */
function plain(typed) {
  let text = typed
    .replace(/[\uff01-\uff5e\u3000\xa0]/g, (wide) => wide.normalize("NFKC"))
    .replace(/[①-⑳]/g, (circled) => ` ${circled.normalize("NFKC")}. `)
    .replace(/[、【】−]/g, (mark) => PLAIN_MARKS[mark])
    .toLowerCase();
  for (const [form, plainForm] of REWRITTEN) text = text.replace(form, plainForm);
  return text;
}

/** @param {string} line */
const squeezed = (line) => line.trim().replace(/\s+/g, " ");

/**
 * Return the name of the group that a token matched, or undefined for a joining word.
 * @param {RegExpExecArray} token
 */
const kindOf = ({ groups = {} }) => Object.keys(groups).find((kind) => groups[kind]);

/**
 * Return whether a line before the moves is prose, and not the first of the moves.
 * @param {string} line
 * @param {number} n
 */
function isTitle(line, n) {
  if (!find(TITLE, line.slice(0, LONGEST_TITLE))) return false;
  const kinds = new Set(Array.from(squeezed(line).matchAll(TOKEN), kindOf));
  const opensList = /\[ ?(?:\d|$)/.test(line);
  if (kinds.has("word")) {
    const isWholeGame = ENDING.test(line) && (opensList || notes.possibleMove(line, n));
    return !isWholeGame;
  }
  const hasMoves = opensList || kinds.has("names") || kinds.has("pair");
  return !hasMoves;
}

/**
 * Return the moves of a text that is no table. Its labels, and a closing word such as `resigns`,
 * join `skipped`.
 * @param {Line[]} lines
 * @param {Line[]} skipped
 * @param {number} n
 */
function listedMoves(lines, skipped, n) {
  const body = lines.filter(([, line]) => line.trim());
  const text = body.map(([, line]) => squeezed(line)).join("\n");
  /** @type {Pair[]} */
  const moves = [];
  /** @type {Record<string, Mark[]>} */
  const marks = { label: [], count: [] };
  let row = 0;
  let scanned = 0;
  let hasPairs = false;
  const hasOneBracket = text.split("[").length === 2;
  for (const token of text.matchAll(hasOneBracket ? ACTIONS_OR_TOKEN : TOKEN)) {
    const lineEnds = text.slice(scanned, token.index).split("\n").length - 1;
    row += lineEnds;
    scanned = token.index;
    const [line] = body[row];
    const kind = kindOf(token);
    const mayEnd = (kind === "label" || kind === "word") && moves.length > 0;
    if (mayEnd && isEnding(text.slice(scanned, scanned + LONGEST_ENDING))) {
      skipped.push([line, text.slice(scanned)]);
      break;
    }
    if (kind === "word") throw doubt("unreadable", line, token[0]);
    if (kind === "label" || kind === "count") {
      marks[kind].push({ text: token[0], line, movesBefore: moves.length });
    } else if (kind) {
      for (const move of movesIn(token[0], kind, line, n)) moves.push(move);
    }
    hasPairs ||= kind === "pair";
  }
  for (const { line, text } of marks.label) skipped.push([line, text]);
  requireCountedInOrder(marks.count, moves.length);
  requirePlayersInTurn(marks.label, moves.length);
  if (hasPairs) skipped.forEach(notes.requireUsualAxes);
  return moves;
}

/**
 * Return the moves of one token.
 * @param {string} token
 * @param {string} kind "names", "pair" or "actions"
 * @param {number} line
 * @param {number} n
 * @returns {Pair[]}
 */
function movesIn(token, kind, line, n) {
  if (kind === "names") return namedPairs(token);
  const parts = token.match(NUMBERS) ?? [];
  const numbers = parts.map((part) => notes.whole(part, line));
  if (kind === "pair") return [/** @type {Pair} */ (numbers)];
  return numbers.map((action) => pairOf(action, n));
}

/**
 * Return whether a text is a short word on the result, with no number that could be a mistyped
 * move.
 * @param {string} text
 */
const isEnding = (text) =>
  text.length < LONGEST_ENDING && ENDING.test(text) && !/\d/.test(text.replace(IN_ENDING, ""));

/**
 * Refuse a number outside a pair, unless it counts the moves or the rounds.
 * @param {Mark[]} counts
 * @param {number} total how many moves there are
 */
function requireCountedInOrder(counts, total) {
  for (const [index, { text, line, movesBefore }] of counts.entries()) {
    const value = Number.parseInt(text, 10);
    const isBare = /\d$/.test(text); // it has no full stop or bracket after it
    const last = counts[index - 1];
    let follows;
    if (last) {
      const step = value - Number.parseInt(last.text, 10);
      follows = step === 1 || step === movesBefore - last.movesBefore;
    } else {
      follows = value <= movesBefore + 1 && !(isBare && movesBefore > 0);
    }
    const movesUpToNext = counts[index + 1]?.movesBefore ?? total;
    if (follows && movesUpToNext !== movesBefore) continue;
    throw isBare ? doubt("unreadable", line, text) : new Refusal("strayNumber", { line, value });
  }
}

/**
 * Return whether a label only heads the list. `moves:` may come after the start point.
 * @param {Mark} label
 */
const isHeading = ({ text, movesBefore }) =>
  movesBefore === 0 || (movesBefore === 1 && text === "moves:");

/**
 * Refuse a label among the moves unless it names the mover. It could open another game or a
 * variation.
 * @param {Mark[]} labels
 * @param {number} total how many moves there are
 */
function requirePlayersInTurn(labels, total) {
  if (labels.every(isHeading)) return;
  /** @type {string[]} */
  const names = [];
  for (const [index, { text, line, movesBefore }] of labels.entries()) {
    if (labels[0].movesBefore > 0) throw doubt("couldChange", line, text);
    const movesUpToNext = labels[index + 1]?.movesBefore ?? total;
    for (let move = movesBefore; move < movesUpToNext; move++) {
      const seat = actor(move);
      names[seat] ??= text;
      if (names[seat] !== text || names[0] === names[1]) {
        throw doubt("couldChange", line, text);
      }
    }
  }
}
