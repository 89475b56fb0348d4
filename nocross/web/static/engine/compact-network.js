// The compact network's forward pass: a port of nocross/inference/compiled_network.py, on the
// weights as compiled_weights.py lays them out.

import { MOVE_PLANES } from "../encoding/compact.js";
import { LANES } from "../search/constants.js";
import { instantiated, newMemory } from "../wasm/assembler.js";
import { dense, dots } from "../wasm/dense-layer.js";

/** @import { Survey } from "../encoding/compact.js" */
/** @import { Layers } from "./models.js" */

const MOST_MOVES = 26 * 26;

/** @param {Layers} layers */
function weightCount({ width, blocks }) {
  const moves = (MOVE_PLANES + 1) * width + blocks * (width + 1) * width;
  const summary = (2 * width + 2) * 2 * width + (2 * width + 1) * width;
  return moves + summary + 2 * (width + LANES);
}

/** The floats in a layer's inputs or outputs. @param {Layers} layers */
const rowRoom = ({ width }) => MOST_MOVES * Math.max(width, 2 * LANES) + 4 * width;

export class CompactNetwork {
  #loops;
  /** The weights, a row of zeros, two rooms that the layers read and write in turn, and one for the loops. @type {Float32Array} */
  #memory;
  #layers;
  #zeros;
  #scratch;
  #outputs = { logits: new Float32Array(MOST_MOVES), value: Number.NaN };

  /** @param {Layers} layers @param {boolean} valueIsResult @param {Uint8Array} weights */
  constructor(layers, valueIsResult, weights) {
    const count = weightCount(layers);
    if (weights.length !== 4 * count) throw new Error("its length is wrong");
    this.#scratch = count + layers.width + 2 * rowRoom(layers);
    const memory = newMemory(4 * (this.#scratch + rowRoom(layers)));
    new Uint8Array(memory.buffer).set(weights);
    this.valueIsResult = valueIsResult;
    this.#layers = layers;
    this.#loops = instantiated({ dense, dots }, memory);
    this.#memory = new Float32Array(memory.buffer);
    this.#zeros = count;
    if (!this.#memory.every(Number.isFinite)) throw new Error("a weight is not a number");
  }

  /** The outputs last until the next call. @param {Survey} survey with at least one move */
  forward({ count, moves, rows: features }) {
    const memory = this.#memory;
    const { width, blocks } = this.#layers;
    const { logits } = this.#outputs;
    let spare = this.#zeros + width;
    let rows = spare + rowRoom(this.#layers);
    memory.set(features.subarray(0, count * MOVE_PLANES), spare);
    let at = this.#layer(spare, count, MOVE_PLANES, 0, width, rows);
    for (let block = 0; block < blocks; block++) {
      at = this.#layer(rows, count, width, at, width, spare);
      [rows, spare] = [spare, rows];
    }
    let highest = -Infinity;
    this.#loops.dots(4 * rows, count, width, 4 * at, 4 * this.#scratch);
    for (let row = 0; row < count; row++) {
      const logit = this.#total(row, at);
      logits[moves[row]] = logit;
      if (logit > highest) highest = logit;
    }
    // Pooling is a layer too, with two rows of shares for inputs and the moves' rows for weights.
    const evenShares = spare + 2 * width + LANES;
    const shares = evenShares + count;
    let total = 0;
    for (let row = 0; row < count; row++) {
      // The floor keeps out denormal numbers, which some processors are slow on.
      memory[shares + row] = Math.exp(Math.max(logits[moves[row]] - highest, -40));
      total += memory[shares + row];
    }
    for (let row = 0; row < count; row++) {
      memory[evenShares + row] = 1 / count;
      memory[shares + row] /= total;
    }
    this.#dense(evenShares, 2, count, this.#zeros, rows, width, spare);
    memory[spare + 2 * width] = Math.log(count) - 2;
    at = this.#layer(spare, 1, 2 * width + 1, at + width + LANES, 2 * width, rows);
    at = this.#layer(rows, 1, 2 * width, at, width, spare);
    this.#loops.dots(4 * spare, 1, width, 4 * at, 4 * this.#scratch);
    this.#outputs.value = this.#total(0, at);
    return this.#outputs;
  }

  /**
   * The layer whose weights start at `at`. Returns where the next one's start.
   * @param {number} source @param {number} rows @param {number} inputs
   * @param {number} at @param {number} outputs @param {number} out
   */
  #layer(source, rows, inputs, at, outputs, out) {
    this.#dense(source, rows, inputs, at, at + outputs, outputs, out);
    return at + (inputs + 1) * outputs;
  }

  /**
   * @param {number} source @param {number} rows @param {number} inputs @param {number} biases
   * @param {number} weights @param {number} outputs @param {number} out
   */
  #dense(source, rows, inputs, biases, weights, outputs, out) {
    const list = 4 * this.#scratch;
    this.#loops.dense(4 * source, rows, inputs, 4 * biases, 4 * weights, outputs, 4 * out, list);
  }

  /** A row's output, once `dots` has run on the layer at `at`. @param {number} row @param {number} at */
  #total(row, at) {
    const memory = this.#memory;
    const lanes = this.#scratch + 4 * row;
    const sum = memory[lanes] + memory[lanes + 1] + memory[lanes + 2] + memory[lanes + 3];
    return sum + memory[at + this.#layers.width];
  }
}
