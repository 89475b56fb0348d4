// A network's program, as nocross/inference/program.py lays it out: a port of compiled_network.py.

import { BOARDS, PenWindow } from "../encoding/rows.js";
import { DENSE, MAX_POINTS, NOWHERE, POOL } from "../search/constants.js";
import { loopsOn, newMemory } from "../wasm/loops.js";

/** @import { Survey } from "../encoding/compact.js" */
/** @import { Position } from "../game/position.js" */
/** @import { Model } from "./models.js" */

/**
 * `weights` is their number. The other places count floats from the start of the room.
 * @typedef {Record<"op" | "rows" | "source" | "inputs" | "other" | "other_stride" | "out" | "outputs" | "weights" | "relu" | "number", number>} Step
 * @typedef {{steps: Step[]} & Record<"weights" | "room" | "window" | "scores" | "value" | "side" | "tile", number>} Program
 */

export class CompiledNetwork {
  #program;
  #board;
  #window;
  #loops;
  /** The room, the weights, a row of zeros, and a row for the loops' own use. */
  #memory;
  #zeros;
  #scratch;
  #outputs = { logits: new Float32Array(MAX_POINTS), value: Number.NaN };

  /** @param {Model} model one with a program @param {Uint8Array} weights */
  constructor(model, weights) {
    const program = /** @type {Program} */ (model.program);
    const { steps, room, side, tile } = program;
    if (weights.length !== 4 * program.weights) throw new Error("its length is wrong");
    this.#zeros = room + program.weights;
    this.#scratch = this.#zeros + Math.max(...steps.map(({ outputs }) => outputs));
    const longest = Math.max(MAX_POINTS, ...steps.map(({ inputs }) => 2 * inputs));
    const memory = newMemory(4 * (this.#scratch + longest));
    new Uint8Array(memory.buffer).set(weights, 4 * room);
    this.#memory = new Float32Array(memory.buffer);
    if (!this.#memory.subarray(room).every(Number.isFinite)) {
      throw new Error("a weight is not a number");
    }
    this.#program = program;
    this.#board = BOARDS[/** @type {keyof typeof BOARDS} */ (model.encoding)];
    this.#window = side > 0 ? new PenWindow(this.#board, side, tile) : null;
    this.#loops = loopsOn(memory);
    this.valueIsResult = model.valueIsResult;
    this.readsOnlySurvey = model.encoding === "compact/1" && side === 0;
  }

  /** The outputs last until the next call. @param {Position} position with a move left @param {Survey} survey of it */
  forward(position, survey) {
    const memory = this.#memory;
    const { steps, window, scores, value } = this.#program;
    const { count, moves } = survey;
    this.#board.writeRows(position, survey, memory);
    this.#window?.write(position, survey, memory, window);
    for (const step of steps) {
      if (step.op === DENSE) this.#dense(step, step.rows || count);
      else if (step.op === POOL) this.#pool(step, count);
      else memory[step.out] = Math.log(count + step.number) - 2;
    }
    const { logits } = this.#outputs;
    for (let row = 0; row < count; row++) logits[moves[row]] = memory[scores + row];
    this.#outputs.value = memory[value];
    return this.#outputs;
  }

  /** @param {Step} step @param {number} rows */
  #dense(step, rows) {
    const { inputs, outputs, other_stride: stride } = step;
    const source = 4 * step.source;
    const biases = 4 * (this.#program.room + step.weights);
    const added = 4 * (step.other === NOWHERE ? this.#zeros : step.other);
    const out = 4 * step.out;
    const floor = step.relu ? 0 : -Infinity;
    if (outputs === 1) {
      this.#loops.dots(source, rows, inputs, biases, added, stride, out, floor);
    } else {
      const list = 4 * this.#scratch;
      this.#loops.dense(source, rows, inputs, biases, added, stride, out, outputs, floor, list);
    }
  }

  /** @param {Step} step @param {number} count */
  #pool({ source, other: scores, number: cap, out, outputs }, count) {
    const memory = this.#memory;
    const shares = this.#scratch;
    let total = count;
    if (scores === NOWHERE) {
      memory.fill(1, shares, shares + count);
    } else {
      let highest = -Infinity;
      for (let row = 0; row < count; row++) {
        const score = cap ? cap * Math.tanh(memory[scores + row] / cap) : memory[scores + row];
        memory[shares + row] = score;
        if (score > highest) highest = score;
      }
      total = 0;
      for (let at = shares; at < shares + count; at++) {
        // The floor keeps out denormal numbers, which some processors are slow on.
        memory[at] = Math.exp(Math.max(memory[at] - highest, -40));
        total += memory[at];
      }
    }
    this.#loops.pool(4 * source, count, outputs, 4 * shares, 1 / total, 4 * out);
  }
}
