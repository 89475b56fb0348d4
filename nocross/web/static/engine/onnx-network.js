// Runs any ONNX policy with onnxruntime-web, which a site has only where a model needs it.

import { encode } from "../encoding/observation.js";
import { inSite, LoadError, RUNTIME, SCRIPT_SECONDS } from "./download.js";

/** @import { Position } from "../game/position.js" */
/** @import { Model } from "./models.js" */

/** @typedef {{run(inputs: object): Promise<Record<string, {data: Float32Array}>>}} Inference */

/**
 * This is as much of onnxruntime-web as is used here.
 * @typedef {object} Runtime
 * @property {{wasm: {numThreads: number, wasmBinary: Uint8Array}}} env
 * @property {{create(model: Uint8Array, options: object): Promise<Inference>}} InferenceSession
 * @property {new (type: string, data: ArrayBufferView, shape: number[]) => object} Tensor
 */

const ONLY_FATAL_LOGS = 4;

/**
 * Import the runtime. The page has just downloaded it, but the browser may ask the server again.
 * @returns {Promise<Runtime>}
 */
function importRuntime() {
  const name = RUNTIME.script;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new LoadError("stalled", name)), 1000 * SCRIPT_SECONDS);
    import(inSite(name))
      .then(resolve, (error) => reject(new LoadError("damaged", name, `${error}`)))
      .finally(() => clearTimeout(timer));
  });
}

/**
 * The runtime takes one run at a time, of whichever model. This settles after the last.
 * @type {Promise<unknown>}
 */
let lastRun = Promise.resolve();

/**
 * Run a model once the runs before it have ended.
 * @param {Inference} inference
 * @param {object} inputs
 */
function runInTurn(inference, inputs) {
  const outputs = lastRun.then(() => inference.run(inputs));
  lastRun = outputs.catch(() => {}); // only its own caller hears of a failure
  return outputs;
}

export class OnnxNetwork {
  /**
   * @param {Model} model
   * @param {Uint8Array} graph
   * @param {Uint8Array} binary the runtime's
   */
  static async load(model, graph, binary) {
    const runtime = await importRuntime();
    // As bytes, it loads whatever media type the host gives it.
    runtime.env.wasm.wasmBinary = binary;
    runtime.env.wasm.numThreads = 1; // more would need headers that file hosts do not send
    try {
      const options = { logSeverityLevel: ONLY_FATAL_LOGS };
      const inference = await runtime.InferenceSession.create(graph, options);
      return new OnnxNetwork(model, runtime, inference);
    } catch (error) {
      const isRuntimeWhole = WebAssembly.validate(new Uint8Array(binary));
      throw new LoadError("damaged", isRuntimeWhole ? model.file : RUNTIME.binary, String(error));
    }
  }

  /**
   * @param {Model} model
   * @param {Runtime} runtime
   * @param {Inference} inference
   */
  constructor(model, runtime, inference) {
    this.encoding = model.encoding;
    this.valueIsResult = model.valueIsResult;
    this.fixedBatch = model.fixedBatch;
    this.runtime = runtime;
    this.inference = inference;
  }

  /**
   * Return the logits and the value of each position.
   * @param {Position[]} positions
   */
  async run(positions) {
    const size = this.fixedBatch || positions.length;
    const outputs = [];
    for (let first = 0; first < positions.length; first += size) {
      // The last position fills up a batch that would be short.
      const last = positions.length - 1;
      const batch = Array.from(
        { length: size },
        (_, row) => positions[Math.min(first + row, last)],
      );
      outputs.push(...(await this.#runBatch(batch)));
    }
    return outputs.slice(0, positions.length);
  }

  /** @param {Position[]} positions */
  async #runBatch(positions) {
    const { observations, masks, shape } = encode(this.encoding, positions);
    const { points } = positions[0].geometry;
    const { logits, values } = await runInTurn(this.inference, {
      obs: new this.runtime.Tensor("float32", observations, shape),
      action_mask: new this.runtime.Tensor("bool", masks, [positions.length, points]),
    });
    return positions.map((_, row) => ({
      logits: logits.data.subarray(row * points, (row + 1) * points),
      value: values.data[row],
    }));
  }
}
