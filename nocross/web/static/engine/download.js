// Fetches the site's files, and says why that failed.

import { LOOPS_FILE } from "../wasm/loops.js";

/** @import { Model } from "./models.js" */

/**
 * The kind of a fault says why something is not available:
 * - "stalled": Nothing of the file came for a long time.
 * - "missing": The server refused the file.
 * - "unreachable": The request for it failed.
 * - "damaged": It came, but cannot be used.
 * - "script": The worker, or a script that it imports, did not load.
 * - "unsupported": This browser cannot run the network.
 * - "crashed": Anything else went wrong.
 * @typedef {"stalled" | "missing" | "unreachable" | "damaged" | "script" | "unsupported" |
 *   "crashed"} FaultKind
 */

/**
 * @typedef {object} Fault
 * @property {FaultKind} kind
 * @property {string} file the file's name in the site, or "" if no file is to blame
 * @property {string} detail the HTTP status of a missing file, or else an error's message
 */

export const RUNTIME = { binary: "runtime/onnxruntime.wasm", script: "runtime/onnxruntime.js" };
const STALL_SECONDS = 10;
export const SCRIPT_SECONDS = 30; // for a script and its imports, whose progress cannot be seen

export class LoadError extends Error {
  /**
   * @param {FaultKind} kind
   * @param {string} file
   */
  constructor(kind, file, detail = "") {
    super(`${file}: ${kind} ${detail}`.trim());
    /** @type {Fault} */
    this.fault = { kind, file, detail };
  }
}

/**
 * Describe any error in a form that can be posted between threads.
 * @param {unknown} error
 * @returns {Fault}
 */
export function faultOf(error) {
  if (error instanceof LoadError) return error.fault;
  return { kind: "crashed", file: "", detail: error instanceof Error ? error.message : `${error}` };
}

/**
 * Return the address of one of the site's files.
 * @param {string} name
 */
export const inSite = (name) => new URL(`../${name}`, import.meta.url).href;

/**
 * Return the names of the files that these models need. The runtime's script is among them although
 * it is imported, since only a download can say why it is lacking.
 * @param {Model[]} models
 */
export function filesOf(models) {
  const needsRuntime = models.some(({ program }) => !program);
  const runtime = needsRuntime ? Object.values(RUNTIME) : [];
  return [...models.map(({ file }) => file), LOOPS_FILE, ...runtime];
}

/**
 * Read all the files that these models need, side by side, and return them by name.
 * @param {Model[]} models
 * @param {(name: string) => Promise<Uint8Array>} read
 * @returns {Promise<Record<string, Uint8Array>>}
 */
export async function filesFor(models, read) {
  const entries = filesOf(models).map(async (name) => [name, await read(name)]);
  return Object.fromEntries(await Promise.all(entries));
}

/**
 * Return a file's content. A slow download may take any time, so long as it keeps moving.
 * @param {string} name
 * @param {AbortSignal} signal
 * @throws {LoadError} if the file does not arrive whole
 */
export async function download(name, signal) {
  const request = new AbortController();
  signal.addEventListener("abort", () => request.abort());
  let timer = 0;
  const restartTimer = () => {
    clearTimeout(timer);
    timer = setTimeout(() => request.abort(), 1000 * STALL_SECONDS);
  };
  try {
    restartTimer();
    // Asking the server again means that a retry cannot be given the same bad copy.
    const response = await fetch(inSite(name), { cache: "no-cache", signal: request.signal });
    if (!response.ok || !response.body) throw new LoadError("missing", name, `${response.status}`);
    const reader = response.body.getReader();
    const chunks = [];
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      chunks.push(part.value);
      restartTimer();
    }
    return new Uint8Array(await new Blob(chunks).arrayBuffer());
  } catch (error) {
    if (error instanceof LoadError) throw error;
    throw new LoadError(request.signal.aborted ? "stalled" : "unreachable", name);
  } finally {
    clearTimeout(timer);
  }
}
