// Loads loops.wasm, which has the search's innermost loops. Their source, in nocross/web/assembly/,
// says what each does.

/**
 * @typedef {"dense" | "dots" | "pool"} LayerLoop
 * @typedef {"shadeLine" | "findReplies" | "markSuspects" | "listSuspects" | "keepTight" |
 *   "measureRooms" | "spread"} SurveyLoop
 * @typedef {"enclosureBytes" | "setLogarithm" | "resetEnclosures" | "setLine" | "solveEnclosure" |
 *   "nodesSpent"} EnclosureLoop
 * @typedef {Record<LayerLoop | SurveyLoop | EnclosureLoop, (...numbers: number[]) => number>} Loops
 */

export const LOOPS_FILE = "wasm/loops.wasm";
export const VECTOR_BYTES = 16;
/** Every number in the loops' arrays takes so many bytes, be it a word of a board or a float. */
export const NUMBER_BYTES = 4;
const PAGE_BYTES = 2 ** 16;

// This module only declares a function type with a vector for its parameter.
const VECTOR_PROBE = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0, 1, 5, 1, 0x60, 1, 0x7b, 0];

/** @type {WebAssembly.Module | undefined} */
let compiled;

export const hasVectorInstructions = () =>
  typeof WebAssembly !== "undefined" && WebAssembly.validate(new Uint8Array(VECTOR_PROBE));

/** @param {Uint8Array} binary the content of LOOPS_FILE */
export async function compileLoops(binary) {
  compiled ??= await WebAssembly.compile(new Uint8Array(binary));
}

export const areLoopsCompiled = () => compiled !== undefined;

/**
 * Return a memory of zeros, which take no space until they are used.
 * @param {number} bytes
 */
export const newMemory = (bytes) =>
  new WebAssembly.Memory({ initial: Math.ceil(bytes / PAGE_BYTES) });

/**
 * Return the loops, whose addresses count bytes in `memory`. `compileLoops` must have finished.
 * @param {WebAssembly.Memory} memory
 * @param {Record<string, number>} globals values for the variables that the loops export
 */
export function loopsOn(memory, globals = {}) {
  const module = /** @type {WebAssembly.Module} */ (compiled);
  const { exports } = new WebAssembly.Instance(module, { env: { memory } });
  for (const [name, global] of Object.entries(exports)) {
    if (global instanceof WebAssembly.Global) global.value = globals[name];
  }
  return /** @type {Loops} */ (exports);
}
