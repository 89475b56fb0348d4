// This has what all dialogs share, and the dialog of the rules.

import { isWatched, opponentIn } from "../play/match.js";
import { t } from "../text/translate.js";
import { byId, html, typedById } from "./dom.js";
import { iconButton } from "./labels.js";
import { computerName } from "./names.js";
import { shieldLastTap } from "./shield.js";

/** @import { Seating } from "../play/match.js" */
/** @import { Play } from "../play/play.js" */

/**
 * An option is one radio button.
 * @typedef {object} Option
 * @property {string} value
 * @property {string} label
 * @property {string} [note] a smaller line under the label
 * @property {boolean} [disabled]
 */

const hasMouse = matchMedia("(hover: hover) and (pointer: fine)");
const RULES = /** @type {const} */ ([
  "ruleLine",
  "ruleSegment",
  "ruleTouch",
  "ruleEnergy",
  "ruleEnd",
]);

/**
 * Give the dialog `#NAME-dialog` its heading, and open it from the button `#open-NAME`.
 * @param {string} name
 * @param {() => void} fill called before each opening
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
  closeFromOutside(dialog);
  new MutationObserver(shieldLastTap).observe(dialog, { attributeFilter: ["open"] });
  // Back and Forward change the game that it is about.
  window.addEventListener("popstate", () => dialog.close());
  byId(`open-${name}`)?.addEventListener("click", () => {
    fill();
    showDialog(dialog);
  });
  return dialog;
}

/** @param {HTMLDialogElement} dialog */
export function showDialog(dialog) {
  dialog.showModal();
  dialog.scrollTop = 0; // the focus on its main button may have scrolled it
}

/**
 * Close a dialog at a click outside it. A drag that only ends there, as in selecting a field's
 * text, is no such click.
 * @param {HTMLDialogElement} dialog
 */
function closeFromOutside(dialog) {
  const isOutside = (/** @type {MouseEvent} */ { target, clientX: x, clientY: y }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    return target === dialog && (x < left || x > right || y < top || y > bottom);
  };
  let beganOutside = false;
  dialog.addEventListener("pointerdown", (event) => {
    beganOutside = isOutside(event);
  });
  dialog.addEventListener("click", (event) => {
    if (beganOutside && isOutside(event)) dialog.close();
  });
}

/**
 * Fill an element with radio buttons.
 * @param {string} id
 * @param {string} name
 * @param {Option[]} options
 * @param {string} chosen
 */
export function fillChoices(id, name, options, chosen) {
  const labels = options.map(({ value, label, note, disabled = false }) => {
    const input = html("input", { type: "radio", name, value });
    input.checked = value === chosen;
    input.disabled = disabled;
    const element = html("label", {}, input, label);
    if (note) element.append(html("small", {}, note));
    return element;
  });
  byId(id).replaceChildren(...labels);
}

/** @param {Seating} seating */
function whoPlays(seating) {
  const opponent = opponentIn(seating);
  if (!opponent) return t("againstPerson");
  if (isWatched(seating)) return t("watching");
  // The sentence says that it is the computer, and in Chinese a level's full name does too.
  const level = opponent.model?.name ? computerName(opponent) : t(opponent.level);
  return t("againstComputer", { level });
}

/** @param {Play} play */
export function connectRulesDialog(play) {
  const fill = () => {
    const { position } = play;
    const { m, alpha, Emax } = position.rules;
    const values = { m, keep: Number((100 * alpha).toFixed(2)), cap: Emax };
    byId("rule-list").replaceChildren(...RULES.map((key) => html("li", {}, t(key, values))));
    byId("how-to-move").textContent = t(hasMouse.matches ? "moveByMouse" : "moveByTouch");
    byId("rules-opponent").textContent = whoPlays(play.seating);
  };
  const dialog = connectDialog("rules", fill);
  play.addEventListener("change", () => {
    if (dialog.open) fill();
  });
}
