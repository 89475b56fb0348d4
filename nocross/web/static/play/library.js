// The visitor's games, each stored under a name of its own.
//
// One rule keeps every move: a stored line gives way only to a line that contains it, and any other
// goes under a new name. What the storage refuses waits in `unsaved`, and is held to the same rule
// each time it is tried again.

import { changePreferences, hasPreferences } from "./preferences.js";
import { contains, readSaved, savedText, skimSaved } from "./saved.js";

/** @import { Summary } from "./saved.js" */

/**
 * Texts by name. `set` tells whether the text will outlast the page.
 * @typedef {object} Store
 * @property {() => string[]} names
 * @property {(name: string) => string | null} get
 * @property {(name: string, text: string) => boolean} set
 * @property {(name: string) => void} remove
 */

/** @typedef {{id: string, text: string, summary: Summary}} Entry */

const GAME = "game ";
const TELLING_MOVES = 2; // a start point alone does not say which game it is
const VERSION_1 = { name: "", id: `${GAME}1` }; // of its only game, then and now

/** Plain HTTP has no `crypto.randomUUID`. */
export const newGameId = () => GAME + crypto.getRandomValues(new Uint32Array(2)).join("-");

/** @param {Summary} summary */
const signature = ({ rules, path, players, forfeit, computers, stints }) =>
  JSON.stringify([rules, path, players, forfeit, computers, stints]);

/** @param {Summary} summary */
const playersOf = ({ players, computers, stints }) => JSON.stringify([players, computers, stints]);

export class Library {
  /** Texts by id. @type {Map<string, string>} */
  unsaved = new Map();
  /** @type {Set<string>} */
  deleted = new Set();
  #store;

  /** @param {Store} store */
  constructor(store) {
    this.#store = store;
  }

  /** @param {string} id */
  text(id) {
    return this.unsaved.get(id) ?? this.#store.get(id);
  }

  /** The one played last comes first. @returns {Entry[]} */
  list() {
    return [...new Set([...this.#store.names(), ...this.unsaved.keys()])]
      .filter((name) => name.startsWith(GAME))
      .map((id) => {
        const text = this.text(id) ?? "";
        return { id, text, summary: skimSaved(text) };
      })
      .sort((a, b) => b.summary.played - a.summary.played);
  }

  /** The id of a game with the same moves and players, or else a new one. @param {string} text */
  idFor(text) {
    const wanted = skimSaved(text);
    const isSame = (/** @type {Entry} */ entry) =>
      signature(entry.summary) === signature(wanted) && contains(text, entry.text);
    return this.list().find(isSame)?.id ?? newGameId();
  }

  /**
   * The same players' stored game of which this is the same, a later or an earlier stage, as are
   * the links of a game played by post. Of several, it is the same stage, or else the longest.
   * @param {string} text
   */
  otherStageOf(text) {
    const wanted = skimSaved(text);
    const stages = this.list().filter((entry) => {
      if (playersOf(entry.summary) !== playersOf(wanted)) return false;
      const lengths = [entry.summary.path.length, wanted.path.length];
      const isTelling = lengths[0] === lengths[1] || Math.min(...lengths) >= TELLING_MOVES;
      return isTelling && (contains(text, entry.text) || contains(entry.text, text));
    });
    stages.sort((a, b) => b.summary.path.length - a.summary.path.length);
    return stages.find(({ summary }) => summary.path.length === wanted.path.length) ?? stages.at(0);
  }

  /** @param {string} id @param {string} text @returns {string} the id that it got */
  keep(id, text) {
    this.#settle();
    const place = this.#queue(id, text);
    this.retry();
    return place;
  }

  /** Take in games that may be here already, whole or in part. @param {Iterable<[string, string]>} games ids and texts */
  merge(games) {
    for (const [id, text] of games) {
      const present = this.text(id);
      if (present === null || !contains(present, text)) {
        this.#queue(id.startsWith(GAME) ? id : this.idFor(text), text);
      }
    }
    this.retry();
  }

  /** Store what is unsaved, as far as there is room. */
  retry() {
    this.#settle();
    for (const [id, text] of this.unsaved) {
      if (this.#store.set(id, text)) this.unsaved.delete(id);
    }
  }

  /** Return whether it is gone: it stays if it has gained moves since it was `seen`. @param {string} id @param {string} seen its text */
  delete(id, seen) {
    if (contains(seen, this.unsaved.get(id) ?? seen)) this.unsaved.delete(id);
    if (contains(seen, this.#store.get(id) ?? seen)) this.#store.remove(id);
    this.deleted.add(id);
    return this.text(id) === null;
  }

  /**
   * Move what version 1 saved to where it now belongs, unchanged if it is damaged.
   * @param {Store} settings where its preferences go
   */
  takeOverVersion1(settings) {
    const store = this.#store;
    const text = store.get(VERSION_1.name);
    if (text === null) return;
    const { fault, match, preferences } = readSaved(text);
    const areSettled = fault || hasPreferences(store) || changePreferences(settings, preferences);
    this.merge([[VERSION_1.id, fault ? text : savedText(match)]]);
    if (areSettled && this.unsaved.size === 0) store.remove(VERSION_1.name);
  }

  /** @param {string} id @param {string} text */
  #queue(id, text) {
    const place = contains(text, this.text(id) ?? text) ? id : this.idFor(text);
    this.unsaved.set(place, text);
    return place;
  }

  /** Another tab may have stored other moves under an unsaved game's id. */
  #settle() {
    for (const [id, text] of [...this.unsaved]) {
      const stored = this.#store.get(id);
      if (stored === null || contains(text, stored)) continue;
      this.unsaved.delete(id);
      if (!contains(stored, text)) this.#queue(id, text);
    }
  }
}
