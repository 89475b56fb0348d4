// The visitor's settings are stored apart from any game.

const NAME = "preferences";
const VERSION = 2; // version 1 kept them inside the saved game

/** @import { Store } from "./library.js" */

/** These are each preference's values, with the default first. */
export const PREFERENCES = /** @type {const} */ ({
  language: ["auto", "en", "zh"],
  theme: ["auto", "light", "dark"],
  estimate: ["show", "hide"],
});

/**
 * @typedef {{[Name in keyof typeof PREFERENCES]: (typeof PREFERENCES)[Name][number]}} Preferences
 */

/**
 * Return the preferences, with the default wherever a value is missing or unknown.
 * @param {unknown} given
 */
export function checkedPreferences(given) {
  const entries = Object.entries(PREFERENCES).map(([name, values]) => {
    const chosen = values.find((value) => value === Object(given)[name]);
    return [name, chosen ?? values[0]];
  });
  return /** @type {Preferences} */ (Object.fromEntries(entries));
}

/** @param {Store} store */
export const hasPreferences = (store) => store.get(NAME) !== null;

/** @param {Store} store */
export function storedPreferences(store) {
  try {
    return checkedPreferences(JSON.parse(store.get(NAME) ?? "{}"));
  } catch {
    return checkedPreferences({});
  }
}

/**
 * Store some preferences, and return whether they will last. The others stay as they are stored,
 * since another tab may have set them.
 * @param {Store} store
 * @param {object} changes
 */
export function changePreferences(store, changes) {
  const preferences = checkedPreferences({ ...storedPreferences(store), ...changes });
  return store.set(NAME, JSON.stringify({ version: VERSION, ...preferences }));
}
