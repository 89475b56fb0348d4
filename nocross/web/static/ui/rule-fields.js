// The rules in New game: the usual board sizes in view, and a field for each rule folded away.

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

/** With a decimal comma too, unless it may be marking thousands. What is no number stays text. @param {string} name */
function typedIn(name) {
  const text = field(name).value.normalize("NFKC").trim();
  const isNumber = /^[-+]?(\d+[.,。]?\d*|[.,。]\d+)(e[-+]?\d+)?$/i.test(text);
  return isNumber && !/^[1-9]\d*,\d{3}$/.test(text) ? Number(text.replace(/[,。]/, ".")) : text;
}

export class RuleFields {
  #play;

  /** @param {Play} play @param {() => void} onChange */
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
    more.addEventListener("toggle", () => more.open && more.scrollIntoView({ block: "nearest" }));
    onClick("usual-rules", () => {
      this.fill(play.siteRules);
      onChange();
    });
  }

  /** What the fields hold, or why that is not allowed. */
  get rules() {
    const given = NAMES.map((name) => [name, typedIn(name)]);
    return orRefusal(checkedRules, Object.fromEntries(given));
  }

  /** @param {Rules} rules */
  hold(rules) {
    return NAMES.every((name) => typedIn(name) === rules[name]);
  }

  /** @param {Rules} rules */
  fill(rules) {
    for (const name of NAMES) field(name).value = String(rules[name]);
    this.#offerSizes();
    this.#describe();
  }

  /** @param {Refusal} refusal */
  pointOut(refusal) {
    typedById("more-rules", HTMLDetailsElement).open = true;
    field(refusal.values.name).focus();
  }

  #offerSizes() {
    const { rules } = this;
    const chosen = rules instanceof Refusal ? [] : [rules.n];
    const sizes = [...new Set([...SIZES, this.#play.siteRules.n, ...chosen])].sort((a, b) => a - b);
    const boards = sizes.map((n) => ({ value: String(n), label: `${n}×${n}` }));
    fillChoices("sizes", "size", boards, String(typedIn("n")));
  }

  /** Unusual energy shows even while the fields are folded away. */
  #describe() {
    const { rules } = this;
    const isRefused = rules instanceof Refusal;
    const usual = this.#play.siteRules;
    const unusual = NAMES.flatMap((name) =>
      isRefused || name === "n" || rules[name] === usual[name] ? [] : `${name} = ${rules[name]}`,
    );
    byId("unusual-rules").textContent = unusual.join(", ");
    byId("rule-refusal").textContent = isRefused ? t(rules.key, rules.values) : "";
    for (const name of NAMES) {
      field(name).setAttribute("aria-invalid", String(isRefused && rules.values.name === name));
    }
  }
}
