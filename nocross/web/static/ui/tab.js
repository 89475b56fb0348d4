// Which stored game this tab shows. Its id is in the history entry, so a reload keeps the game and
// Back returns to the one before.

import { Position } from "../game/position.js";
import { findGame, listGames, newGameId, takeOverVersion1 } from "../play/library.js";
import { isComputersTurn, opponentIn } from "../play/match.js";
import { readSaved, savedText, skimSaved } from "../play/saved.js";
import { orRefusal, Refusal } from "../text/refusal.js";
import { dismiss, notify, notifyRefusal } from "./notices.js";
import { onStoredElsewhere, store } from "./storage.js";

/** @import { Match } from "../play/match.js" */
/** @import { Play } from "../play/play.js" */

export class Tab {
  id = newGameId();
  /** What was stored under `id` when this tab last read or wrote it. @type {string | null} */
  #known = null;
  #play;

  /** @param {Play} play */
  constructor(play) {
    this.#play = play;
    play.addEventListener("move", () => this.#save());
    play.addEventListener("begin", () => {
      this.#leave();
      this.#point(newGameId(), null);
      this.#save();
    });
    window.addEventListener("popstate", ({ state }) => state?.game && this.#show(state.game));
    onStoredElsewhere(() => this.#follow());
  }

  get hasMoves() {
    return this.#known !== null && skimSaved(this.#known).path.length > 0;
  }

  /** Show this tab's game from before a reload, or else the one played last. */
  restore() {
    const takenOver = takeOverVersion1(store);
    const latest = () => listGames(store).find(({ summary }) => !(summary instanceof Refusal))?.id;
    this.#show(history.state?.game ?? takenOver ?? latest() ?? this.id);
  }

  /** @param {string} id of a stored game */
  reopen(id) {
    if (id === this.id) return;
    this.#leave();
    this.#show(id);
  }

  /**
   * Show a game from outside, which is stored once however often it is opened.
   * @param {Match} match @param {boolean} [hasOwnEntry] whether the browser has made a history entry
   */
  open(match, hasOwnEntry = false) {
    const found = findGame(store, match);
    if (!hasOwnEntry && found !== this.id) this.#leave();
    const id = found ?? newGameId();
    store.set(id, savedText(match, Date.now()));
    this.#show(id);
  }

  /** @param {string} id */
  delete(id) {
    store.remove(id);
    if (id === this.id) this.#show(id);
  }

  /** Make the present history entry lead to the present game, and take any link out of it. */
  claimEntry() {
    // Left in the address, a link would open again on a reload, in place of the later moves.
    history.replaceState({ game: this.id }, "", location.pathname + location.search);
  }

  /** Leave the present game where Back finds it, unless it has no moves. */
  #leave() {
    if (this.hasMoves) history.pushState(null, "");
    else if (store.get(this.id) === this.#known) store.remove(this.id);
  }

  /** @param {string} id @param {string | null} text */
  #point(id, text) {
    this.id = id;
    this.#known = text;
    this.claimEntry();
  }

  /** A game that is gone or damaged leaves a blank board. @param {string} id */
  #show(id) {
    dismiss("game");
    const text = store.get(id);
    const saved = text === null ? null : orRefusal(readSaved, text);
    if (saved instanceof Refusal) notifyRefusal("storage", saved, "badSave");
    if (saved === null || saved instanceof Refusal) {
      const { match, position } = this.#play;
      this.#point(newGameId(), null);
      this.#play.show({
        ...match,
        players: null,
        computers: [null, opponentIn(match)],
        position: new Position(position.rules),
      });
    } else {
      this.#point(id, text);
      this.#play.show(saved.match);
    }
  }

  #save() {
    dismiss("game");
    const stored = store.get(this.id);
    if (stored !== null && stored !== this.#known) {
      this.#point(newGameId(), null);
      notify("game", { key: "keptApart" });
    }
    this.#known = savedText(this.#play.match, Date.now());
    store.set(this.id, this.#known);
  }

  /** Take up another tab's moves, once the computer has answered there: it must not answer twice. */
  #follow() {
    const text = store.get(this.id);
    if (text === null || text === this.#known) return;
    const saved = orRefusal(readSaved, text);
    if (saved instanceof Refusal || isComputersTurn(saved.match)) return;
    this.#known = text;
    this.#play.show(saved.match);
  }
}
