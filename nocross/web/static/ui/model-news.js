// What the page does and says when the site's models are not those of the game on show.

import { HAS_OWN_MODELS, MODELS } from "../engine/models.js";
import { isSameComputer } from "../play/match.js";
import { firstMatch, modelOf } from "../play/opponents.js";
import { computerName } from "./names.js";
import { dismiss, notify } from "./notices.js";
import { store } from "./storage.js";

/** @import { Play } from "../play/play.js" */

const LAST_SEEN = "models";

/** Leads to a model that this browser meets for the first time. */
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

  /** Once the tab has its game. @param {boolean} wasAskedFor by a link or a reload, so that it stays if it has moves */
  greet(wasAskedFor) {
    const play = this.#play;
    const seen = store.get(LAST_SEEN);
    const [{ id, name }] = MODELS;
    if (!HAS_OWN_MODELS || seen === id) return;
    store.set(LAST_SEEN, id);
    if (play.match.computers.some((computer) => modelOf(computer)?.id === id)) return;
    const begin = () => play.begin(firstMatch());
    if (!wasAskedFor || play.position.moves.length === 0) return begin();
    this.isUnplayed = true;
    notify("model", { key: "newModel", values: { name } }, { label: "playIt", run: begin });
  }
}

/** Say so whenever another computer takes a seat. @param {Play} play */
export function reportStandIns(play) {
  let told = "";
  const report = () => {
    const { computers } = play.seating;
    const changes = play.match.computers.flatMap((wanted, seat) => {
      const present = computers[seat];
      if (!wanted || !present || isSameComputer(wanted, present)) return [];
      const values = { wanted: computerName(wanted), present: computerName(present) };
      // A game from before models were stored, whose level is still here.
      return !wanted.model && values.wanted === values.present ? [] : [values];
    });
    if (JSON.stringify(changes) === told) return;
    told = JSON.stringify(changes);
    if (changes.length === 0) return dismiss("opponent");
    const [values] = changes;
    notify("opponent", {
      key: values.wanted === values.present ? "newNetwork" : "standIn",
      values,
    });
  };
  play.addEventListener("change", report);
  report();
}
