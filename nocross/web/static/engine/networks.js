// Turns a model's files into a network that runs.

import { compileLoops, hasVectorInstructions, LOOPS_FILE } from "../wasm/loops.js";
import { CompiledNetwork } from "./compiled-network.js";
import { LoadError, RUNTIME } from "./download.js";
import { OnnxNetwork } from "./onnx-network.js";

/** @import { Network } from "../search/searcher.js" */
/** @import { Model } from "./models.js" */

/**
 * @param {Model} model
 * @param {Record<string, Uint8Array>} files those of `filesOf`, by name
 * @returns {Promise<Network>}
 * @throws {LoadError} if a file is damaged, or the browser is too old
 */
export async function loadNetwork(model, files) {
  if (!hasVectorInstructions()) throw new LoadError("unsupported", "", "WebAssembly SIMD");
  await compileLoops(files[LOOPS_FILE]).catch((error) => {
    throw new LoadError("damaged", LOOPS_FILE, String(error));
  });
  try {
    if (model.program) return new CompiledNetwork(model, files[model.file]);
    return await OnnxNetwork.load(model, files[model.file], files[RUNTIME.binary]);
  } catch (error) {
    if (error instanceof LoadError) throw error;
    throw new LoadError("damaged", model.file, String(error));
  }
}
