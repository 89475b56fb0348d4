/** @import { Key, Values } from "./translate.js" */

const LONGEST_EXCERPT = 40;

/**
 * A refusal is an error in the input. It carries its message as a key, to be shown in the reader's
 * language.
 */
export class Refusal extends Error {
  /**
   * @param {Key} key
   * @param {Values} [values]
   */
  constructor(key, values = {}) {
    super(key);
    this.key = key;
    this.values = values;
  }
}

/**
 * Return what `read` makes of the input, or else its refusal.
 * @template Input, T
 * @param {(input: Input) => T} read
 * @param {Input} input
 */
export function orRefusal(read, input) {
  try {
    return read(input);
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

/**
 * Cut a stranger's text short enough for a message.
 * @param {string} text
 */
export function excerpt(text) {
  return text.length > LONGEST_EXCERPT ? `${text.slice(0, LONGEST_EXCERPT)}…` : text;
}

/**
 * Return a value as JSON spells it, so that "1" does not pass for 1.
 * @param {unknown} value
 */
export function spelled(value) {
  if (typeof value === "number") return String(value);
  try {
    return excerpt(JSON.stringify(value) ?? typeof value);
  } catch {
    return typeof value; // JSON has no form for it
  }
}
