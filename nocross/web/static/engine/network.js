// Running the site's ONNX policy with onnxruntime-web.

import { encode } from "../encoding/observation.js";
import { playOut } from "../search/playout.js";

/** @import { Encoding } from "../encoding/observation.js" */
/** @import { Position } from "../game/position.js" */
/** @import { Rules } from "../game/rules.js" */
/** @import { Evaluator } from "../search/tree.js" */

/**
 * The content of model.json. Only where `valueIsResult` do the values estimate who will win.
 * @typedef {{rules: Rules, encoding: Encoding, valueIsResult: boolean}} Model
 */

/**
 * As much of onnxruntime-web as is used here.
 * @typedef {{run(inputs: object): Promise<Record<string, {data: Float32Array}>>}} Inference
 * @typedef {object} Runtime
 * @property {{wasm: {numThreads: number, wasmBinary: Uint8Array}}} env
 * @property {{create(model: Uint8Array, options: object): Promise<Inference>}} InferenceSession
 * @property {new (type: string, data: ArrayBufferView, shape: number[]) => object} Tensor
 */

/** @param {string} name */
const inSite = (name) => new URL(`../${name}`, import.meta.url).href;

/** @param {string} name */
export async function fetchFromSite(name) {
  const response = await fetch(inSite(name));
  if (!response.ok) throw new Error(`${name}: HTTP ${response.status}`);
  return response;
}

/** @param {string} name */
const fetchBytes = async (name) => new Uint8Array(await (await fetchFromSite(name)).arrayBuffer());

export class Network {
  /** @param {Model} model */
  static async load(model) {
    /** @type {[Runtime, Uint8Array, Uint8Array]} */
    const [runtime, wasm, weights] = await Promise.all([
      import(inSite("runtime/onnxruntime.js")),
      // As bytes, it loads whatever media type the host gives it.
      fetchBytes("runtime/onnxruntime.wasm"),
      fetchBytes("model.onnx"),
    ]);
    runtime.env.wasm.wasmBinary = wasm;
    runtime.env.wasm.numThreads = 1; // more would need headers that file hosts do not send
    const inference = await runtime.InferenceSession.create(weights, { logSeverityLevel: 3 });
    return new Network(model, runtime, inference);
  }

  /** @param {Model} model @param {Runtime} runtime @param {Inference} inference */
  constructor(model, runtime, inference) {
    this.model = model;
    this.runtime = runtime;
    this.inference = inference;
  }

  /** The raw outputs for each position. @param {Position[]} positions */
  async run(positions) {
    const { observations, masks, shape } = encode(this.model.encoding, positions);
    const { points } = positions[0].geometry;
    const { logits, values } = await this.inference.run({
      obs: new this.runtime.Tensor("float32", observations, shape),
      action_mask: new this.runtime.Tensor("bool", masks, [positions.length, points]),
    });
    if (logits.data.some((logit, index) => masks[index] && !Number.isFinite(logit))) {
      throw new Error("the model gave logits that are not finite");
    }
    return positions.map((_, row) => ({
      logits: logits.data.subarray(row * points, (row + 1) * points),
      value: values.data[row],
    }));
  }

  /** A value that is not a game result gives way to a playout. @type {Evaluator} */
  evaluate = async (positions) =>
    (await this.run(positions)).map(({ logits, value }, row) => ({
      logits,
      chance: this.model.valueIsResult ? chanceOf(value) : playOut(positions[row]),
    }));
}

/** @param {number} value for the mover, from about -1 to 1 */
function chanceOf(value) {
  if (Number.isNaN(value)) throw new Error("the model gave a value that is not a number");
  return (1 + Math.min(Math.max(value, -1), 1)) / 2;
}
