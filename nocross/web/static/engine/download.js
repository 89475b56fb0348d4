// Fetching the site's files, and saying why that failed.

import { LOOPS_FILE } from "../wasm/loops.js";

/**
 * Why something is not available:
 * - "stalled": nothing of `file` came for a long time
 * - "missing": the server refused it, with the HTTP status in `detail`
 * - "unreachable": the request for it failed
 * - "damaged": it came, but cannot be used
 * - "script": the worker, or a script that it imports, did not load
 * - "unsupported": this browser cannot run the network
 * - "crashed": anything else, with the message in `detail`
 * @typedef {"stalled" | "missing" | "unreachable" | "damaged" | "script" | "unsupported" | "crashed"} FaultKind
 * @typedef {{kind: FaultKind, file: string, detail: string}} Fault
 */

/** @import { Model } from "./models.js" */

export const RUNTIME = { binary: "runtime/onnxruntime.wasm", script: "runtime/onnxruntime.js" };
const STALL_SECONDS = 10;
export const SCRIPT_SECONDS = 30; // for a script and its imports, whose progress cannot be seen

export class LoadError extends Error {
  /** @param {FaultKind} kind @param {string} file */
  constructor(kind, file, detail = "") {
    super(`${file}: ${kind} ${detail}`.trim());
    /** @type {Fault} */
    this.fault = { kind, file, detail };
  }
}

/** @param {unknown} error @returns {Fault} */
export function faultOf(error) {
  if (error instanceof LoadError) return error.fault;
  return { kind: "crashed", file: "", detail: error instanceof Error ? error.message : `${error}` };
}

/** @param {string} name */
export const inSite = (name) => new URL(`../${name}`, import.meta.url).href;

/** The runtime's script is imported, but only a download can say why it is lacking. @param {Model[]} models */
export function filesOf(models) {
  const needsRuntime = models.some(({ program }) => !program);
  const runtime = needsRuntime ? Object.values(RUNTIME) : [];
  return [...models.map(({ file }) => file), LOOPS_FILE, ...runtime];
}

/** A slow download may take any time, so long as it keeps moving. @param {string} name @param {AbortSignal} signal */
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
