// Just enough of WebAssembly's binary format to write the search's innermost loops. JavaScript has
// no vector instructions and cannot count bits, and those loops do little else.
// An expression is its bytes, in nested arrays. A number given as an operand is a constant.

/**
 * @typedef {Array<number | Code>} Code
 * @typedef {Code | number} Operand
 * @typedef {Code & {set(value: Operand): Code}} Local
 * @typedef {{integer(): Local, long(): Local, vector(): Local}} Locals
 * @typedef {(locals: Locals, ...parameters: Local[]) => Code} Body
 */

export const VECTOR_BYTES = 16;
const [I32, I64, V128, FUNCTION_TYPE, NO_RESULT] = [0x7f, 0x7e, 0x7b, 0x60, 0x40];
const [LOOP, IF, END, BRANCH_IF, VECTOR] = [0x03, 0x04, 0x0b, 0x0d, 0xfd];
const [TYPES, IMPORTS, FUNCTIONS, EXPORTS, BODIES] = [1, 2, 3, 7, 10];
const [A_FUNCTION, A_MEMORY] = [0, 2];
const HEADER = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];

/** LEB128 of a number from 0 up, in a form that reads the same signed or unsigned. @param {number} value @returns {number[]} */
const encoded = (value) => (value < 64 ? [value] : [(value & 127) | 128, ...encoded(value >> 7)]);
/** @param {Operand} value */
const operand = (value) => (typeof value === "number" ? [0x41, encoded(value)] : value);
/** @param {number[]} opcode @returns {(...operands: Operand[]) => Code} */
const instruction =
  (...opcode) =>
  (...operands) => [operands.map(operand), opcode];
/** One that takes any number of operands, from the left. @param {number[]} opcode @returns {(...operands: Operand[]) => Code} */
const chain =
  (...opcode) =>
  (first, ...others) => [operand(first), others.map((other) => [operand(other), opcode])];

// 32-bit integers. `choose(a, b, condition)` is `condition ? a : b` without a branch.
export const [plus, minus, times] = [0x6a, 0x6b, 0x6c].map((code) => chain(code));
export const [and, or, xor] = [0x71, 0x72, 0x73].map((code) => chain(code));
export const [isUnequal, isBelow, isAtMost] = [0x47, 0x48, 0x4c].map((code) => instruction(code));
export const [countBits, choose] = [instruction(0x69), instruction(0x1b)];
export const [load, store] = [instruction(0x28, 2, 0), instruction(0x36, 2, 0)];

/** Operations on 64 bits. */
export const Long = {
  load: instruction(0x29, 3, 0),
  /** @param {Code} bits */
  isNotZero: (bits) => [bits, 0x42, 0, 0x52],
  /** @param {Code} bits */
  lowestBit: (bits) => [bits, 0x7a, 0xa7],
  /** @param {Code} bits */
  withoutLowestBit: (bits) => [bits, bits, 0x42, 1, 0x7d, 0x83],
  /** The place is taken modulo 64. @param {Code} bits @param {Code} place */
  bit: (bits, place) => and([bits, place, 0xad, 0x88, 0xa7], 1),
};

/** Operations on 128 bits, or on four floats. An `index` counts vectors from the address. */
export const Vector = {
  ZEROS: [VECTOR, 0x0c, Array(VECTOR_BYTES).fill(0)],
  /** @param {Operand} address @param {number} index */
  load: (address, index) => [operand(address), VECTOR, 0x00, 2, encoded(index * VECTOR_BYTES)],
  /** @param {Operand} address @param {number} index @param {Code} value */
  store: (address, index, value) => [
    operand(address),
    value,
    VECTOR,
    0x0b,
    2,
    encoded(index * VECTOR_BYTES),
  ],
  /** One float in every lane. */
  loadSpread: instruction(VECTOR, 0x09, 2, 0),
  and: chain(VECTOR, 0x4e),
  without: chain(VECTOR, 0x4f),
  or: chain(VECTOR, 0x50),
  plus: chain(VECTOR, 0xe4, 1),
  times: chain(VECTOR, 0xe6, 1),
  max: chain(VECTOR, 0xeb, 1),
  /** @param {Code} bits which is worked out twice, so should be a local */
  countBits: (bits) => plus(...[0, 1].map((half) => [bits, VECTOR, 0x1d, half, 0x7b, 0xa7])),
};

/** @param {Code} body @param {Code} condition */
export const doWhile = (body, condition) => [LOOP, NO_RESULT, body, condition, BRANCH_IF, 0, END];
/** @param {Code} condition @param {Code} body */
export const repeatWhile = (condition, body) => [
  condition,
  IF,
  NO_RESULT,
  doWhile(body, condition),
  END,
];
/** @param {Local} local @param {Operand} step */
export const advance = (local, step) => local.set(plus(local, step));

/** @param {Code} code @returns {number[]} */
const bytesOf = (code) => code.flatMap((part) => (typeof part === "number" ? part : bytesOf(part)));
/** @param {Code} code */
const sized = (code) => [encoded(bytesOf(code).length), code];
/** @param {Code} items */
const list = (items) => [encoded(items.length), items];
/** @param {string} text */
const named = (text) => list([...new TextEncoder().encode(text)]);

/** A function of as many integers as `body` names, which leaves one as its result. @param {Body} body */
function compiled(body) {
  /** @type {number[]} */
  const types = [];
  /** @param {number} type @returns {Local} */
  const local = (type) => {
    const index = encoded(types.push(type) - 1);
    return Object.assign([0x20, index], { set: instruction(0x21, ...index) });
  };
  const parameters = Array.from({ length: body.length - 1 }, () => local(I32));
  const locals = { integer: () => local(I32), long: () => local(I64), vector: () => local(V128) };
  const code = body(locals, ...parameters);
  const declared = types.splice(parameters.length).map((type) => [1, type]);
  return { type: [FUNCTION_TYPE, list(types), list([I32])], code: [list(declared), code, END] };
}

/** @param {Record<string, Body>} bodies */
function assembled(bodies) {
  const functions = Object.values(bodies).map(compiled);
  /** @param {number} id @param {Code} items */
  const section = (id, items) => [id, sized(list(items))];
  return new Uint8Array(
    bytesOf([
      HEADER,
      section(
        TYPES,
        functions.map(({ type }) => type),
      ),
      section(IMPORTS, [[named("host"), named("memory"), A_MEMORY, 0, 0]]),
      section(FUNCTIONS, [...functions.keys()]),
      section(
        EXPORTS,
        Object.keys(bodies).map((name, index) => [named(name), A_FUNCTION, index]),
      ),
      section(
        BODIES,
        functions.map(({ code }) => sized(code)),
      ),
    ]),
  );
}

export function hasVectorInstructions() {
  const probe = assembled({ probe: (_) => Vector.countBits(Vector.ZEROS) });
  return typeof WebAssembly !== "undefined" && WebAssembly.validate(probe);
}

/** Zeros, which take no memory until they are used. @param {number} bytes */
export const newMemory = (bytes) => new WebAssembly.Memory({ initial: Math.ceil(bytes / 2 ** 16) });

/**
 * The functions, ready to call. Their addresses count bytes in `memory`.
 * @template {string} Name @param {Record<Name, Body>} bodies @param {WebAssembly.Memory} memory
 */
export function instantiated(bodies, memory) {
  const module = new WebAssembly.Module(assembled(bodies));
  const { exports } = new WebAssembly.Instance(module, { host: { memory } });
  return /** @type {Record<Name, (...integers: number[]) => number>} */ (exports);
}
