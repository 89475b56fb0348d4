// The saved game's place in the browser, which may refuse to keep anything.

import { t } from "../text/translate.js";
import { notify } from "./notices.js";

// Sites under different paths of one host each keep their own game.
const KEY = `nocross:${new URL(".", location.href).pathname}`;
let hasWarned = false;

export function loadText() {
  try {
    return localStorage.getItem(KEY);
  } catch {
    return null;
  }
}

/** @param {string} text */
export function storeText(text) {
  try {
    localStorage.setItem(KEY, text);
  } catch {
    if (!hasWarned) notify("storage", t("cannotSave"));
    hasWarned = true;
  }
}
