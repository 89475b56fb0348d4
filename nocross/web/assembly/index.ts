// These are the search's innermost loops, in AssemblyScript. JavaScript has no vector instructions
// and cannot count bits, and these loops do little else. `npm run wasm` compiles them to
// static/wasm/loops.wasm. They allocate nothing. An address counts bytes in the caller's memory.
//
// Some loops turn a comparison into 0 or 1 and compute with that, or use `select`. That avoids a
// branch which the processor could not predict.

export * from "./layers";
export * from "./survey";
export * from "./enclosure/search";
export { side } from "./enclosure/segments";
export {
  energyCap, keptShare, lengthTolerance, longestReach, proofMargin, refill,
} from "./enclosure/terms";
