// The compact network's forward pass: a port of nocross/inference/compiled_network.py, on the
// weights as compiled_weights.py lays them out.

import { MOVE_PLANES } from "../encoding/compact.js";
import { LANES } from "../search/constants.js";
import { instantiated, newMemory } from "../wasm/assembler.js";
import { dense } from "../wasm/dense-layer.js";
import { LoadError } from "./download.js";
import { FILES } from "./model.js";

/** @import { Survey } from "../encoding/compact.js" */
/** @import { Layers } from "./model.js" */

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
  #dense;
  /** The weights, a row of zeros, and two rooms that the layers read and write in turn. @type {Float32Array} */
  #memory;
  #layers;
  #zeros;
  #outputs = { logits: new Float32Array(MOST_MOVES), value: Number.NaN };

  /** @param {Layers} layers @param {boolean} valueIsResult @param {Uint8Array} weights */
  constructor(layers, valueIsResult, weights) {
    const count = weightCount(layers);
    if (weights.length !== 4 * count) throw new LoadError("damaged", FILES.weights, "its length");
    const memory = newMemory(4 * (count + layers.width + 2 * rowRoom(layers)));
    new Uint8Array(memory.buffer).set(weights);
    this.valueIsResult = valueIsResult;
    this.#layers = layers;
    this.#dense = instantiated({ dense }, memory).dense;
    this.#memory = new Float32Array(memory.buffer);
    this.#zeros = count;
    if (!this.#memory.every(Number.isFinite))
      throw new LoadError("damaged", FILES.weights, "its numbers");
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
    for (let row = 0; row < count; row++) {
      const logit = this.#single(rows + row * width, at);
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
    this.#dense(4 * evenShares, 2, count, 4 * this.#zeros, 4 * rows, width, 4 * spare);
    memory[spare + 2 * width] = Math.log(count) - 2;
    at = this.#layer(spare, 1, 2 * width + 1, at + width + LANES, 2 * width, rows);
    at = this.#layer(rows, 1, 2 * width, at, width, spare);
    this.#outputs.value = this.#single(spare, at);
    return this.#outputs;
  }

  /**
   * The layer whose weights start at `at`. Returns where the next one's start.
   * @param {number} source @param {number} rows @param {number} inputs
   * @param {number} at @param {number} outputs @param {number} out
   */
  #layer(source, rows, inputs, at, outputs, out) {
    this.#dense(4 * source, rows, inputs, 4 * at, 4 * (at + outputs), outputs, 4 * out);
    return at + (inputs + 1) * outputs;
  }

  /** A layer with one output and no ReLU. @param {number} source @param {number} at */
  #single(source, at) {
    const memory = this.#memory;
    const { width } = this.#layers;
    let total = memory[at + width];
    for (let column = 0; column < width; column++) {
      total += memory[source + column] * memory[at + column];
    }
    return total;
  }
}
