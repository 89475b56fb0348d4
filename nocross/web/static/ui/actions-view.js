// The buttons under the board, which differ from one stage of a game to the next.

import { byId } from "./dom.js";
import { shieldIfButtonLeft } from "./shield.js";

/** @import { Play } from "../play/play.js" */

// A button that leaves the game waits this long after taking another's place, so that the rest of
// a double or triple tap on that one cannot press it.
const SETTLING_MILLISECONDS = 900;

let shownStage = "";
/** @type {number | undefined} */
let settling;

/** @param {Play} play */
export function drawActions(play) {
  const { position, review, canUndo } = play;
  const stage = play.winner === null ? "playing" : review ? "reviewing" : "over";
  const isNewStage = shownStage !== "" && stage !== shownStage;
  if (isNewStage) {
    clearTimeout(settling);
    settling = setTimeout(() => {
      settling = undefined;
      drawActions(play);
    }, SETTLING_MILLISECONDS);
  }
  shownStage = stage;
  const isSettled = settling === undefined;
  const stages = {
    playing: {
      undo: canUndo,
      redo: play.undone.length > 0,
      hint: play.canHint,
      confirm: play.choice !== null,
    },
    over: {
      undo: canUndo,
      redo: false, // it keeps its place, and so do the buttons beside it
      review: play.engine.state !== "dead" && !play.forfeit,
      again: isSettled,
    },
    reviewing: {
      previous: review?.index !== 0,
      next: review?.index !== position.moves.length - 1,
      "play-from-here": isSettled,
      done: true,
    },
  };
  const enabled = new Map(Object.entries(stages[stage]));
  for (const button of byId("actions").querySelectorAll("button")) {
    const isEnabled = Boolean(enabled.get(button.id));
    if (!isEnabled && button === document.activeElement) {
      byId("board").focus({ preventScroll: true });
    }
    button.hidden = !enabled.has(button.id);
    button.disabled = !isEnabled;
  }
  byId("moves").inert = stage === "over" && !isSettled; // a new row may lie where Confirm did
  byId("confirm").className = `primary player-${position.mover}`;
  byId("app").dataset.stage = stage === "playing" && !play.isPersonsTurn ? "waiting" : stage;
  if (isNewStage) shieldIfButtonLeft();
}
