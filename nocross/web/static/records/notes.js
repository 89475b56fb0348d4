// Reads the titles, labels and comments round a game's moves. It mirrors
// nocross/game/records/notes.py.
//
// Such a note is skipped only if it is harmless. One that could be a move, give a rule or change
// the moves' meaning is refused, since skipping it might open another game than the one that was
// meant.

import { namedPairs } from "../game/notation.js";
import { DEFAULT_RULES } from "../game/rules.js";
import { excerpt, Refusal } from "../text/refusal.js";

/**
 * A line has its number in the file, and its text in lower case.
 * @typedef {[number: number, text: string]} Line
 */

/**
 * Make a regular expression from a template whose white space is ignored. In it, `~` is a space.
 * @param {TemplateStringsArray} parts
 * @param {string[]} values
 */
export const pattern = (parts, ...values) =>
  new RegExp(
    String.raw(parts, ...values)
      .replace(/\s+/g, "")
      .replaceAll("~", " "),
    "gmu",
  );

/**
 * Return the first match, or undefined.
 * @param {RegExp} regex
 * @param {string} text
 */
export const find = (regex, text) => text.matchAll(regex).next().value;

export const NAME = String.raw`[a-z]\d{1,9}`;
export const NUMBER = String.raw`(?:(?<![\w)\]\-])-)?\d{1,9}(?:\.\d{1,20})?(?:e[\-+]?\d\d?)?`;
export const DATE = String.raw`\b\d{1,4}(?:[\-/.:]\d{1,4}){2}|\b\d\d?:\d\d`;
export const RULE_NAMES = new Map(
  Object.keys(DEFAULT_RULES).map((name) => [name.toLowerCase(), name]),
);

const DATES = pattern`${DATE}`;
const WHOLE_TEXT = new RegExp(`^${NUMBER}$`);
/** This matches a board's size, such as `9x9` or `9 by 9`. */
const BOARD = pattern`(?<![a-z\d])(\d\d?)(?:[x×*]|~(?:[x×*]|by)~)(\d\d?)(?![a-z\d])`;
/** This matches a rule and its value, such as `m=3` or `board size 9`. */
const STATED = pattern`(?<![a-z\d.])(?:(n|m|alpha|emax)"?~?[=:]|board[~_]size"?~?[=:]?)~?(\d+,\d+|${NUMBER})
  (?![a-z\d/%]|[.,]\d)`;
/** This matches what could be a point: a name, or two small numbers. */
const MOVE = pattern`(?<![a-z\d])(${NAME})+(?![a-z\d])|(?<!\d)(\d\d?)(?:~?[,;]~?|~)(\d\d?)\b`;
const LOST = String.raw`(?:nan|inf|infinity|null|none|n/a|(?<=#)\S{1,9})`; // for a missing number
/** This matches a pair that has lost one of its numbers, such as `6,` or `nan 7`. */
const HALF_PAIR = pattern`^\W{0,3}(?:(?:[^\s,;]{1,20}[,;]|${LOST}~)\W?\d\d?(?:\.0*)?\W{0,3}$
  |\d\d?(?:\.0*)?(?:\W?[,;]|~#?${LOST}$))`;
/** This matches a rule that is said in words, such as `energy of 4`. */
const RULE = pattern`(?:\b(?:board|size|grid|lattice|energy|refill|cap|alpha|e_?max|[nm](?=\W))|棋盘|能量)
  [^\p{L}\d]{0,3}(?:(?:of|is)~)?(\d+)|(?<!\d)(\d+)~?(?:路|points?~(?:a|per)~)`;
/**
 * This matches words which say that the moves are not simply a game, in order and counted from 0.
 */
const REORDERED = pattern`\brevers|backward|\b(?:last|latest|newest)(?:~move)?~first|\bundo|\btaken?~back
  |倒序|悔棋|\b(?:1|one)[\-~](?:based|index)|\b(?:from|starts?~at|starting~at)~(?:1|one)(?![~:]?\w)
  |\b(?:(?:best|last|next|winning|losing)~moves?|score|hint)~?:$`;
/** This matches words which say that pairs are not (x, y), such as `row, col`. */
const OTHER_AXES = pattern`\b(?:rows?|cols?|columns?)\b|[行列]\P{L}?[行列]
  |(?<![a-z])y(?![a-z]).{0,30}(?<![a-z])x(?![a-z])
  |(?:^|[(\[])(?!~?x\W+y)~?[\p{L}_]+~?[,;]~?[\p{L}_]+~?(?:$|[)\]])`;

/**
 * Return the refusal of a piece of text whose meaning is in doubt.
 * @param {"couldBeMove" | "couldBeRule" | "couldChange" | "otherAxes" | "unreadable"} key
 * @param {number} line
 * @param {string} text
 */
export const doubt = (key, line, text) => new Refusal(key, { line, text: excerpt(text.trim()) });

/**
 * Add the rules that a text gives, as in `n=5` or `3x3`, to `stated`. Return the rest of the text.
 * @param {string} text
 * @param {Record<string, number>} stated
 */
export function takeRules(text, stated) {
  return text
    .replace(BOARD, (size, width, height) => {
      if (Number(width) !== Number(height)) throw new Refusal("notSquare", { size });
      return `n=${width}`;
    })
    .replace(STATED, (_, typed, digits) => {
      const value = Number(digits.replace(",", "."));
      const name = RULE_NAMES.get(typed) ?? "n";
      stated[name] ??= value;
      if (stated[name] !== value) throw new Refusal("twoValues", { name });
      return " ";
    });
}

/**
 * Return the first thing in a piece of prose that could be a point of this board, or null.
 * @param {string} text
 * @param {number} n
 */
export function possibleMove(text, n) {
  for (const [move, name, x, y] of text.matchAll(MOVE)) {
    const point = name ? namedPairs(name)[0] : [Number(x), Number(y)];
    if (Math.min(...point) >= 0 && Math.max(...point) < n) return move;
  }
  return null;
}

/**
 * Refuse to skip text that may have been meant to count.
 * @param {Line} note
 * @param {number} n
 */
export function requireHarmless([line, note], n) {
  const text = note.replace(/\s+/g, " ").replace(DATES, " ");
  const move = possibleMove(text, n);
  if (move) throw doubt("couldBeMove", line, move);
  if (find(HALF_PAIR, text.trim())) throw doubt("couldBeMove", line, text);
  for (const [rule, before, after] of text.matchAll(RULE)) {
    if ((before ?? after) !== String(n)) throw doubt("couldBeRule", line, rule);
  }
  const order = find(REORDERED, text);
  if (order) throw doubt("couldChange", line, order[0]);
}

/**
 * Refuse a note which says that pairs are not (x, y).
 * @param {Line} note
 */
export function requireUsualAxes([line, note]) {
  const axes = find(OTHER_AXES, note.trim().replace(/\s+/g, " "));
  if (axes) throw doubt("otherAxes", line, axes[0]);
}

/**
 * Return the whole number that a text spells, and refuse any other text.
 * @param {string} text
 * @param {number} line
 */
export function whole(text, line) {
  if (WHOLE_TEXT.test(text) && Number.isInteger(Number(text))) return Number(text);
  throw new Refusal("notWhole", { line, text: excerpt(text) });
}
