// The titles, labels and comments round a game's moves, as in nocross/game/records/notes.py.

import { namedPairs } from "../game/notation.js";
import { DEFAULT_RULES } from "../game/rules.js";
import { excerpt, Refusal } from "../text/refusal.js";

/** @typedef {[number: number, text: string]} Line in lower case */

/** A regular expression with no white space in it; `~` is a space. @param {TemplateStringsArray} parts @param {string[]} values */
export const pattern = (parts, ...values) =>
  new RegExp(
    String.raw(parts, ...values)
      .replace(/\s+/g, "")
      .replaceAll("~", " "),
    "gmu",
  );

/** The first match. @param {RegExp} regex @param {string} text */
export const find = (regex, text) => text.matchAll(regex).next().value;

export const NAME = String.raw`[a-z]\d{1,9}`;
export const NUMBER = String.raw`(?:(?<![\w)\]\-])-)?\d{1,9}(?:\.\d{1,20})?(?:e[\-+]?\d\d?)?`;
export const DATE = String.raw`\b\d{1,4}(?:[\-/.:]\d{1,4}){2}|\b\d\d?:\d\d`;
export const RULE_NAMES = new Map(Object.keys(DEFAULT_RULES).map((n) => [n.toLowerCase(), n]));

const DATES = pattern`${DATE}`;
const WHOLE_TEXT = new RegExp(`^${NUMBER}$`);
const BOARD = pattern`(?<![a-z\d])(\d\d?)(?:[x×*]|~(?:[x×*]|by)~)(\d\d?)(?![a-z\d])`;
const STATED = pattern`(?<![a-z\d.])(?:(n|m|alpha|emax)"?~?[=:]|board[~_]size"?~?[=:]?)~?(\d+,\d+|${NUMBER})
  (?![a-z\d/%]|[.,]\d)`;
const MOVE = pattern`(?<![a-z\d])(${NAME})+(?![a-z\d])|(?<!\d)(\d\d?)(?:~?[,;]~?|~)(\d\d?)\b`;
const LOST = String.raw`(?:nan|inf|infinity|null|none|n/a|(?<=#)\S{1,9})`; // for a missing number
const HALF_PAIR = pattern`^\W{0,3}(?:(?:[^\s,;]{1,20}[,;]|${LOST}~)\W?\d\d?(?:\.0*)?\W{0,3}$
  |\d\d?(?:\.0*)?(?:\W?[,;]|~#?${LOST}$))`;
const RULE = pattern`(?:\b(?:board|size|grid|lattice|energy|refill|cap|alpha|e_?max|[nm](?=\W))|棋盘|能量)
  [^\p{L}\d]{0,3}(?:(?:of|is)~)?(\d+)|(?<!\d)(\d+)~?(?:路|points?~(?:a|per)~)`;
const REORDERED = pattern`\brevers|backward|\b(?:last|latest|newest)(?:~move)?~first|\bundo|\btaken?~back
  |倒序|悔棋|\b(?:1|one)[\-~](?:based|index)|\b(?:from|starts?~at|starting~at)~(?:1|one)(?![~:]?\w)
  |\b(?:(?:best|last|next|winning|losing)~moves?|score|hint)~?:$`;
const OTHER_AXES = pattern`\b(?:rows?|cols?|columns?)\b|[行列]\P{L}?[行列]
  |(?<![a-z])y(?![a-z]).{0,30}(?<![a-z])x(?![a-z])
  |(?:^|[(\[])(?!~?x\W+y)~?[\p{L}_]+~?[,;]~?[\p{L}_]+~?(?:$|[)\]])`;

/** @param {"couldBeMove" | "couldBeRule" | "couldChange" | "otherAxes" | "unreadable"} key @param {number} line @param {string} text */
export const doubt = (key, line, text) => new Refusal(key, { line, text: excerpt(text.trim()) });

/**
 * The text less what it says of the rules, as in `n=5` or `3x3`, which joins `stated`.
 * @param {string} text @param {Record<string, number>} stated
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

/** The first thing in a piece of prose that could be a point of this board. @param {string} text @param {number} n */
export function possibleMove(text, n) {
  for (const [move, name, x, y] of text.matchAll(MOVE)) {
    const point = name ? namedPairs(name)[0] : [Number(x), Number(y)];
    if (Math.min(...point) >= 0 && Math.max(...point) < n) return move;
  }
  return null;
}

/** Refuse to skip text that may have been meant to count. @param {Line} note @param {number} n */
export function requireHarmless([line, note], n) {
  const text = note.replace(/\s+/g, " ").replace(DATES, " ");
  const move = possibleMove(text, n) ?? (find(HALF_PAIR, text.trim()) && text);
  if (move) throw doubt("couldBeMove", line, move);
  for (const [rule, before, after] of text.matchAll(RULE)) {
    if ((before ?? after) !== String(n)) throw doubt("couldBeRule", line, rule);
  }
  const order = find(REORDERED, text);
  if (order) throw doubt("couldChange", line, order[0]);
}

/** @param {Line} note */
export function requireUsualAxes([line, note]) {
  const axes = find(OTHER_AXES, note.trim().replace(/\s+/g, " "));
  if (axes) throw doubt("otherAxes", line, axes[0]);
}

/** @param {string} text @param {number} line */
export function whole(text, line) {
  if (WHOLE_TEXT.test(text) && Number.isInteger(Number(text))) return Number(text);
  throw new Refusal("notWhole", { line, text: excerpt(text) });
}
