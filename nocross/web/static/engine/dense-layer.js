// A dense layer with its ReLU, assembled here as WebAssembly: plain JavaScript has no vector
// instructions, and the layers are most of a simulation's arithmetic.

import { LoadError } from "./download.js";

/**
 * out[row] = relu(biases + source[row] × weights), on float32 at these byte addresses. `outputs`
 * is a multiple of 16, and the rows are rounded up to an even number.
 * @typedef {(source: number, rows: number, inputs: number, biases: number, weights: number, outputs: number, out: number) => void} Dense
 * @typedef {number | Code[]} Code
 */

const ROWS = [0, 1]; // a tile's sums stay in registers
const VECTORS = [0, 1, 2, 3];
const [FLOAT_BYTES, VECTOR_BYTES] = [4, 16];
const TILE_BYTES = VECTORS.length * VECTOR_BYTES;

// The function's parameters, its integer locals and its vector locals.
const [SOURCE, ROW_COUNT, INPUTS, BIASES, WEIGHTS, OUTPUTS, OUT] = [0, 1, 2, 3, 4, 5, 6];
const [COLUMN, INPUT_AT, WEIGHT_AT, ROW_END] = [7, 8, 9, 10];
const FACTOR = 11;
const sumOf = (/** @type {number} */ row, /** @type {number} */ vector) =>
  FACTOR + 1 + row * VECTORS.length + vector;

// The binary format, as far as it is needed.
const [I32, V128, FUNCTION_TYPE, END] = [0x7f, 0x7b, 0x60, 0x0b];
const [TYPES, IMPORTS, FUNCTIONS, EXPORTS, BODIES] = [1, 2, 3, 7, 10];
const [A_FUNCTION, A_MEMORY] = [0, 2];
const HEADER = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];

/** LEB128, in a form that reads the same signed or unsigned. @param {number} value @returns {number[]} */
const integer = (value) => (value < 64 ? [value] : [(value & 127) | 128, ...integer(value >> 7)]);
/** @param {Code} code @returns {number[]} */
const bytesOf = (code) => (typeof code === "number" ? [code] : code.flatMap(bytesOf));
/** @param {Code[]} code */
const sized = (...code) => [integer(bytesOf(code).length), code];
/** @param {Code[]} items */
const list = (...items) => [items.length, items];
/** @param {string} text */
const name = (text) => sized([...new TextEncoder().encode(text)]);

/** @param {number} local */
const get = (local) => [0x20, local];
/** @param {number} local @param {Code} value */
const set = (local, value) => [value, 0x21, local];
/** @param {number} value */
const constant = (value) => [0x41, integer(value)];
/** @param {Code} opcode @returns {(a: Code, b: Code) => Code} */
const binary = (opcode) => (a, b) => [a, b, opcode];
const [plus, minus, times, isBelow] = [0x6a, 0x6b, 0x6c, 0x48].map(binary);
const [vectorPlus, vectorTimes, vectorMax] = [0xe4, 0xe6, 0xeb].map((op) => binary([0xfd, op, 1]));
const ZEROS = [0xfd, 0x0c, Array(VECTOR_BYTES).fill(0)];
/** @param {Code} address @param {number} vector */
const load = (address, vector) => [address, 0xfd, 0x00, 2, integer(vector * VECTOR_BYTES)];
/** One float in every lane. @param {Code} address */
const loadSpread = (address) => [address, 0xfd, 0x09, 2, 0];
/** @param {Code} address @param {number} vector @param {Code} value */
const store = (address, vector, value) => [
  address,
  value,
  0xfd,
  0x0b,
  2,
  integer(vector * VECTOR_BYTES),
];
/** @param {Code[]} body @param {Code} condition */
const doWhile = (body, condition) => [0x03, 0x40, body, condition, 0x0d, 0, END];
/** @param {number} local @param {Code} step */
const advance = (local, step) => set(local, plus(get(local), step));

/** An address so many rows on. @param {Code} address @param {number} rows @param {number} rowBytes a local */
const below = (address, rows, rowBytes) => plus(address, times(get(rowBytes), constant(rows)));
/** @param {(row: number, vector: number) => Code} code */
const overTile = (code) => ROWS.map((row) => VECTORS.map((vector) => code(row, vector)));

function tile() {
  const addOneInput = ROWS.map((row) => [
    set(FACTOR, loadSpread(below(get(INPUT_AT), row, INPUTS))),
    VECTORS.map((vector) => {
      const product = vectorTimes(get(FACTOR), load(get(WEIGHT_AT), vector));
      return set(sumOf(row, vector), vectorPlus(get(sumOf(row, vector)), product));
    }),
  ]);
  return [
    overTile((row, vector) =>
      set(sumOf(row, vector), load(plus(get(BIASES), get(COLUMN)), vector)),
    ),
    set(INPUT_AT, get(SOURCE)),
    set(WEIGHT_AT, plus(get(WEIGHTS), get(COLUMN))),
    doWhile(
      [addOneInput, advance(INPUT_AT, constant(FLOAT_BYTES)), advance(WEIGHT_AT, get(OUTPUTS))],
      isBelow(get(INPUT_AT), get(ROW_END)),
    ),
    overTile((row, vector) => {
      const address = below(plus(get(OUT), get(COLUMN)), row, OUTPUTS);
      return store(address, vector, vectorMax(get(sumOf(row, vector)), ZEROS));
    }),
  ];
}

function layer() {
  const rowOfTiles = [
    set(COLUMN, constant(0)),
    set(ROW_END, below(get(SOURCE), 1, INPUTS)),
    doWhile([tile(), advance(COLUMN, constant(TILE_BYTES))], isBelow(get(COLUMN), get(OUTPUTS))),
    set(SOURCE, below(get(SOURCE), ROWS.length, INPUTS)),
    set(OUT, below(get(OUT), ROWS.length, OUTPUTS)),
    set(ROW_COUNT, minus(get(ROW_COUNT), constant(ROWS.length))),
  ];
  return [
    list([ROW_END - OUT, I32], [1 + ROWS.length * VECTORS.length, V128]),
    // From here on, these two are a row's bytes.
    [INPUTS, OUTPUTS].map((local) => set(local, times(get(local), constant(FLOAT_BYTES)))),
    doWhile(rowOfTiles, isBelow(constant(0), get(ROW_COUNT))),
    END,
  ];
}

function assembled() {
  return new Uint8Array(
    bytesOf([
      HEADER,
      [TYPES, sized(list([FUNCTION_TYPE, list(...Array(OUT + 1).fill(I32)), list()]))],
      [IMPORTS, sized(list([name("network"), name("memory"), A_MEMORY, 0, 0]))],
      [FUNCTIONS, sized(list(0))],
      [EXPORTS, sized(list([name("dense"), A_FUNCTION, 0]))],
      [BODIES, sized(list(sized(layer())))],
    ]),
  );
}

/** onnxruntime-web needs the same instructions. */
export function requireVectorInstructions() {
  if (typeof WebAssembly === "undefined" || !WebAssembly.validate(assembled())) {
    throw new LoadError("unsupported", "", "WebAssembly SIMD");
  }
}

/** The layer, and a memory for it with room for so many floats. @param {number} floats */
export async function denseLayer(floats) {
  const memory = new WebAssembly.Memory({ initial: Math.ceil((floats * FLOAT_BYTES) / 2 ** 16) });
  const { instance } = await WebAssembly.instantiate(assembled(), { network: { memory } });
  const dense = /** @type {Dense} */ (instance.exports.dense);
  return { dense, memory: new Float32Array(memory.buffer) };
}
