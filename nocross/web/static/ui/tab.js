// Keeps track of which stored game this tab shows. Its id is in the history entry, so a reload
// keeps the game and Back returns to the one before. The games that the storage refused are in the
// tab's own storage, or in the history entry where that is off as well.

import { Position } from "../game/position.js";
import { newGameId } from "../play/library.js";
import { isComputersTurn, opponentIn } from "../play/match.js";
import { contains, readSaved, savedText, skimSaved, withAllRedone } from "../play/saved.js";
import { linkFragment } from "../records/link.js";
import { faultMessage } from "./game-rows.js";
import { dismiss, notify } from "./notices.js";
import { library, onStoredElsewhere, store, tabsGames } from "./storage.js";

/** @import { Match } from "../play/match.js" */
/** @import { Play } from "../play/play.js" */

const RETRY_MILLISECONDS = 2000;

/**
 * A tab announces "show" when it puts a stored game on the board, and "change" when what is saved
 * may have changed.
 */
export class Tab extends EventTarget {
  id = newGameId();
  /**
   * This was stored under `id` when this tab last read or wrote it.
   * @type {string | null}
   */
  #known = null;
  /**
   * This has what this tab last wrote of each game, by its id.
   * @type {Map<string, string>}
   */
  #written = new Map();
  /**
   * This says whether the games that are not saved outlast a visit to another address in this tab.
   */
  keepsUnsaved = true;
  #play;

  /** @param {Play} play */
  constructor(play) {
    super();
    this.#play = play;
    play.addEventListener("move", () => this.#save());
    play.addEventListener("begin", () => {
      this.#leave();
      this.#point(newGameId(), null);
      this.#save();
    });
    window.addEventListener("popstate", ({ state }) => {
      if (!state?.game) return;
      this.#takeUpUnsaved();
      this.#show(state.game);
    });
    // While this page lay in the browser's cache, a later one in this tab may have added to them.
    window.addEventListener("pageshow", ({ persisted }) => {
      if (persisted) this.#takeUpUnsaved();
    });
    onStoredElsewhere(() => this.catchUp());
    // Nothing announces that the storage has space again.
    setInterval(() => {
      if (library.unsaved.size > 0) this.catchUp();
    }, RETRY_MILLISECONDS);
    window.addEventListener("pagehide", () => library.retry());
  }

  get hasMoves() {
    return this.#known !== null && skimSaved(this.#known).path.length > 0;
  }

  /**
   * This is the id of the visitor's own game, which is the one on show unless that was only opened
   * here.
   */
  get ownGame() {
    if (this.#known === null || !skimSaved(this.#known).isOnlyOpened) {
      return this.hasMoves ? this.id : undefined;
    }
    const own = library.list().filter(({ summary }) => !summary.isOnlyOpened);
    return own.find(({ summary }) => summary.path.length > 0)?.id;
  }

  /** This is the link in the address, unless this tab put it there. */
  get link() {
    return history.state?.game ? "" : location.hash;
  }

  /** Show this tab's game from before a reload, or else the one played last. */
  restore() {
    this.#takeUpUnsaved();
    library.takeOverVersion1(store);
    if (history.state?.game) return this.#show(history.state.game);
    const games = library.list();
    const latest = games.find(({ summary }) => !summary.fault || summary.path.length > 0);
    this.#show(latest?.id ?? this.id);
    // A damaged game that has lost its date may well be the last one too.
    const shownDate = latest?.summary.played ?? 0;
    const mayBeLater = (/** @type {number} */ played) => played === 0 || played >= shownDate;
    const lost = games.find(
      (game) => game !== latest && game.summary.fault && mayBeLater(game.summary.played),
    );
    if (lost) notify("damage", faultMessage(readSaved(lost.text), "isDamaged"));
  }

  /** @param {string} id of a stored game */
  reopen(id) {
    if (id === this.id) return;
    this.#leave();
    this.#show(id);
  }

  /**
   * Show a line to play on from, which is stored once however often it is asked for.
   * @param {Match} match
   */
  branch(match) {
    const text = savedText(match);
    this.#keepAndShow(library.idFor(text), text);
  }

  /**
   * Show a game from a link or a file. All the stages of one game are stored as one, and Redo leads
   * from an earlier stage to the later ones.
   * @param {Match} match
   * @param {boolean} [hasOwnEntry] whether the browser has made a history entry
   */
  open(match, hasOwnEntry) {
    const text = savedText(match, { isOnlyOpened: true });
    const stored = library.otherStageOf(text);
    if (!stored) return this.#keepAndShow(newGameId(), text, hasOwnEntry);
    const { whole, branchOf, isOnlyOpened } = readSaved(stored.text);
    const undone = whole.position.moves.slice(match.position.moves.length);
    const forfeit = match.forfeit ?? whole.forfeit;
    const merged = savedText({ ...match, forfeit }, { undone, branchOf, isOnlyOpened });
    this.#keepAndShow(stored.id, merged, hasOwnEntry);
  }

  /**
   * Delete a game. It stays if another tab has added moves to it since it was listed. The
   * computer's moves in this tab, behind the list, do not save it.
   * @param {string} id
   * @param {string} listed its text at that time
   */
  delete(id, listed) {
    const written = this.#written.get(id) ?? listed;
    const isGone = library.delete(id, contains(written, listed) ? written : listed);
    if (id === this.id) this.#show(id);
    this.catchUp();
    if (!isGone) notify("game", { key: "notDeleted" });
  }

  /** Store what was refused, and take up what other tabs have stored. */
  catchUp() {
    library.retry();
    const known = this.#known;
    const text = library.text(this.id);
    if (known !== null && text !== known) this.#follow(known, text);
    this.claimEntry();
  }

  /** Make the present history entry lead to the present game. */
  claimEntry() {
    const others = history.state?.game === this.id ? history.state : {};
    const unsaved = [...library.unsaved];
    this.keepsUnsaved = tabsGames.set(unsaved);
    const state = { ...others, game: this.id, unsaved: this.keepsUnsaved ? [] : unsaved };
    // The address holds a game only while nothing else does: a bookmark of it would miss later
    // moves.
    const link = library.unsaved.has(this.id) ? linkFragment(this.#play.position) : "";
    if (link !== location.hash || JSON.stringify(state) !== JSON.stringify(history.state)) {
      history.replaceState(state, "", location.pathname + location.search + link);
    }
    this.dispatchEvent(new Event("change"));
  }

  /**
   * @param {string} wantedId
   * @param {string} text
   */
  #keepAndShow(wantedId, text, hasOwnEntry = false) {
    const id = library.keep(wantedId, text);
    if (!hasOwnEntry && id !== this.id) this.#leave();
    this.#show(id);
  }

  #takeUpUnsaved() {
    /** @type {[string, string][]} */
    const games = [...tabsGames.get(), ...(history.state?.unsaved ?? [])];
    library.merge(games.filter(([id]) => !library.deleted.has(id)));
  }

  /** Leave the present game where Back finds it, unless it has no moves. */
  #leave() {
    if (this.hasMoves) history.pushState(null, "");
    else if (this.#known !== null) library.delete(this.id, this.#known);
  }

  /**
   * Make a game this tab's own, without showing it.
   * @param {string} id
   * @param {string | null} text
   */
  #point(id, text) {
    this.id = id;
    this.#known = text;
  }

  /**
   * Put a stored game on the board. One that is gone or cannot be read leaves a blank board.
   * @param {string} id
   */
  #show(id) {
    dismiss("game");
    dismiss("damage");
    const text = library.text(id);
    const saved = text === null ? null : readSaved(text);
    const hasNothingLeft = saved?.fault && saved.match.position.moves.length === 0;
    if (saved && !hasNothingLeft) {
      this.#point(id, text);
      this.#play.show(saved.match, saved.undone);
    } else {
      const { match } = this.#play;
      const position = new Position(match.position.rules);
      this.#point(newGameId(), null);
      this.#play.show({
        position,
        players: null,
        computers: [null, opponentIn(match)],
        stints: [],
      });
    }
    if (saved?.fault) notify("damage", faultMessage(saved, "openedDamaged"));
    this.claimEntry();
    this.dispatchEvent(new Event("show"));
  }

  /**
   * Store the game on show. If it has left the stored line, that line is kept as a game of its own.
   */
  #save() {
    dismiss("game");
    const { match, undone } = this.#play;
    const from = this.id;
    const known = this.#known;
    const isAsKnown = library.text(from) === known;
    const branches = known !== null && !contains(savedText(match, { undone }), known);
    const before = skimSaved(known ?? "");
    const text = savedText(match, { undone, branchOf: branches ? from : before.branchOf });
    if (branches && isAsKnown && !before.fault) library.keep(from, withAllRedone(known));
    if (branches && before.isFinished) this.#leave();
    this.#point(library.keep(from, text), text);
    this.#written.set(this.id, text);
    if (this.id !== from && !isAsKnown) notify("game", { key: "keptApart" });
    this.claimEntry();
  }

  /**
   * Follow a change that another tab has made to this game.
   * @param {string} known
   * @param {string | null} text
   */
  #follow(known, text) {
    if (text === null) {
      const restore = { label: /** @type {const} */ ("restore"), run: () => this.#save() };
      if (this.hasMoves) notify("game", { key: "deletedElsewhere" }, restore);
    } else if (!contains(text, known)) {
      this.#save(); // both wrote at once, and this one's moves were overwritten
    } else if (!isComputersTurn(readSaved(text).match)) {
      // This waits for the computer's answer in that tab, since it must not answer twice.
      this.#show(this.id);
    }
  }
}
