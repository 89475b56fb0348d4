// A notice is a message that stays under the header until it is closed.

import { Refusal } from "../text/refusal.js";
import { byId, focusBoard, html } from "./dom.js";
import { fillLabels, iconButton, translated } from "./labels.js";
import { shieldLastTap } from "./shield.js";

/** @import { Key, Message, Values } from "../text/translate.js" */

/**
 * A notice replaces the last one on its topic.
 * @typedef {"damage" | "engine" | "game" | "model" | "opponent" | "site" | "storage" | "update"}
 *   Topic
 */

/** @param {Topic} topic */
export function dismiss(topic) {
  const notice = document.getElementById(`${topic}-notice`);
  if (notice?.contains(document.activeElement)) focusBoard();
  notice?.remove();
}

/**
 * @param {Topic} topic
 * @param {Message} message
 * @param {{label: Key, run: () => void}} [action]
 */
export function notify(topic, message, action) {
  const text = translated(html("p"), message);
  const notice = html("div", { id: `${topic}-notice`, class: "notice" }, text);
  if (action) {
    const button = html("button", { class: "action", "data-text": action.label });
    button.addEventListener("click", action.run);
    notice.append(button);
  }
  notice.append(iconButton("close", () => dismiss(topic)));
  notice.addEventListener("click", shieldLastTap);
  fillLabels(notice);
  dismiss(topic);
  byId("notices").prepend(notice);
}

/**
 * Show why input was refused. Any other error is a bug, and is thrown on.
 * @param {Topic} topic
 * @param {unknown} error
 * @param {Key} key
 * @param {Values} [values]
 */
export function notifyRefusal(topic, error, key, values = {}) {
  if (!(error instanceof Refusal)) throw error;
  notify(topic, { key, values: { ...values, cause: error } });
}
