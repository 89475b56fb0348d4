// The visitor's games. Each is stored under a name of its own, so saving one cannot harm another.

import { orRefusal, Refusal } from "../text/refusal.js";
import { changePreferences, hasPreferences } from "./preferences.js";
import { readSaved, savedText, skimSaved } from "./saved.js";

/** @import { Match } from "./match.js" */
/** @import { Summary } from "./saved.js" */

/**
 * Texts by name. `set` tells whether the text will outlast the page.
 * @typedef {object} Store
 * @property {() => string[]} names
 * @property {(name: string) => string | null} get
 * @property {(name: string, text: string) => boolean} set
 * @property {(name: string) => void} remove
 */

/** @typedef {{id: string, text: string, summary: Summary | Refusal}} Entry */

const GAME = "game ";
const VERSION_1 = ""; // the name of its only game

/** Plain HTTP has no `crypto.randomUUID`. */
export const newGameId = () => GAME + crypto.getRandomValues(new Uint32Array(2)).join("-");

/** The one played last comes first, and those that cannot be read come last. @param {Store} store @returns {Entry[]} */
export function listGames(store) {
  const played = (/** @type {Entry} */ { summary }) =>
    summary instanceof Refusal ? -1 : summary.played;
  return store
    .names()
    .filter((name) => name.startsWith(GAME))
    .map((id) => {
      const text = store.get(id) ?? "";
      return { id, text, summary: orRefusal(skimSaved, text) };
    })
    .sort((a, b) => played(b) - played(a));
}

/** The id of a stored game with the same moves and players, if there is one. @param {Store} store @param {Match} match */
export function findGame(store, match) {
  const isSame = (/** @type {Entry} */ { text, summary }) =>
    !(summary instanceof Refusal) &&
    summary.path.length === match.position.moves.length &&
    text === savedText(match, summary.played);
  return listGames(store).find(isSame)?.id;
}

/**
 * Move what version 1 saved to where it now belongs, unchanged if it cannot be read.
 * @param {Store} store @returns {string | undefined} the game's id
 */
export function takeOverVersion1(store) {
  const text = store.get(VERSION_1);
  if (text === null) return undefined;
  const saved = orRefusal(readSaved, text);
  const isReadable = !(saved instanceof Refusal);
  if (isReadable && !hasPreferences(store)) changePreferences(store, saved.preferences);
  const id = (isReadable && findGame(store, saved.match)) || newGameId();
  if (store.set(id, isReadable ? savedText(saved.match, Date.now()) : text)) {
    store.remove(VERSION_1);
  }
  return id;
}
