/** @import { Key, Values } from "./translate.js" */

/** Bad input. It carries its message as a key, to be shown in the reader's language. */
export class Refusal extends Error {
  /** @param {Key} key @param {Values} [values] */
  constructor(key, values = {}) {
    super(key);
    this.key = key;
    this.values = values;
  }
}

/** What `read` makes of the input, or its refusal. @template Input, T @param {(input: Input) => T} read @param {Input} input */
export function orRefusal(read, input) {
  try {
    return read(input);
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

/** A stranger's text, short enough for a message. @param {string} text */
export function excerpt(text) {
  return text.length > 40 ? `${text.slice(0, 40)}…` : text;
}

/** A value as JSON spells it, so that "1" does not pass for 1. @param {unknown} value */
export function spelled(value) {
  if (typeof value === "number") return String(value);
  try {
    return excerpt(JSON.stringify(value) ?? typeof value);
  } catch {
    return typeof value; // JSON has no form for it
  }
}
