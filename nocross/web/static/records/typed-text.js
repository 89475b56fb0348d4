// Moves as people type them: point names, (x, y) pairs or a list of actions.
// This is the plain part of what nocross/game/typed_text.py reads; the rest is refused.

import { namedPairs, pairOf } from "../game/notation.js";
import { excerpt, Refusal } from "../text/refusal.js";

/** @import { Pair } from "../game/notation.js" */

const WHOLE = String.raw`\d{1,9}(?:\.0+)?`;
const ACTIONS = new RegExp(String.raw`^\s*\[\s*(?:${WHOLE}(?:[\s,;]+|(?=\])))*\]\s*$`);
const TOKEN = new RegExp(
  [
    String.raw`[(\[]\s*(?<x>-?${WHOLE})(?:\s*[,;]\s*|\s+)(?<y>-?${WHOLE})\s*[)\]]`,
    String.raw`(?<names>(?:[a-z]\d{1,9})+)(?![\p{L}\p{N}])`,
    // A move number is marked, or stands alone as in the page's own list.
    String.raw`(?<count>\d{1,9})(?:(?<mark>[.):])(?!\d)|(?=\s))`,
    // A comment that is still here has a digit in it. Everything else separates.
    String.raw`(?<word>[\p{L}\p{N}]+|(?:# |//).*)`,
  ].join("|"),
  "gu",
);
// Text with no digit in it cannot be a move.
const TITLES = /^(?:[^\d\n([]*\n)*(?:[^\d\n([:=]*[:=])?/;
const COMMENT = /(?:#(?= |$)|\/\/)[^\d\n#/]*$/gm;
const PROSE = /\p{L}{3}|\p{Script=Han}/u;

/** @param {string} typed @param {number} n @returns {Pair[]} */
export function typedPairs(typed, n) {
  const text = typed
    .replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize("NFKC"))
    .toLowerCase()
    .replace(COMMENT, "")
    .replace(TITLES, (titles) => titles.replace(/.+/g, (line) => (PROSE.test(line) ? "" : line)));
  if (ACTIONS.test(text)) {
    return (text.match(/[\d.]+/g) ?? []).map((action) => pairOf(Number(action), n));
  }
  /** @type {Pair[]} */
  const pairs = [];
  /** The last move number, and how many moves came before it. @type {{value: number, at: number, stray: () => Refusal} | null} */
  let numbered = null;
  for (const { groups = {}, index } of text.matchAll(TOKEN)) {
    const line = () => text.slice(0, index).split("\n").length;
    const unreadable = (/** @type {string} */ word) =>
      new Refusal("unreadable", { line: line(), text: excerpt(word) });
    if (groups.word) throw unreadable(groups.word);
    if (groups.x) pairs.push([Number(groups.x), Number(groups.y)]);
    for (const pair of namedPairs(groups.names ?? "")) pairs.push(pair);
    if (groups.count) {
      const value = Number(groups.count);
      const stray = () =>
        groups.mark
          ? new Refusal("strayNumber", { line: line(), value })
          : unreadable(groups.count);
      const moves = pairs.length - (numbered?.at ?? 0);
      const follows = numbered
        ? moves > 0 && [1, moves].includes(value - numbered.value)
        : value <= moves + 1 && (groups.mark || moves === 0);
      if (!follows) throw stray();
      numbered = { value, at: pairs.length, stray };
    }
  }
  if (numbered?.at === pairs.length) throw numbered.stray();
  return pairs;
}
