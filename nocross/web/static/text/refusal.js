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

/** A stranger's value, short enough for a message. @param {unknown} value */
export function excerpt(value) {
  const text = typeof value === "string" ? value : String(JSON.stringify(value));
  return text.length > 40 ? `${text.slice(0, 40)}…` : text;
}
