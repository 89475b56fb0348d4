// The library holds the visitor's games, each stored under a name of its own.
//
// One rule keeps every move: a stored line gives way only to a line that contains it, and any other
// goes under a new name. What the storage refuses waits in `unsaved`, and is held to the same rule
// each time it is tried again.

import { changePreferences, hasPreferences } from "./preferences.js";
import { contains, readSaved, savedText, skimSaved } from "./saved.js";

/** @import { Summary } from "./saved.js" */

/**
 * A store keeps texts by name.
 * @typedef {object} Store
 * @property {() => string[]} names lists the names in use
 * @property {(name: string) => string | null} get gives null for a name that is not in use
 * @property {(name: string, text: string) => boolean} set tells whether the text will outlast the
 *   page
 * @property {(name: string) => void} remove
 */

/**
 * @typedef {object} Entry
 * @property {string} id the game's name in the store
 * @property {string} text the game as it is stored
 * @property {Summary} summary what can be read from that text
 */

const GAME = "game ";
const TELLING_MOVES = 2; // a start point alone does not say which game it is
/** Version 1 kept its only game under this `name`, and that game now gets this `id`. */
const VERSION_1 = { name: "", id: `${GAME}1` };

/** Return a random id. Plain HTTP has no `crypto.randomUUID`. */
export const newGameId = () => GAME + crypto.getRandomValues(new Uint32Array(2)).join("-");

/**
 * Return a text that is equal for games with the same moves and players.
 * @param {Summary} summary
 */
const signature = ({ rules, path, players, forfeit, computers, stints }) =>
  JSON.stringify([rules, path, players, forfeit, computers, stints]);

/**
 * Return a text that is equal for games with the same players.
 * @param {Summary} summary
 */
const playersOf = ({ players, computers, stints }) => JSON.stringify([players, computers, stints]);

export class Library {
  /**
   * These are the texts that the store has refused, by their ids.
   * @type {Map<string, string>}
   */
  unsaved = new Map();
  /**
   * These are the ids of the games that this page was asked to delete.
   * @type {Set<string>}
   */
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

  /**
   * Return all the games. The one played last comes first.
   * @returns {Entry[]}
   */
  list() {
    const names = new Set([...this.#store.names(), ...this.unsaved.keys()]);
    const ids = [...names].filter((name) => name.startsWith(GAME));
    const entries = ids.map((id) => {
      const text = this.text(id) ?? "";
      return { id, text, summary: skimSaved(text) };
    });
    return entries.sort((a, b) => b.summary.played - a.summary.played);
  }

  /**
   * Return the id of a game with the same moves and players, or else a new one.
   * @param {string} text
   */
  idFor(text) {
    const wanted = skimSaved(text);
    const isSame = (/** @type {Entry} */ entry) =>
      signature(entry.summary) === signature(wanted) && contains(text, entry.text);
    return this.list().find(isSame)?.id ?? newGameId();
  }

  /**
   * Return the same players' stored game of which this is the same, a later or an earlier stage.
   * The links of a game played by post are such stages. Of several, it takes the same stage, or
   * else the longest.
   * @param {string} text
   */
  otherStageOf(text) {
    const wanted = skimSaved(text);
    const stages = this.list().filter((entry) => {
      if (playersOf(entry.summary) !== playersOf(wanted)) return false;
      const stored = entry.summary.path.length;
      const given = wanted.path.length;
      const isTelling = stored === given || Math.min(stored, given) >= TELLING_MOVES;
      return isTelling && (contains(text, entry.text) || contains(entry.text, text));
    });
    stages.sort((a, b) => b.summary.path.length - a.summary.path.length);
    return stages.find(({ summary }) => summary.path.length === wanted.path.length) ?? stages.at(0);
  }

  /**
   * Store a game, under another id if it would cost the stored one a move.
   * @param {string} id
   * @param {string} text
   * @returns {string} the id that it got
   */
  keep(id, text) {
    this.#settle();
    const place = this.#queue(id, text);
    this.retry();
    return place;
  }

  /**
   * Take in games that may be here already, whole or in part.
   * @param {Iterable<[string, string]>} games ids and texts
   */
  merge(games) {
    for (const [id, text] of games) {
      const present = this.text(id);
      if (present === null || !contains(present, text)) {
        this.#queue(id.startsWith(GAME) ? id : this.idFor(text), text);
      }
    }
    this.retry();
  }

  /** Store what is unsaved, as far as there is space. */
  retry() {
    this.#settle();
    for (const [id, text] of this.unsaved) {
      if (this.#store.set(id, text)) this.unsaved.delete(id);
    }
  }

  /**
   * Delete a game, and return whether it is gone. It stays if it has gained moves since it was
   * seen.
   * @param {string} id
   * @param {string} seen its text at that time
   */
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
    // The old text goes only once nothing in it could be lost.
    let areSettled = Boolean(fault) || hasPreferences(store);
    if (!areSettled) areSettled = changePreferences(settings, preferences);
    this.merge([[VERSION_1.id, fault ? text : savedText(match)]]);
    if (areSettled && this.unsaved.size === 0) store.remove(VERSION_1.name);
  }

  /**
   * Add a game to the unsaved ones, and return the id that it got.
   * @param {string} id
   * @param {string} text
   */
  #queue(id, text) {
    const place = contains(text, this.text(id) ?? text) ? id : this.idFor(text);
    this.unsaved.set(place, text);
    return place;
  }

  /**
   * Hold the unsaved games to the rule again, since another tab may have stored other moves under
   * their ids.
   */
  #settle() {
    for (const [id, text] of [...this.unsaved]) {
      const stored = this.#store.get(id);
      if (stored === null || contains(text, stored)) continue;
      this.unsaved.delete(id);
      if (!contains(stored, text)) this.#queue(id, text);
    }
  }
}
