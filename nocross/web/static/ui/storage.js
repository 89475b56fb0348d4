// The browser's storage, which may refuse to keep anything. What it refuses lasts until a reload.

import { notify } from "./notices.js";

/** @import { Store } from "../play/library.js" */

// Sites under different paths of one host each keep their own games. boot.js knows these keys too.
const SITE = `nocross:${new URL(".", location.href).pathname}`;
const keyOf = (/** @type {string} */ name) => `${SITE} ${name}`.trimEnd();

/** @type {Map<string, string>} */
const refused = new Map();
let hasWarned = false;

/** @template T @param {() => T} use @returns {T | null} */
function ifAllowed(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

/** @type {Store} */
export const store = {
  names() {
    const keys = ifAllowed(() => Object.keys(localStorage)) ?? [];
    const own = keys.filter((key) => key.startsWith(`${SITE} `));
    return [...new Set([...own.map((key) => key.slice(SITE.length + 1)), ...refused.keys()])];
  },

  get: (name) => refused.get(name) ?? ifAllowed(() => localStorage.getItem(keyOf(name))),

  set(name, text) {
    try {
      localStorage.setItem(keyOf(name), text);
      refused.delete(name);
      return true;
    } catch {
      refused.set(name, text);
      if (!hasWarned) notify("storage", { key: "cannotSave" });
      hasWarned = true;
      return false;
    }
  },

  remove(name) {
    refused.delete(name);
    ifAllowed(() => localStorage.removeItem(keyOf(name)));
  },
};

/** Call back whenever another tab may have stored something. @param {() => void} listener */
export function onStoredElsewhere(listener) {
  window.addEventListener("storage", listener);
  // A page that comes back from the browser's cache has missed those events.
  window.addEventListener("pageshow", ({ persisted }) => persisted && listener());
}
