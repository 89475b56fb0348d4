// Messages that stay at the top of the page until they are closed.

import { Refusal } from "../text/refusal.js";
import { t } from "../text/translate.js";
import { byId, html } from "./dom.js";
import { closeButton, fillLabels } from "./labels.js";

/** @import { Key, Values } from "../text/translate.js" */

/** A notice replaces the last one on its topic. @typedef {"engine" | "game" | "storage"} Topic */

/** @param {Topic} topic */
export function dismiss(topic) {
  document.getElementById(`${topic}-notice`)?.remove();
}

/** @param {Topic} topic @param {string} text @param {{label: Key, run: () => void}} [action] */
export function notify(topic, text, action) {
  const notice = html("div", { id: `${topic}-notice`, class: "notice" }, html("p", {}, text));
  if (action) {
    const button = html("button", { "data-text": action.label });
    button.addEventListener("click", action.run);
    notice.append(button);
  }
  notice.append(closeButton(() => dismiss(topic)));
  fillLabels(notice);
  dismiss(topic);
  byId("notices").append(notice);
}

/** Show why input was refused. Any other error is a bug, and is thrown on. @param {Topic} topic @param {unknown} error @param {Key} key @param {Values} [values] */
export function notifyRefusal(topic, error, key, values = {}) {
  if (!(error instanceof Refusal)) throw error;
  notify(topic, t(key, { ...values, cause: error }));
}
