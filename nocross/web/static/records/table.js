// A game as a table with `x` and `y` columns or with `point`, as in nocross/game/records/table.py.

import { namedPairs } from "../game/notation.js";
import { Refusal } from "../text/refusal.js";
import { doubt, RULE_NAMES, takeRules, whole } from "./notes.js";

/** @import { Pair } from "../game/notation.js" */
/** @import { Line } from "./notes.js" */

const MOVE_NUMBER = /^(?:move|ply|step)(?:\W?_?(?:no\.?|number|#))?$/;
const ROW_NUMBER = /^(?:|#|no\.?|number|index|order|seq)$/;
const CONSTANT = ["game", "game_id", "episode", "m", "alpha", "emax", "board", "size"];

/** @param {string[]} header */
const hasAxes = (header) => header.includes("x") && header.includes("y");

/** What separates the cells, if this line is a table's header. @param {Line} line */
export function tableDelimiter(line) {
  if (!/x|point/.test(line[1]) || line[1].length >= 1000) return undefined;
  return [..."\t;,| "].find((mark) => {
    const cells = rowsOf([line], mark)[0]?.cells ?? [];
    return hasAxes(cells) || (mark !== " " && cells.includes("point") && new Set(cells).size > 1);
  });
}

/**
 * The points, which no other column may contradict. Rules that the columns give join `stated`.
 * @param {Line[]} lines @param {string} delimiter @param {Record<string, number>} stated
 */
export function readTable(lines, delimiter, stated) {
  const [{ line, cells: header }, ...rows] = rowsOf(lines, delimiter);
  const keys = hasAxes(header) ? ["x", "y"] : ["point"];
  if (keys.some((key) => header.indexOf(key) !== header.lastIndexOf(key))) {
    throw new Refusal("badTable", { line });
  }
  for (const row of rows) {
    if (row.cells.slice(header.length).some(Boolean)) {
      throw new Refusal("badTable", { line: row.line });
    }
  }
  const columnAt = (/** @type {number} */ index) => rows.map(({ cells }) => cells[index] ?? "");
  for (const [index, name] of header.entries()) {
    if (MOVE_NUMBER.test(name) && integers(columnAt(index)).length > 0) {
      rows.sort((a, b) => Number(a.cells[index]) - Number(b.cells[index]));
    }
  }
  /** @type {Pair[]} */
  const points = rows.map(({ line, cells }) => {
    const [first, second] = keys.map((key) => cells[header.indexOf(key)] ?? "");
    if (keys.length === 1 && /^[a-z]\d{1,9}$/.test(first)) return namedPairs(first)[0];
    const [x, y = ""] = keys.length === 2 ? [first, second] : first.split(/,(.*)/s);
    return [whole(x.trim(), line), whole(y.trim(), line)];
  });
  for (const [index, name] of header.entries()) {
    const column = columnAt(index);
    const [value, ...others] = new Set(column.filter(Boolean));
    const isRule = RULE_NAMES.has(name) || name === "board" || name === "size";
    if (isRule && value && others.length === 0) {
      const rule = `${RULE_NAMES.has(name) ? name : "n"}=${value}`;
      if (takeRules(/[x×]/.test(value) ? value : rule, stated).trim()) {
        throw doubt("couldBeRule", line, name);
      }
    } else if (!keys.includes(name)) {
      const agrees = CONSTANT.includes(name) ? others.length === 0 : fits(name, column, points);
      if (!agrees) throw doubt("couldChange", line, name);
    }
  }
  return points;
}

/** The rows that are not blank, read as Python's csv does. @param {Line[]} lines @param {string} delimiter */
function rowsOf(lines, delimiter) {
  const text = lines.map(([, line]) => `${line.replace(/^ +| $/g, "")}\n`).join("");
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

/** @param {string} cell */
const bare = (cell) => /[^\s"'()[\]](?:.*[^\s"'()[\]])?/s.exec(cell)?.[0] ?? "";

/** Empty unless every cell is one. @param {string[]} column */
const integers = (column) =>
  column.every((cell) => /^\d{1,9}(?:\.0*)?$/.test(cell)) ? column.map(Number) : [];

/** Whether a column fits these points in this order. @param {string} name @param {string[]} column @param {Pair[]} points */
function fits(name, column, points) {
  if (/^(?:move|point|name)$/.test(name) && column.every((cell) => /^[a-z]\d{1,9}$/.test(cell))) {
    return String(namedPairs(column.join(""))) === String(points);
  }
  const numbers = integers(column);
  if (MOVE_NUMBER.test(name) || ROW_NUMBER.test(name)) {
    return numbers.every((value, row) => [0, 1].includes(value - (numbers[row - 1] ?? 0)));
  }
  // A column that holds each row's number once is their order, whatever its name.
  const first = numbers.includes(0) ? 0 : 1;
  const countsUp = (/** @type {number[]} */ list) => list.every((n, row) => n === first + row);
  return numbers.length < 3 || countsUp(numbers) || !countsUp(numbers.sort((a, b) => a - b));
}
