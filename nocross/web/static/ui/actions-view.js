// Draws the buttons under the board, which differ from one stage of a game to the next.

import { byId, focusBoard } from "./dom.js";
import { shieldIfButtonLeft } from "./shield.js";

/** @import { Play } from "../play/play.js" */

// A button that leaves the game waits this long after taking another's place, so that the rest of
// a double or triple tap on that one cannot press it.
const SETTLING_MILLISECONDS = 900;

let shownStage = "";
/** @type {number | undefined} */
let settling;

/** @typedef {"playing" | "over" | "reviewing"} Stage */

/**
 * @param {Play} play
 * @returns {Stage}
 */
function stageOf({ winner, review }) {
  if (winner === null) return "playing";
  return review ? "reviewing" : "over";
}

/**
 * Return the ids of a stage's buttons, and whether each can be pressed.
 * @param {Play} play
 * @param {Stage} stage
 * @param {boolean} isSettled
 * @returns {Record<string, boolean>}
 */
function buttonsOf(play, stage, isSettled) {
  const { position, review, canUndo } = play;
  if (stage === "playing") {
    return {
      undo: canUndo,
      redo: play.undone.length > 0,
      hint: play.canHint,
      confirm: play.choice !== null,
    };
  }
  if (stage === "over") {
    return {
      undo: canUndo,
      redo: false, // it keeps its place, and so do the buttons beside it
      review: play.engine.state !== "dead" && !play.forfeit,
      again: isSettled,
    };
  }
  return {
    previous: review?.index !== 0,
    next: review?.index !== position.moves.length - 1,
    "play-from-here": isSettled,
    done: true,
  };
}

/** @param {Play} play */
export function drawActions(play) {
  const stage = stageOf(play);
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
  const buttons = buttonsOf(play, stage, isSettled);
  for (const button of byId("actions").querySelectorAll("button")) {
    const isEnabled = Boolean(buttons[button.id]);
    if (!isEnabled && button === document.activeElement) focusBoard();
    button.hidden = !(button.id in buttons);
    button.disabled = !isEnabled;
  }
  byId("moves").inert = stage === "over" && !isSettled; // a new row may lie where Confirm did
  byId("confirm").className = `primary player-${play.position.mover}`;
  const isWaiting = stage === "playing" && !play.isPersonsTurn;
  byId("app").dataset.stage = isWaiting ? "waiting" : stage;
  if (isNewStage) shieldIfButtonLeft();
}
