// The settings are the language, the appearance and whether the estimate shows.

import { changePreferences, PREFERENCES, storedPreferences } from "../play/preferences.js";
import { setLanguage, t } from "../text/translate.js";
import { connectDialog, fillChoices } from "./dialogs.js";
import { byId } from "./dom.js";
import { fillLabels } from "./labels.js";
import { notify } from "./notices.js";
import { onStoredElsewhere, store } from "./storage.js";

/** @import { Preferences } from "../play/preferences.js" */

const OWN_NAMES = { en: "English", zh: "中文" };
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** Return the first of the browser's languages that the page has, or else English. */
function browsersLanguage() {
  const tag = navigator.languages.find((each) => /^(en|zh)\b/.test(each));
  return tag?.startsWith("zh") ? "zh" : "en";
}

export class Settings {
  preferences = storedPreferences(store);
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    connectDialog("settings", () => this.#fillDialog());
    const form = byId("settings-form");
    form.addEventListener("change", ({ target }) => {
      const { name, value } = /** @type {HTMLInputElement} */ (target);
      const isSaved = changePreferences(store, { [name]: value });
      if (!isSaved) notify("site", { key: "settingNotSaved" });
      this.apply();
      /** @type {HTMLElement} */ (form.querySelector(`[name=${name}]:checked`)).focus();
    });
    prefersDark.addEventListener("change", () => this.apply());
    onStoredElsewhere(() => {
      const stored = storedPreferences(store);
      if (JSON.stringify(stored) !== JSON.stringify(this.preferences)) this.apply();
    });
  }

  /** Make the page follow what is stored. */
  apply() {
    this.preferences = storedPreferences(store);
    const { language, theme } = this.preferences;
    const chosen = language === "auto" ? browsersLanguage() : language;
    const systemTheme = prefersDark.matches ? "dark" : "light";
    setLanguage(chosen);
    document.documentElement.lang = chosen === "zh" ? "zh-Hans" : "en";
    document.documentElement.dataset.theme = theme === "auto" ? systemTheme : theme;
    fillLabels();
    this.#fillDialog();
    this.#onChange();
  }

  #fillDialog() {
    for (const name of /** @type {(keyof Preferences)[]} */ (Object.keys(PREFERENCES))) {
      const options = PREFERENCES[name].map((value) => ({
        value,
        label: value === "en" || value === "zh" ? OWN_NAMES[value] : t(value),
      }));
      fillChoices(`${name}s`, name, options, this.preferences[name]);
    }
  }
}
