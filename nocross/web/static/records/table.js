// Reads a game from a table with the columns `x` and `y`, or with `point`. It mirrors
// nocross/game/records/table.py.

import { namedPairs } from "../game/notation.js";
import { Refusal } from "../text/refusal.js";
import { doubt, RULE_NAMES, takeRules, whole } from "./notes.js";

/** @import { Pair } from "../game/notation.js" */
/** @import { Line } from "./notes.js" */

/**
 * @typedef {object} Row
 * @property {number} line the number of its first line in the file
 * @property {string[]} cells
 */

const DELIMITERS = ["\t", ";", ",", "|", " "];
const LONGEST_HEADER = 1000;
const POINT_NAME = /^[a-z]\d{1,9}$/;
const MOVE_NUMBER = /^(?:move|ply|step)(?:\W?_?(?:no\.?|number|#))?$/;
const ROW_NUMBER = /^(?:|#|no\.?|number|index|order|seq)$/;
/** A column with one of these names must have one value, or the table holds more than one game. */
const CONSTANT = ["game", "game_id", "episode", "m", "alpha", "emax", "board", "size"];

/** @param {string[]} header */
const hasAxes = (header) => header.includes("x") && header.includes("y");

/**
 * Return what separates the cells if this line is a table's header, and else undefined.
 * @param {Line} line
 */
export function tableDelimiter(line) {
  const [, text] = line;
  if (!/x|point/.test(text) || text.length >= LONGEST_HEADER) return undefined;
  return DELIMITERS.find((mark) => {
    const cells = rowsOf([line], mark)[0]?.cells ?? [];
    const hasPointAmongOthers = cells.includes("point") && new Set(cells).size > 1;
    return hasAxes(cells) || (mark !== " " && hasPointAmongOthers);
  });
}

/**
 * Return the table's points, which no other column may contradict. Rules that the columns give join
 * `stated`.
 * @param {Line[]} lines
 * @param {string} delimiter
 * @param {Record<string, number>} stated
 */
export function readTable(lines, delimiter, stated) {
  const [{ line, cells: header }, ...rows] = rowsOf(lines, delimiter);
  const keys = hasAxes(header) ? ["x", "y"] : ["point"];
  if (keys.some((key) => header.indexOf(key) !== header.lastIndexOf(key))) {
    throw new Refusal("badTable", { line });
  }
  const tooWide = rows.find(({ cells }) => cells.slice(header.length).some(Boolean));
  if (tooWide) throw new Refusal("badTable", { line: tooWide.line });
  sortByMoveNumber(rows, header);
  const points = rows.map((row) => pointIn(row, header));
  for (const [index, name] of header.entries()) {
    const column = columnOf(rows, index);
    const values = [...new Set(column.filter(Boolean))];
    const isRule = RULE_NAMES.has(name) || name === "board" || name === "size";
    if (isRule && values.length === 1) {
      const unread = takeRules(ruleText(name, values[0]), stated);
      if (unread.trim()) throw doubt("couldBeRule", line, name);
    } else if (!keys.includes(name)) {
      const agrees = CONSTANT.includes(name) ? values.length <= 1 : fits(name, column, points);
      if (!agrees) throw doubt("couldChange", line, name);
    }
  }
  return points;
}

/**
 * @param {Row[]} rows
 * @param {number} index
 */
const columnOf = (rows, index) => rows.map(({ cells }) => cells[index] ?? "");

/**
 * Put the rows in the order of a column of move numbers, if there is one.
 * @param {Row[]} rows
 * @param {string[]} header
 */
function sortByMoveNumber(rows, header) {
  for (const [index, name] of header.entries()) {
    if (MOVE_NUMBER.test(name) && integers(columnOf(rows, index)).length > 0) {
      rows.sort((a, b) => Number(a.cells[index]) - Number(b.cells[index]));
    }
  }
}

/**
 * @param {Row} row
 * @param {string[]} header
 * @returns {Pair}
 */
function pointIn({ line, cells }, header) {
  const cellUnder = (/** @type {string} */ key) => cells[header.indexOf(key)] ?? "";
  const numberIn = (/** @type {string} */ text) => whole(text.trim(), line);
  if (hasAxes(header)) return [numberIn(cellUnder("x")), numberIn(cellUnder("y"))];
  const point = cellUnder("point");
  if (POINT_NAME.test(point)) return namedPairs(point)[0];
  const [x, y = ""] = point.split(/,(.*)/s); // at the first comma only
  return [numberIn(x), numberIn(y)];
}

/**
 * Write a column's one value as `takeRules` reads a rule.
 * @param {string} name
 * @param {string} value
 */
function ruleText(name, value) {
  const isBoardSize = /[x×]/.test(value);
  if (isBoardSize) return value;
  return RULE_NAMES.has(name) ? `${name}=${value}` : `n=${value}`;
}

/**
 * Return the rows that are not blank, read as Python's csv does.
 * @param {Line[]} lines
 * @param {string} delimiter
 * @returns {Row[]}
 */
function rowsOf(lines, delimiter) {
  const text = lines.map(([, line]) => `${line.replace(/^ +| $/g, "")}\n`).join("");
  // A cell is a part in quotation marks if there is one, a plain part, and the character that ends
  // it.
  const cell = new RegExp(`[ ]*(?:"((?:[^"]+|"")*)"?)?([^${delimiter}\n]*)([^]?)`, "g");
  const rows = [];
  /** @type {string[]} */
  let cells = [];
  let start = 0;
  for (const [, quoted = "", plain, end] of text.matchAll(cell)) {
    cells.push(quoted + plain);
    if (end === delimiter) continue;
    const joined = cells.join("");
    const line = lines[start]?.[0];
    // A stray quotation mark, such as a ditto mark, takes the next rows into its cell.
    if (cells.some((cell) => cell.includes("\n") && /\d\D+\d/.test(cell))) {
      throw doubt("couldChange", line, '"');
    }
    if (/[\p{L}\p{N}]/u.test(joined)) rows.push({ line, cells: cells.map(bare) });
    start += joined.split("\n").length;
    cells = [];
  }
  return rows;
}

/**
 * Return a cell without the spaces, quotation marks and brackets round it.
 * @param {string} cell
 */
const bare = (cell) => /[^\s"'()[\]](?:.*[^\s"'()[\]])?/s.exec(cell)?.[0] ?? "";

/**
 * Return a column's whole numbers, or an empty list unless every cell is one.
 * @param {string[]} column
 */
const integers = (column) =>
  column.every((cell) => /^\d{1,9}(?:\.0*)?$/.test(cell)) ? column.map(Number) : [];

/**
 * Return whether a column fits these points in this order.
 * @param {string} name
 * @param {string[]} column
 * @param {Pair[]} points
 */
function fits(name, column, points) {
  if (/^(?:move|point|name)$/.test(name) && column.every((cell) => POINT_NAME.test(cell))) {
    return String(namedPairs(column.join(""))) === String(points);
  }
  const numbers = integers(column);
  if (MOVE_NUMBER.test(name) || ROW_NUMBER.test(name)) {
    // Each row has the number of the row before it, or the next one.
    return numbers.every((value, row) => {
      const step = value - (numbers[row - 1] ?? 0);
      return step === 0 || step === 1;
    });
  }
  // A column that holds each row's number once is their order, whatever its name.
  const first = numbers.includes(0) ? 0 : 1;
  const countsUp = (/** @type {number[]} */ list) =>
    list.every((value, row) => value === first + row);
  if (numbers.length < 3 || countsUp(numbers)) return true;
  const isAnotherOrder = countsUp(numbers.sort((a, b) => a - b));
  return !isAnotherOrder;
}
