// Gives messages in the reader's language.

import { en } from "./en.js";
import { zh } from "./zh.js";

/**
 * @typedef {keyof typeof en} Key
 * @typedef {{[name: string]: string | number | Message}} Values
 * @typedef {{key: Key, values?: Values}} Message
 * @typedef {keyof typeof LANGUAGES} Language
 */

export const LANGUAGES = { en, zh };
let messages = en;

/** @param {Language} language */
export function setLanguage(language) {
  messages = LANGUAGES[language];
}

/**
 * Translate a message, and fill its gaps with the values. A value may be a message itself.
 * @param {Key} key
 * @param {Values} [values]
 * @returns {string}
 */
export function t(key, values = {}) {
  return messages[key].replace(/\{(\w+)\}/g, (_, name) => {
    const value = values[name];
    return typeof value === "object" ? t(value.key, value.values) : String(value);
  });
}
