// A network's dense layers: those with a ReLU, and those with one output.

import {
  advance,
  doWhile,
  isBelow,
  isUnequal,
  load,
  minus,
  or,
  plus,
  repeatWhile,
  store,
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
 * the rows are rounded up to an even number. `list` is room for an integer for each input. Its
 * result means nothing.
 * @type {Body}
 */
export function dense(
  { integer, vector },
  source,
  rows,
  inputs,
  biases,
  weights,
  outputs,
  out,
  list,
) {
  const [inputBytes, outputBytes, column] = [integer(), integer(), integer()];
  const [input, weight, entry, listEnd] = [integer(), integer(), integer(), integer()];
  const [factors, factor] = [ROWS.map(() => vector()), vector()];
  const sums = ROWS.map(() => VECTORS.map(() => vector()));
  /** @param {(row: number, index: number) => Code} code */
  const overTile = (code) => ROWS.map((row) => VECTORS.map((index) => code(row, index)));

  /** @param {number} row */
  const inputOf = (row) => plus(source, times(inputBytes, row), input);

  // Most inputs are zero after a ReLU, so only the others are listed and added.
  const listOneInput = [
    store(listEnd, input),
    advance(
      listEnd,
      times(isUnequal(or(...ROWS.map((row) => load(inputOf(row)))), 0), FLOAT_BYTES),
    ),
    advance(input, FLOAT_BYTES),
  ];
  const addOneInput = [
    input.set(load(entry)),
    weight.set(plus(weights, column, times(input, outputs))),
    ROWS.map((row) => factors[row].set(Vector.loadSpread(inputOf(row)))),
    VECTORS.map((index) => [
      factor.set(Vector.load(weight, index)),
      sums.map((sum, row) =>
        sum[index].set(Vector.plus(sum[index], Vector.times(factors[row], factor))),
      ),
    ]),
    advance(entry, FLOAT_BYTES),
  ];
  const tile = [
    overTile((row, index) => sums[row][index].set(Vector.load(plus(biases, column), index))),
    entry.set(list),
    repeatWhile(isBelow(entry, listEnd), addOneInput),
    overTile((row, index) => {
      const address = plus(out, column, times(outputBytes, row));
      return Vector.store(address, index, Vector.max(sums[row][index], Vector.ZEROS));
    }),
    advance(column, VECTORS.length * VECTOR_BYTES),
  ];
  const rowOfTiles = [
    input.set(0),
    listEnd.set(list),
    doWhile(listOneInput, isBelow(input, inputBytes)),
    column.set(0),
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

/**
 * Write a vector for each row, whose lanes add up to source[row] · weights. `inputs` is a multiple
 * of 16. Its result means nothing.
 * @type {Body}
 */
export function dots({ integer, vector }, source, rows, inputs, weights, out) {
  const [weight, weightsEnd, sum] = [integer(), integer(), vector()];
  const products = VECTORS.map((index) =>
    Vector.times(Vector.load(source, index), Vector.load(weight, index)),
  );
  const addProducts = [
    sum.set(Vector.plus(...products, sum)),
    advance(source, VECTORS.length * VECTOR_BYTES),
    advance(weight, VECTORS.length * VECTOR_BYTES),
  ];
  const row = [
    sum.set(Vector.ZEROS),
    weight.set(weights),
    doWhile(addProducts, isBelow(weight, weightsEnd)),
    Vector.store(out, 0, sum),
    advance(out, VECTOR_BYTES),
    rows.set(minus(rows, 1)),
  ];
  return [
    weightsEnd.set(plus(weights, times(inputs, FLOAT_BYTES))),
    doWhile(row, isBelow(0, rows)),
    out,
  ];
}
