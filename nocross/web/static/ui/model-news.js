// The page speaks up when the site's models are not those of the game on show.

import { HAS_OWN_MODELS, MODELS } from "../engine/models.js";
import { isSameComputer } from "../play/match.js";
import { firstMatch, modelOf } from "../play/opponents.js";
import { computerName } from "./names.js";
import { dismiss, notify } from "./notices.js";
import { store } from "./storage.js";

/** @import { Play } from "../play/play.js" */
/** @import { Message } from "../text/translate.js" */
/** @import { Tab } from "./tab.js" */

const LAST_SEEN = "models";

/** An arrival leads the visitor to a model that this browser meets for the first time. */
export class Arrival {
  /** Until a game begins, New game leads to the model too. */
  isUnplayed = false;
  #play;

  /** @param {Play} play */
  constructor(play) {
    this.#play = play;
    play.addEventListener("begin", () => {
      this.isUnplayed = false;
      dismiss("model");
    });
  }

  /**
   * Start a game against a new model, or else offer one. Call it once the tab has its game.
   * @param {boolean} wasAskedFor whether a link or a reload asked for that game, which then stays
   *   if it has moves
   */
  greet(wasAskedFor) {
    const play = this.#play;
    const seen = store.get(LAST_SEEN);
    const [{ id, name }] = MODELS;
    if (!HAS_OWN_MODELS) return store.remove(LAST_SEEN); // so that a model that returns is news
    if (seen === id) return;
    store.set(LAST_SEEN, id);
    if (play.match.computers.some((computer) => modelOf(computer)?.id === id)) return;
    const begin = () => play.begin(firstMatch());
    if (!wasAskedFor || play.position.moves.length === 0) return begin();
    this.isUnplayed = true;
    notify("model", { key: "newModel", values: { name } }, { label: "playIt", run: begin });
  }
}

/**
 * Say so whenever another computer takes a seat. Once it has moved the seat is its own, but the
 * notice stays for as long as the same players go on with the same game.
 * @param {Play} play
 * @param {Tab} tab
 */
export function reportStandIns(play, tab) {
  let reported = "";
  const report = () => {
    const sitting = JSON.stringify([tab.id, play.seating.computers]);
    if (sitting === reported) return;
    reported = sitting;
    const [first, second] = standIns(play);
    if (second) notify("opponent", { key: "twoSentences", values: { first, second } });
    else if (first) notify("opponent", first);
    else dismiss("opponent");
  };
  play.addEventListener("change", report);
  report();
}

/**
 * Return a message for each seat that its own computer cannot take.
 * @param {Play} play
 */
function standIns({ match, seating }) {
  /** @type {Message[]} */
  const messages = [];
  for (const [seat, wanted] of match.computers.entries()) {
    const present = seating.computers[seat];
    if (!wanted || !present || isSameComputer(wanted, present)) continue;
    const isToldAlready = seat === 1 && isSameComputer(wanted, match.computers[0]);
    if (isToldAlready) continue;
    const values = { wanted: computerName(wanted), present: computerName(present) };
    if (values.wanted !== values.present) {
      messages.push({ key: "standIn", values });
    } else if (wanted.model) {
      // A game from before models were stored names none, and so has lost none.
      messages.push({ key: "newNetwork", values });
    }
  }
  return messages;
}
