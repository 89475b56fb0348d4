// The compact network's forward pass: a port of nocross/inference/compiled_network.py, on the
// weights as compiled_weights.py lays them out.

import { MOVE_PLANES } from "../encoding/compact.js";
import { LANES } from "../search/constants.js";
import { loopsOn, newMemory } from "../wasm/loops.js";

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
    this.#scratch = count + 2 * layers.width + 2 * rowRoom(layers);
    const memory = newMemory(4 * (this.#scratch + rowRoom(layers)));
    new Uint8Array(memory.buffer).set(weights);
    this.valueIsResult = valueIsResult;
    this.#layers = layers;
    this.#loops = loopsOn(memory);
    this.#memory = new Float32Array(memory.buffer);
    this.#zeros = count;
    if (!this.#memory.every(Number.isFinite)) throw new Error("a weight is not a number");
  }

  /** The outputs last until the next call. @param {Survey} survey with at least one move */
  forward({ count, moves, rows: features }) {
    const memory = this.#memory;
    const { width, blocks } = this.#layers;
    const { logits } = this.#outputs;
    let spare = this.#zeros + 2 * width;
    let rows = spare + rowRoom(this.#layers);
    memory.set(features.subarray(0, count * MOVE_PLANES), spare);
    let at = this.#layer(spare, count, MOVE_PLANES, 0, width, rows);
    for (let block = 0; block < blocks; block++) {
      at = this.#layer(rows, count, width, at, width, spare);
      [rows, spare] = [spare, rows];
    }
    let highest = -Infinity;
    this.#dots(rows, count, at);
    for (let row = 0; row < count; row++) {
      const logit = memory[this.#scratch + row];
      logits[moves[row]] = logit;
      if (logit > highest) highest = logit;
    }
    const shares = spare + 2 * width + LANES;
    let total = 0;
    for (let row = 0; row < count; row++) {
      // The floor keeps out denormal numbers, which some processors are slow on.
      memory[shares + row] = Math.exp(Math.max(logits[moves[row]] - highest, -40));
      total += memory[shares + row];
    }
    this.#loops.pool(4 * rows, count, width, 4 * shares, 1 / total, 4 * (spare + width));
    memory.fill(1, shares, shares + count);
    this.#loops.pool(4 * rows, count, width, 4 * shares, 1 / count, 4 * spare);
    memory[spare + 2 * width] = Math.log(count) - 2;
    at = this.#layer(spare, 1, 2 * width + 1, at + width + LANES, 2 * width, rows);
    at = this.#layer(rows, 1, 2 * width, at, width, spare);
    this.#dots(spare, 1, at);
    this.#outputs.value = memory[this.#scratch];
    return this.#outputs;
  }

  /**
   * The layer whose weights start at `at`. Returns where the next one's start.
   * @param {number} source @param {number} rows @param {number} inputs
   * @param {number} at @param {number} outputs @param {number} out
   */
  #layer(source, rows, inputs, at, outputs, out) {
    const [zeros, list] = [4 * this.#zeros, 4 * this.#scratch];
    this.#loops.dense(4 * source, rows, inputs, 4 * at, zeros, 0, 4 * out, outputs, 0, list);
    return at + (inputs + 1) * outputs;
  }

  /** The layer with one output at `at`, whose bias follows its weights. @param {number} source @param {number} rows @param {number} at */
  #dots(source, rows, at) {
    const { width } = this.#layers;
    const [bias, out] = [4 * (at + width), 4 * this.#scratch];
    this.#loops.dots(4 * source, rows, width, 4 * at, bias, 4 * this.#zeros, 0, out, -Infinity);
  }
}
