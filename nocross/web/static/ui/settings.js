// Language, appearance and whether the estimate shows.

import { checkedPreferences, PREFERENCES } from "../play/saved.js";
import { setLanguage, t } from "../text/translate.js";
import { connectDialog, fillChoices } from "./dialogs.js";
import { typedById } from "./dom.js";
import { fillLabels } from "./labels.js";

/** @import { Preferences } from "../play/saved.js" */

const OWN_NAMES = { en: "English", zh: "中文" };

/** @param {Preferences} preferences */
export function applyPreferences({ language, theme }) {
  const browsers = navigator.languages.find((tag) => /^(en|zh)\b/.test(tag))?.startsWith("zh")
    ? "zh"
    : "en";
  const chosen = language === "auto" ? browsers : language;
  setLanguage(chosen);
  document.documentElement.lang = chosen === "zh" ? "zh-Hans" : "en";
  document.documentElement.dataset.theme = theme;
  fillLabels();
}

/** @param {Preferences} preferences changed in place @param {() => void} onChange */
export function connectSettingsDialog(preferences, onChange) {
  const form = typedById("settings-form", HTMLFormElement);
  const fill = () => {
    for (const name of /** @type {(keyof Preferences)[]} */ (Object.keys(PREFERENCES))) {
      const options = PREFERENCES[name].map((value) => ({
        value,
        label: value === "en" || value === "zh" ? OWN_NAMES[value] : t(value),
      }));
      fillChoices(`${name}s`, name, options, preferences[name]);
    }
  };
  connectDialog("settings", fill);
  form.addEventListener("change", ({ target }) => {
    const { name } = /** @type {HTMLInputElement} */ (target);
    Object.assign(preferences, checkedPreferences(Object.fromEntries(new FormData(form))));
    applyPreferences(preferences);
    fill();
    /** @type {HTMLElement} */ (form.querySelector(`[name=${name}]:checked`)).focus();
    onChange();
  });
}
