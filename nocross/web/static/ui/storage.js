// Reads and writes the browser's storage, which may refuse to keep anything.

import { Library } from "../play/library.js";

/** @import { Store } from "../play/library.js" */

// Sites under different paths of one host each keep their own games. boot.js knows these keys too.
const SITE = `nocross:${new URL(".", location.href).pathname}`;
const keyOf = (/** @type {string} */ name) => `${SITE} ${name}`.trimEnd();

/**
 * Return what a use of the storage gives, or null if the browser refuses it.
 * @template T
 * @param {() => T} use
 * @returns {T | null}
 */
function ifAllowed(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

/** @type {Store} */
const browsers = {
  names() {
    const keys = ifAllowed(() => Object.keys(localStorage)) ?? [];
    const own = keys.filter((key) => key.startsWith(`${SITE} `));
    return own.map((key) => key.slice(SITE.length + 1));
  },
  get: (name) => ifAllowed(() => localStorage.getItem(keyOf(name))),
  set: (name, text) => ifAllowed(() => localStorage.setItem(keyOf(name), text)) !== null,
  remove: (name) => ifAllowed(() => localStorage.removeItem(keyOf(name))),
};

export const library = new Library(browsers);

/** @type {Map<string, string>} */
const refused = new Map();

/**
 * This store is for settings. One that is refused still holds until a reload.
 * @type {Store}
 */
export const store = {
  ...browsers,
  get: (name) => refused.get(name) ?? browsers.get(name),
  set(name, text) {
    const isSaved = browsers.set(name, text);
    if (isSaved) refused.delete(name);
    else refused.set(name, text);
    return isSaved;
  },
};

/**
 * This keeps, for each game, the move that this tab's review shows. That is null while the review
 * leads, and undefined outside one. The history entry cannot hold it, since Safari limits how often
 * that may change.
 */
export const reviewPlaces = {
  /** @param {string} id */
  get(id) {
    const text = ifAllowed(() => sessionStorage.getItem(keyOf(`review ${id}`)));
    if (text === "null") return null;
    return /^\d+$/.test(`${text}`) ? Number(text) : undefined;
  },
  /**
   * @param {string} id
   * @param {number | null | undefined} place
   */
  set: (id, place) => ifAllowed(() => sessionStorage.setItem(keyOf(`review ${id}`), `${place}`)),
};

/**
 * This keeps the games that the storage refused, as ids and texts. A tab has space of its own for
 * them.
 */
export const tabsGames = {
  /** @returns {[string, string][]} */
  get: () => ifAllowed(() => [...JSON.parse(`${sessionStorage.getItem(keyOf("unsaved"))}`)]) ?? [],
  /**
   * Return whether they will last as long as the tab.
   * @param {[string, string][]} games
   */
  set: (games) =>
    ifAllowed(() => sessionStorage.setItem(keyOf("unsaved"), JSON.stringify(games))) !== null,
};

/**
 * Call back whenever another tab may have stored something.
 * @param {() => void} listener
 */
export function onStoredElsewhere(listener) {
  window.addEventListener("storage", listener);
  // A page that comes back from the browser's cache has missed those events.
  window.addEventListener("pageshow", ({ persisted }) => {
    if (persisted) listener();
  });
}
