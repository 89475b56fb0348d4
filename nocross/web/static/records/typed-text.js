// Moves as people type them: point names, (x, y) pairs, a list of actions or a table.
// nocross/game/records/typed_text.py is held to the same samples.

import { namedPairs } from "../game/notation.js";
import { checkedRules } from "../game/rules.js";
import { Refusal } from "../text/refusal.js";
import * as notes from "./notes.js";
import { readTable, tableDelimiter } from "./table.js";

/** @import { Pair } from "../game/notation.js" */
/** @import { Rules } from "../game/rules.js" */
/** @import { Line } from "./notes.js" */

/** A label or a move number. @typedef {{text: string, line: number, movesBefore: number}} Mark */

const { DATE, NAME, NUMBER, doubt, find, pattern } = notes;
const LETTER = String.raw`[\p{L}_]`;
const WORDLY = String.raw`[\p{L}\p{N}_]`;
const PROSE = String.raw`(?:${LETTER}{4}|${LETTER}{2}(?!${LETTER}?\d)|[\u3040-\u9fff\uac00-\ud7a3])`;
const SEAT = String.raw`\b(?:player~?|p)[012]\b`;

/** @type {[RegExp, string][]} */
const REWRITTEN = [
  [/np\.u?int\d+\((-?\d+)\)/g, "$1"],
  [/^# (?=[xy]\W+[xy]$)/gm, ""], // the header that numpy.savetxt writes
  [/\b(?:move|turn|step|ply) #?(\d+)\b(?![,;]\d)[.):]?|第(\d+)[步手]:?/g, "$1$2. "],
  [/^\(x, ?y\) ?(?::|$)/gm, ""], // pairs follow, perhaps several on a line
  [/^"(\d+)"([,;\t])"(\d+)"$/gm, "$1$2$3"],
  [/ {2,}/g, " "],
];
const COMMENT = /(?:#(?= |$)|\/\/).*/; // not `#3`, nor a spreadsheet's `#N/A`
const ENDING = /\b(?:resign|forfeit|w[io]n|los[est]|stuck|result|end|over\b)|[胜负赢输]/;
const IN_ENDING = pattern`${SEAT}|\b(?:1-0|0-1)\b`;
const TITLE = pattern`${PROSE}|^\W*(?:${DATE})`;
const NUMBERS = pattern`${NUMBER}`;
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
 * The moves that the text lists, legal or not. The rules that it gives join `stated`.
 * @param {string} typed @param {Rules} usual @param {Record<string, number>} stated
 */
export function readTyped(typed, usual, stated) {
  const text = notes.takeRules(plain(typed), stated);
  const { n } = checkedRules({ ...usual, ...stated });
  /** @type {Line[]} */
  const body = [];
  /** @type {Line[]} */
  const skipped = [];
  let delimiter;
  for (const [index, whole] of text.split("\n").entries()) {
    const comment = delimiter && whole.includes('"') ? null : COMMENT.exec(whole);
    if (comment) skipped.push([index + 1, comment[0].replace(/^[#/ ]+/, "")]);
    /** @type {Line} */
    const line = [index + 1, whole.slice(0, comment?.index)];
    if (body.length === 0) delimiter = tableDelimiter(line);
    if (body.length === 0 && !delimiter && isTitle(line[1], n)) skipped.push(line);
    else if (body.length > 0 || /[\p{L}\p{N}[(]/u.test(line[1])) body.push(line);
  }
  const path = delimiter ? readTable(body, delimiter, stated) : listedMoves(body, skipped, n);
  for (const note of skipped) notes.requireHarmless(note, stated.n ?? n);
  if (body.length === 0 && skipped.length > 0 && Object.keys(stated).length === 0) {
    throw doubt("unreadable", ...skipped[0]);
  }
  return path;
}

/** Narrower than NFKC, which would turn `a1²` into a12. @param {string} typed */
function plain(typed) {
  const text = typed
    .replace(/[\uff01-\uff5e\u3000\xa0]/g, (wide) => wide.normalize("NFKC"))
    .replace(/[①-⑳]/g, (circled) => ` ${circled.normalize("NFKC")}. `)
    .replace(/[、【】−]/g, (mark) => ",[]-"["、【】−".indexOf(mark)])
    .toLowerCase();
  return REWRITTEN.reduce((text, [form, plain]) => text.replace(form, plain), text);
}

/** @param {string} line */
const squeezed = (line) => line.trim().replace(/\s+/g, " ");

/** @param {RegExpExecArray} token */
const kindOf = ({ groups = {} }) => Object.keys(groups).find((kind) => groups[kind]);

/** @param {string} line @param {number} n */
function isTitle(line, n) {
  if (!find(TITLE, line.slice(0, 1000))) return false;
  const kinds = new Set(Array.from(squeezed(line).matchAll(TOKEN), kindOf));
  const opensList = /\[ ?(?:\d|$)/.test(line);
  if (kinds.has("word")) return !(ENDING.test(line) && (opensList || notes.possibleMove(line, n)));
  return !(opensList || kinds.has("names") || kinds.has("pair"));
}

/** The labels, and a closing `resigns`, join `skipped`. @param {Line[]} lines @param {Line[]} skipped @param {number} n */
function listedMoves(lines, skipped, n) {
  const body = lines.filter(([, line]) => line.trim());
  const text = body.map(([, line]) => squeezed(line)).join("\n");
  /** @type {Pair[]} */
  const moves = [];
  /** @type {Record<string, Mark[]>} */
  const marks = { label: [], count: [] };
  let [row, scanned, hasPairs] = [0, 0, false];
  for (const token of text.matchAll(text.split("[").length === 2 ? ACTIONS_OR_TOKEN : TOKEN)) {
    row += text.slice(scanned, token.index).split("\n").length - 1;
    scanned = token.index;
    const [line, kind] = [body[row][0], kindOf(token)];
    const numbers = () => (token[0].match(NUMBERS) ?? []).map((part) => notes.whole(part, line));
    const mayEnd = (kind === "label" || kind === "word") && moves.length > 0;
    if (mayEnd && isEnding(text.slice(scanned, scanned + 200))) {
      skipped.push([line, text.slice(scanned)]);
      break;
    }
    if (kind === "word") throw doubt("unreadable", line, token[0]);
    if (kind === "names") for (const pair of namedPairs(token[0])) moves.push(pair);
    else if (kind === "pair") moves.push(/** @type {Pair} */ (numbers()));
    else if (kind === "actions") for (const a of numbers()) moves.push([a % n, Math.floor(a / n)]);
    else if (kind) marks[kind].push({ text: token[0], line, movesBefore: moves.length });
    hasPairs ||= kind === "pair";
  }
  for (const { line, text } of marks.label) skipped.push([line, text]);
  requireCountedInOrder(marks.count, moves.length);
  requirePlayersInTurn(marks.label, moves.length);
  if (hasPairs) skipped.forEach(notes.requireUsualAxes);
  return moves;
}

/** Whether it is a short word on the result, with no number that could be a mistyped move. @param {string} text */
const isEnding = (text) =>
  text.length < 200 && ENDING.test(text) && !/\d/.test(text.replace(IN_ENDING, ""));

/** A number that is not part of a pair has to be a move number: of each move, or each round. @param {Mark[]} counts @param {number} total */
function requireCountedInOrder(counts, total) {
  for (const [index, { text, line, movesBefore }] of counts.entries()) {
    const [value, isBare, last] = [Number.parseInt(text, 10), /\d$/.test(text), counts[index - 1]];
    const follows = last
      ? [1, movesBefore - last.movesBefore].includes(value - Number.parseInt(last.text, 10))
      : value <= movesBefore + 1 && !(isBare && movesBefore > 0);
    if (!follows || (counts[index + 1]?.movesBefore ?? total) === movesBefore) {
      throw isBare ? doubt("unreadable", line, text) : new Refusal("strayNumber", { line, value });
    }
  }
}

/** A label among the moves could open another game or a variation, unless it names the mover. @param {Mark[]} labels @param {number} total */
function requirePlayersInTurn(labels, total) {
  if (labels.every(({ text, movesBefore }) => movesBefore <= Number(text === "moves:"))) return;
  /** @type {string[]} */
  const names = [];
  for (const [index, { text, line, movesBefore }] of labels.entries()) {
    if (labels[0].movesBefore > 0) throw doubt("couldChange", line, text);
    for (let move = movesBefore; move < (labels[index + 1]?.movesBefore ?? total); move++) {
      const seat = Math.max(move - 1, 0) % 2;
      names[seat] ??= text;
      if (names[seat] !== text || names[0] === names[1]) {
        throw doubt("couldChange", line, text);
      }
    }
  }
}
