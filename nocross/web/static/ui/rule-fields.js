// New game has these fields for the rules: the usual board sizes in view, and a field for each rule
// folded away.

import { checkedRules, DEFAULT_RULES } from "../game/rules.js";
import { orRefusal, Refusal } from "../text/refusal.js";
import { t } from "../text/translate.js";
import { fillChoices } from "./dialogs.js";
import { byId, onClick, typedById } from "./dom.js";

/** @import { Rules } from "../game/rules.js" */
/** @import { Play } from "../play/play.js" */

const SIZES = [5, 9, 14];
const NAMES = /** @type {(keyof Rules)[]} */ (Object.keys(DEFAULT_RULES));

const field = (/** @type {unknown} */ name) => typedById(`rule-${name}`, HTMLInputElement);

/**
 * Return the number in a field, or its text if it has none. A decimal comma counts, unless it may
 * be marking thousands.
 * @param {string} name
 */
function typedIn(name) {
  const text = field(name).value.normalize("NFKC").trim();
  const isNumber = /^[-+]?(\d+[.,。]?\d*|[.,。]\d+)(e[-+]?\d+)?$/i.test(text);
  const mayMarkThousands = /^[1-9]\d*,\d{3}$/.test(text);
  if (!isNumber || mayMarkThousands) return text;
  return Number(text.replace(/[,。]/, "."));
}

export class RuleFields {
  #play;

  /**
   * @param {Play} play
   * @param {() => void} onChange
   */
  constructor(play, onChange) {
    this.#play = play;
    byId("sizes").addEventListener("change", ({ target }) => {
      field("n").value = /** @type {HTMLInputElement} */ (target).value;
      this.#describe();
      onChange();
    });
    byId("more-rules").addEventListener("input", () => {
      this.#offerSizes();
      this.#describe();
      onChange();
    });
    const more = typedById("more-rules", HTMLDetailsElement);
    more.addEventListener("toggle", () => {
      if (more.open) more.scrollIntoView({ block: "nearest" });
    });
    onClick("usual-rules", () => {
      this.fill(play.siteRules);
      onChange();
    });
  }

  /** These are the rules that the fields hold, or else why they are not allowed. */
  get rules() {
    const given = NAMES.map((name) => [name, typedIn(name)]);
    return orRefusal(checkedRules, Object.fromEntries(given));
  }

  /**
   * Return whether the fields hold just these rules.
   * @param {Rules} rules
   */
  hold(rules) {
    return NAMES.every((name) => typedIn(name) === rules[name]);
  }

  /** @param {Rules} rules */
  fill(rules) {
    for (const name of NAMES) field(name).value = String(rules[name]);
    this.#offerSizes();
    this.#describe();
  }

  /**
   * Unfold the fields, and go to the one that was refused.
   * @param {Refusal} refusal
   */
  pointOut(refusal) {
    typedById("more-rules", HTMLDetailsElement).open = true;
    field(refusal.values.name).focus();
  }

  #offerSizes() {
    const { rules } = this;
    const offered = new Set([...SIZES, this.#play.siteRules.n]);
    if (!(rules instanceof Refusal)) offered.add(rules.n);
    const sizes = [...offered].sort((a, b) => a - b);
    const boards = sizes.map((n) => ({ value: String(n), label: `${n}×${n}` }));
    fillChoices("sizes", "size", boards, String(typedIn("n")));
  }

  /**
   * Show a refusal, or the unusual energy rules. Those show even while the fields are folded away.
   */
  #describe() {
    const { rules } = this;
    const isRefused = rules instanceof Refusal;
    const usual = this.#play.siteRules;
    const unusual = isRefused
      ? []
      : NAMES.filter((name) => name !== "n" && rules[name] !== usual[name]);
    const described = unusual.map((name) => `${name} = ${typedIn(name)}`);
    byId("unusual-rules").textContent = described.join(", ");
    byId("rule-refusal").textContent = isRefused ? t(rules.key, rules.values) : "";
    for (const name of NAMES) {
      field(name).setAttribute("aria-invalid", String(isRefused && rules.values.name === name));
    }
  }
}
