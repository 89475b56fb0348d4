// The labels and icons that elements name in data attributes, filled in anew in each language.

import { t } from "../text/translate.js";
import { html, icon } from "./dom.js";

/** @import { Key, Message, Values } from "../text/translate.js" */

/** @type {WeakMap<Element, Values | undefined>} */
const valuesOf = new WeakMap();

/** A button that `fillLabels` gives the icon and the label of this name. @param {Key} name @param {() => void} action */
export function iconButton(name, action) {
  const button = html("button", { class: "icon", "data-label": name, "data-icon": name });
  button.addEventListener("click", action);
  return button;
}

/** Make the element show a message, in whichever language is chosen from now on. @param {HTMLElement} element @param {Message} message */
export function translated(element, { key, values }) {
  element.dataset.text = key;
  element.textContent = t(key, values);
  valuesOf.set(element, values);
  return element;
}

/** @param {ParentNode} [root] */
export function fillLabels(root = document) {
  for (const element of root.querySelectorAll("[data-text], [data-icon], [data-label]")) {
    const [text, label, name] = ["text", "label", "icon"].map((kind) =>
      element.getAttribute(`data-${kind}`),
    );
    if (name || text)
      element.replaceChildren(
        ...(name ? [icon(name)] : []),
        text ? t(/** @type {Key} */ (text), valuesOf.get(element)) : "",
      );
    if (label) element.setAttribute("aria-label", t(/** @type {Key} */ (label)));
    if (label && name) element.setAttribute("title", t(/** @type {Key} */ (label)));
  }
}
