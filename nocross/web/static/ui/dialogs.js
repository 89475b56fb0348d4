// What the dialogs share, and the simplest of them.

import { t } from "../text/translate.js";
import { byId, html, onClick, typedById } from "./dom.js";
import { closeButton } from "./labels.js";

/** @import { Play } from "../play/play.js" */

/** @typedef {{value: string, label: string, note?: string, disabled?: boolean}} Option */

/**
 * Give the dialog `#NAME-dialog` its heading, and open it from the button `#open-NAME`.
 * @param {string} name @param {() => void} fill called before each opening
 */
export function connectDialog(name, fill) {
  const dialog = typedById(`${name}-dialog`, HTMLDialogElement);
  const heading = dialog.dataset.heading ?? "";
  dialog.dataset.label = heading;
  dialog.prepend(
    html(
      "header",
      {},
      html("h2", { "data-text": heading }),
      closeButton(() => dialog.close()),
    ),
  );
  dialog.addEventListener("click", ({ target, clientX: x, clientY: y }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    if (target === dialog && (x < left || x > right || y < top || y > bottom)) dialog.close();
  });
  onClick(`open-${name}`, () => {
    fill();
    dialog.showModal();
  });
  return dialog;
}

/** Fill an element with radio buttons. @param {string} id @param {string} name @param {Option[]} options @param {string} chosen */
export function fillChoices(id, name, options, chosen) {
  const labels = options.map(({ value, label, note, disabled = false }) => {
    const input = html("input", { type: "radio", name, value });
    Object.assign(input, { checked: value === chosen, disabled });
    return html("label", {}, input, label, ...(note ? [html("small", {}, note)] : []));
  });
  byId(id).replaceChildren(...labels);
}

/** @param {Play} play */
export function connectRulesDialog(play) {
  connectDialog("rules", () => {
    const { m, alpha, Emax } = play.position.rules;
    const values = { m, keep: Number((100 * alpha).toFixed(2)), cap: Emax };
    const keys = /** @type {const} */ ([
      "ruleLine",
      "ruleSegment",
      "ruleTouch",
      "ruleEnergy",
      "ruleEnd",
    ]);
    byId("rule-list").replaceChildren(...keys.map((key) => html("li", {}, t(key, values))));
  });
}
