// The page's fixed labels and icons, which index.html names in data attributes.

import { t } from "../text/translate.js";
import { html, icon } from "./dom.js";

/** @import { Key } from "../text/translate.js" */

/** A close button, labelled by `fillLabels`. @param {() => void} close */
export function closeButton(close) {
  const button = html("button", { class: "icon", "data-label": "close", "data-icon": "close" });
  button.addEventListener("click", close);
  return button;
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
        text ? t(/** @type {Key} */ (text)) : "",
      );
    if (label) element.setAttribute("aria-label", t(/** @type {Key} */ (label)));
    if (label && name) element.setAttribute("title", t(/** @type {Key} */ (label)));
  }
}
