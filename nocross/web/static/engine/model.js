// The site's model: its description, and the files that it needs.

import { checkedRules } from "../game/rules.js";
import { download, LoadError } from "./download.js";

/** @import { Encoding } from "../encoding/observation.js" */
/** @import { Rules } from "../game/rules.js" */

/**
 * Only where `valueIsResult` do the values estimate who will win. With `layers` it is the compact
 * network, which the client runs itself, and none of whose weights depends on the board.
 * @typedef {{width: number, blocks: number}} Layers
 * @typedef {{rules: Rules, encoding: Encoding, valueIsResult: boolean, layers: Layers | null, playsAnyBoard: boolean}} Model
 */

export const FILES = {
  description: "model.json",
  weights: "model.bin",
  graph: "model.onnx",
  runtime: "runtime/onnxruntime.wasm",
  runtimeScript: "runtime/onnxruntime.js",
};

/** @param {AbortSignal} signal @returns {Promise<Model>} */
export async function downloadDescription(signal) {
  const bytes = await download(FILES.description, signal);
  try {
    const { rules, encoding, valueIsResult, layers } = JSON.parse(new TextDecoder().decode(bytes));
    const playsAnyBoard = Boolean(layers);
    return { rules: checkedRules(rules), encoding, valueIsResult, layers, playsAnyBoard };
  } catch (error) {
    throw new LoadError("damaged", FILES.description, String(error));
  }
}

/**
 * By name. The worker imports the runtime's script, but only a download can say why it is lacking.
 * @param {Model} model @param {AbortSignal} signal @returns {Promise<Record<string, Uint8Array>>}
 */
export async function downloadFiles({ layers }, signal) {
  const names = layers ? [FILES.weights] : [FILES.graph, FILES.runtime, FILES.runtimeScript];
  const entries = names.map(async (name) => [name, await download(name, signal)]);
  return Object.fromEntries(await Promise.all(entries));
}
