// A network's dense layer, with its ReLU.

import {
  advance,
  doWhile,
  isBelow,
  minus,
  plus,
  times,
  VECTOR_BYTES,
  Vector,
} from "./assembler.js";

/** @import { Body, Code } from "./assembler.js" */

// A tile of outputs, whose sums stay in registers.
const ROWS = [0, 1];
const VECTORS = [0, 1, 2, 3];
const FLOAT_BYTES = 4;

/**
 * out[row] = relu(biases + source[row] × weights), on float32. `outputs` is a multiple of 16, and
 * the rows are rounded up to an even number. Its result means nothing.
 * @type {Body}
 */
export function dense({ integer, vector }, source, rows, inputs, biases, weights, outputs, out) {
  const [inputBytes, outputBytes, column] = [integer(), integer(), integer()];
  const [input, weight, rowEnd] = [integer(), integer(), integer()];
  const [factors, factor] = [ROWS.map(() => vector()), vector()];
  const sums = ROWS.map(() => VECTORS.map(() => vector()));
  /** @param {(row: number, index: number) => Code} code */
  const overTile = (code) => ROWS.map((row) => VECTORS.map((index) => code(row, index)));

  const addOneInput = [
    ROWS.map((row) => factors[row].set(Vector.loadSpread(plus(input, times(inputBytes, row))))),
    VECTORS.map((index) => [
      factor.set(Vector.load(weight, index)),
      sums.map((sum, row) =>
        sum[index].set(Vector.plus(sum[index], Vector.times(factors[row], factor))),
      ),
    ]),
    advance(input, FLOAT_BYTES),
    advance(weight, outputBytes),
  ];
  const tile = [
    overTile((row, index) => sums[row][index].set(Vector.load(plus(biases, column), index))),
    input.set(source),
    weight.set(plus(weights, column)),
    doWhile(addOneInput, isBelow(input, rowEnd)),
    overTile((row, index) => {
      const address = plus(out, column, times(outputBytes, row));
      return Vector.store(address, index, Vector.max(sums[row][index], Vector.ZEROS));
    }),
    advance(column, VECTORS.length * VECTOR_BYTES),
  ];
  const rowOfTiles = [
    column.set(0),
    rowEnd.set(plus(source, inputBytes)),
    doWhile(tile, isBelow(column, outputBytes)),
    advance(source, times(inputBytes, ROWS.length)),
    advance(out, times(outputBytes, ROWS.length)),
    rows.set(minus(rows, ROWS.length)),
  ];
  return [
    inputBytes.set(times(inputs, FLOAT_BYTES)),
    outputBytes.set(times(outputs, FLOAT_BYTES)),
    doWhile(rowOfTiles, isBelow(0, rows)),
    out,
  ];
}
