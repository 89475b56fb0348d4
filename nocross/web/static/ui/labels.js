// Elements name their labels and icons in data attributes, which are filled in anew in each
// language.

import { t } from "../text/translate.js";
import { html, icon } from "./dom.js";

/** @import { Key, Message, Values } from "../text/translate.js" */

/** @type {WeakMap<Element, Values | undefined>} */
const valuesOf = new WeakMap();

/**
 * Return a button that `fillLabels` will give the icon and the label of this name.
 * @param {Key} name
 * @param {() => void} action
 */
export function iconButton(name, action) {
  const button = html("button", { class: "icon", "data-label": name, "data-icon": name });
  button.addEventListener("click", action);
  return button;
}

/**
 * Make the element show a message, in whichever language is chosen from now on.
 * @param {HTMLElement} element
 * @param {Message} message
 */
export function translated(element, { key, values }) {
  element.dataset.text = key;
  element.textContent = t(key, values);
  valuesOf.set(element, values);
  return element;
}

/**
 * Fill in the texts, icons and labels of all the elements below `root`.
 * @param {ParentNode} [root]
 */
export function fillLabels(root = document) {
  for (const element of root.querySelectorAll("[data-text], [data-icon], [data-label]")) {
    const text = /** @type {Key | null} */ (element.getAttribute("data-text"));
    const label = /** @type {Key | null} */ (element.getAttribute("data-label"));
    const iconName = element.getAttribute("data-icon");
    if (iconName || text) {
      element.replaceChildren(text ? t(text, valuesOf.get(element)) : "");
      if (iconName) element.prepend(icon(iconName));
    }
    if (label) element.setAttribute("aria-label", t(label));
    if (label && iconName) element.setAttribute("title", t(label));
  }
}
