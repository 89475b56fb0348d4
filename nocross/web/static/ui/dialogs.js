// What the dialogs share, and the simplest of them.

import { t } from "../text/translate.js";
import { byId, html, onClick, typedById } from "./dom.js";
import { iconButton } from "./labels.js";

/** @import { Play } from "../play/play.js" */

/** @typedef {{value: string, label: string, note?: string, disabled?: boolean}} Option */

const RULES = /** @type {const} */ ([
  "ruleLine",
  "ruleSegment",
  "ruleTouch",
  "ruleEnergy",
  "ruleEnd",
]);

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
      iconButton("close", () => dialog.close()),
    ),
  );
  dialog.addEventListener("click", ({ target, clientX: x, clientY: y }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    if (target === dialog && (x < left || x > right || y < top || y > bottom)) dialog.close();
  });
  onClick(`open-${name}`, () => {
    fill();
    dialog.showModal();
    dialog.scrollTop = 0; // the focus on its main button may have scrolled it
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
  const fill = () => {
    const { opponent, position } = play.seating;
    const { m, alpha, Emax } = position.rules;
    const values = { m, keep: Number((100 * alpha).toFixed(2)), cap: Emax };
    byId("rule-list").replaceChildren(...RULES.map((key) => html("li", {}, t(key, values))));
    byId("rules-opponent").textContent = opponent
      ? t("againstComputer", { level: t(opponent) })
      : t("againstPerson");
  };
  const dialog = connectDialog("rules", fill);
  play.addEventListener("change", () => dialog.open && fill());
}
