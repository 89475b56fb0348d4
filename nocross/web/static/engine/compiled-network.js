// Runs a network's program, as nocross/inference/program.py lays it out. It mirrors
// nocross/inference/compiled_network.py.

import { BOARDS, PenWindow } from "../encoding/rows.js";
import { COUNT, DENSE, MAX_POINTS, NOWHERE, POOL } from "../search/constants.js";
import { loopsOn, NUMBER_BYTES, newMemory } from "../wasm/loops.js";

/** @import { Survey } from "../encoding/compact.js" */
/** @import { Position } from "../game/position.js" */
/** @import { Model } from "./models.js" */

/**
 * A step computes one value. Its places count floats from the start of the workspace.
 * @typedef {object} Step
 * @property {number} op DENSE, POOL, or COUNT, which counts the moves
 * @property {number} rows how many rows it computes, or 0 for one for each move
 * @property {number} source the place of its input
 * @property {number} inputs the length of the input's rows
 * @property {number} other the place of what DENSE adds, or of POOL's scores, or NOWHERE
 * @property {number} other_stride the length of the rows at `other`, or 0 where one serves all
 * @property {number} out the place of its output
 * @property {number} outputs the length of the output's rows
 * @property {number} weights where its biases start among the weights; a row for each input follows
 * @property {number} relu 1 if negative outputs become 0
 * @property {number} number POOL's cap on its scores, or what is added to the count of moves
 */

/**
 * @typedef {object} Program
 * @property {Step[]} steps the steps, in order
 * @property {number} weights how many weights there are
 * @property {number} workspace how many floats the steps work in; the moves' rows go at its start
 * @property {number} window the place of the window round the pen
 * @property {number} scores the place of the moves' logits
 * @property {number} value the place of the position's value
 * @property {number} side the window's side, or 0 for a network that has none
 * @property {number} tile the side of the window's tiles
 */

/** This is subtracted from the logarithm of the count of moves, to centre it near 0. */
const USUAL_LOG_COUNT = 2;
/** This floor keeps out denormal numbers, which some processors are slow on. */
const LEAST_EXPONENT = -40;

export class CompiledNetwork {
  #program;
  #board;
  #window;
  #loops;
  /** This holds the workspace, the weights, a row of zeros, and a row for the loops' own use. */
  #memory;
  /** These are the places of the last two. */
  #zeros;
  #scratch;
  #outputs = { logits: new Float32Array(MAX_POINTS), value: Number.NaN };

  /**
   * @param {Model} model one with a program
   * @param {Uint8Array} weights
   */
  constructor(model, weights) {
    const program = /** @type {Program} */ (model.program);
    const { steps, workspace, side, tile } = program;
    if (weights.length !== NUMBER_BYTES * program.weights) throw new Error("its length is wrong");
    const widestOutput = Math.max(...steps.map(({ outputs }) => outputs));
    const widestInput = Math.max(...steps.map(({ inputs }) => inputs));
    // Pooling needs a number for each move, and a dense layer two for each input.
    const scratchLength = Math.max(MAX_POINTS, 2 * widestInput);
    this.#zeros = workspace + program.weights;
    this.#scratch = this.#zeros + widestOutput;
    const memory = newMemory(NUMBER_BYTES * (this.#scratch + scratchLength));
    new Uint8Array(memory.buffer).set(weights, NUMBER_BYTES * workspace);
    this.#memory = new Float32Array(memory.buffer);
    if (!this.#memory.subarray(workspace).every(Number.isFinite)) {
      throw new Error("a weight is not a number");
    }
    this.#program = program;
    this.#board = BOARDS[/** @type {keyof typeof BOARDS} */ (model.encoding)];
    this.#window = side > 0 ? new PenWindow(this.#board, side, tile) : null;
    this.#loops = loopsOn(memory);
    this.valueIsResult = model.valueIsResult;
    this.readsOnlySurvey = model.encoding === "compact/1" && side === 0;
  }

  /**
   * Return the logits and the value of a position. They last until the next call.
   * @param {Position} position with a move left
   * @param {Survey} survey of it
   */
  forward(position, survey) {
    const memory = this.#memory;
    const { steps, window, scores, value } = this.#program;
    const { count, moves } = survey;
    this.#board.writeRows(position, survey, memory);
    this.#window?.write(position, survey, memory, window);
    for (const step of steps) {
      if (step.op === DENSE) this.#dense(step, step.rows || count);
      else if (step.op === POOL) this.#pool(step, count);
      else if (step.op === COUNT)
        memory[step.out] = Math.log(count + step.number) - USUAL_LOG_COUNT;
      else throw new Error(`the network has the unknown operation ${step.op}`);
    }
    const { logits } = this.#outputs;
    for (let row = 0; row < count; row++) logits[moves[row]] = memory[scores + row];
    this.#outputs.value = memory[value];
    return this.#outputs;
  }

  /**
   * @param {Step} step
   * @param {number} rows
   */
  #dense(step, rows) {
    const { inputs, outputs, other_stride: stride } = step;
    const source = NUMBER_BYTES * step.source;
    const biases = NUMBER_BYTES * (this.#program.workspace + step.weights);
    const added = NUMBER_BYTES * (step.other === NOWHERE ? this.#zeros : step.other);
    const out = NUMBER_BYTES * step.out;
    const floor = step.relu ? 0 : -Infinity;
    if (outputs === 1) {
      this.#loops.dots(source, rows, inputs, biases, added, stride, out, floor);
    } else {
      const list = NUMBER_BYTES * this.#scratch;
      this.#loops.dense(source, rows, inputs, biases, added, stride, out, outputs, floor, list);
    }
  }

  /**
   * Write the mean of the moves' rows, weighted by the softmax of their scores if there are any.
   * @param {Step} step
   * @param {number} count
   */
  #pool({ source, other: scores, number: cap, out, outputs }, count) {
    const memory = this.#memory;
    const shares = this.#scratch;
    let total = count;
    if (scores === NOWHERE) {
      memory.fill(1, shares, shares + count);
    } else {
      total = this.#writeShares(scores, cap, count);
    }
    this.#loops.pool(
      NUMBER_BYTES * source,
      count,
      outputs,
      NUMBER_BYTES * shares,
      1 / total,
      NUMBER_BYTES * out,
    );
  }

  /**
   * Write the exponentials of the scores to the scratch row, and return their sum.
   * @param {number} scores their place
   * @param {number} cap a soft limit on each, or 0 for none
   * @param {number} count
   */
  #writeShares(scores, cap, count) {
    const memory = this.#memory;
    const shares = this.#scratch;
    let highest = -Infinity;
    for (let row = 0; row < count; row++) {
      const score = cap ? cap * Math.tanh(memory[scores + row] / cap) : memory[scores + row];
      memory[shares + row] = score;
      if (score > highest) highest = score;
    }
    let total = 0;
    for (let at = shares; at < shares + count; at++) {
      memory[at] = Math.exp(Math.max(memory[at] - highest, LEAST_EXPONENT));
      total += memory[at];
    }
    return total;
  }
}
