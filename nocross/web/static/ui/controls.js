// Lets a person play and review by touch, mouse and keyboard.

import { pairOf } from "../game/notation.js";
import { aimAt, nextLegal } from "../play/aim.js";
import { branchAt } from "../play/match.js";
import { chartIndex } from "./chart-view.js";
import { byId, focusBoard, onClick } from "./dom.js";
import { speakPen } from "./speech.js";
import { reviewPlaces } from "./storage.js";

/** @import { Play } from "../play/play.js" */
/** @import { BoardView } from "./board-view.js" */
/** @import { Tab } from "./tab.js" */

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const PRESSING_KEYS = ["Enter", " "];
/**
 * Each of these keys presses the button with that id.
 * @type {Record<string, string | undefined>}
 */
const SHORTCUTS = {
  u: "undo",
  y: "redo",
  h: "hint",
  r: "review",
  m: "next-mistake",
  p: "play-from-here",
  n: "open-new",
  g: "open-games",
  "?": "open-rules",
};

/**
 * @param {Play} play
 * @param {BoardView} board
 */
export function connectControls(play, board) {
  connectButtons(play);
  connectPointer(play, board);
  // A button that a pointer pressed does not keep the focus, or Enter would press it again.
  const focusAfterPointer = (/** @type {MouseEvent} */ { detail }) => {
    if (detail > 0) focusBoard();
  };
  byId("app").addEventListener("click", focusAfterPointer, { capture: true });
  // The board holds the focus for everyone, but shows it only to those who use keys.
  document.addEventListener("pointerdown", () => board.element.classList.remove("keyed"));
  window.addEventListener("keydown", dropHeldPress, { capture: true });
  document.addEventListener("keydown", (event) => {
    board.element.classList.add("keyed");
    const isElsewhere =
      event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]");
    if (isElsewhere) return;
    const wasUsed = pressKey(play, event);
    if (wasUsed) event.preventDefault();
  });
}

/**
 * A held key presses once. Its repeats would press whatever took the focus next.
 * @param {KeyboardEvent} event
 */
function dropHeldPress(event) {
  const isTyping = event.key === " " && event.target instanceof HTMLInputElement;
  if (!event.repeat || !PRESSING_KEYS.includes(event.key) || isTyping) return;
  event.preventDefault();
  event.stopPropagation();
}

/** @param {Play} play */
function connectButtons(play) {
  onClick("undo", () => play.undo());
  onClick("redo", () => play.redo());
  onClick("hint", () => play.askForHint());
  onClick("confirm", () => play.confirm());
}

/**
 * Two fingers zoom and pan, and leave the aim as the first one found it.
 * @param {Play} play
 * @param {BoardView} board
 */
function connectPinch(play, board) {
  /** @type {Map<number, PointerEvent>} */
  const fingers = new Map();
  const pinch = { isUnderWay: false };
  let { aim, position } = play;
  board.element.addEventListener("pointerdown", (event) => {
    if (event.isPrimary) {
      fingers.clear();
      aim = play.aim;
      position = play.position;
    }
    fingers.set(event.pointerId, event);
    pinch.isUnderWay = fingers.size > 1;
    if (pinch.isUnderWay && position === play.position) play.setAim(aim);
  });
  board.element.addEventListener("pointermove", (event) => {
    if (event.pointerType === "mouse") pinch.isUnderWay = false;
    if (!fingers.has(event.pointerId)) return;
    const before = [...fingers.values()];
    fingers.set(event.pointerId, event);
    if (fingers.size !== 2) return;
    board.zoom.pinch(before, [...fingers.values()]);
    board.draw(play);
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
    board.element.addEventListener(type, ({ pointerId }) => fingers.delete(pointerId));
  }
  onClick("zoom", () => {
    board.zoom.toggle();
    board.draw(play);
  });
  return pinch;
}

/**
 * A finger aims, and slides to adjust. A mouse aims by hovering, and a click confirms.
 * @param {Play} play
 * @param {BoardView} board
 */
function connectPointer(play, board) {
  const pinch = connectPinch(play, board);
  const aim = (/** @type {PointerEvent} */ event) => {
    if (!play.isPersonsTurn || !event.isPrimary || pinch.isUnderWay) return;
    const means = event.pointerType === "mouse" ? "mouse" : "touch";
    if (means === "touch" && !event.buttons) return; // a hovering stylus
    const next = aimAt(play.position, ...board.coordinates(event), means);
    const { point, target, means: lastMeans } = play.aim ?? {};
    if (next.point !== point || next.target !== target || means !== lastMeans) play.setAim(next);
  };
  board.element.addEventListener("pointermove", aim);
  board.element.addEventListener("pointerdown", aim);
  // Only the first half of a double click plays.
  board.element.addEventListener("mousedown", ({ button, detail }) => {
    if (play.aim?.means === "mouse" && button === 0 && detail === 1) play.confirm();
  });
  board.element.addEventListener("pointerleave", () => {
    if (play.aim?.means === "mouse") play.setAim(null);
  });
}

/**
 * Do what a key means here, and return whether it means anything.
 * @param {Play} play
 * @param {KeyboardEvent} event
 */
function pressKey(play, { key, shiftKey }) {
  const arrow = ARROWS[key];
  const letter = key.toLowerCase();
  const button = SHORTCUTS[letter];
  const isOnButton = document.activeElement instanceof HTMLButtonElement;
  if (arrow) {
    const [dx, dy] = arrow;
    focusBoard();
    if (play.position.winner === null) moveCursor(play, dx, dy);
    else stepReview(play, dx - dy); // right and down go on, and left and up go back
  } else if (button) {
    focusBoard();
    byId(button).click();
  } else if (letter === "l") {
    focusBoard();
    stepThroughLegal(play, shiftKey ? -1 : 1);
  } else if (letter === "w") {
    speakPen(play);
  } else if (PRESSING_KEYS.includes(key) && !isOnButton) {
    play.confirm();
  } else if (key === "Escape") {
    if (play.review) play.endReview();
    else play.setAim(null);
  } else {
    return false;
  }
  return true;
}

/**
 * @param {Play} play
 * @param {1 | -1} step
 */
function stepThroughLegal(play, step) {
  if (!play.isPersonsTurn) return;
  const point = nextLegal(play.position, play.choice, step);
  play.setAim({ point, obstacle: null, target: point, means: "keys" });
}

/**
 * Move the aim by one point. It sets out from the pen, or from the middle of an empty board.
 * @param {Play} play
 * @param {number} dx
 * @param {number} dy
 */
function moveCursor(play, dx, dy) {
  const { n } = play.position.rules;
  const half = Math.floor((n - 1) / 2);
  const middle = half * n + half;
  const from = play.aim?.point ?? play.choice ?? play.position.pen ?? middle;
  const [x, y] = pairOf(from, n);
  play.setAim(aimAt(play.position, x + dx, y + dy, "keys"));
}

/**
 * Connect the review's buttons and chart, and keep its place in this tab for each game.
 * @param {Play} play
 * @param {Tab} tab
 */
export function connectReview(play, tab) {
  onClick("review", () => play.reviewMove(null));
  onClick("previous", () => stepReview(play, -1));
  onClick("next", () => stepReview(play, 1));
  onClick("next-mistake", () => {
    const next = play.review?.nextMistake;
    if (next) play.reviewMove(next.number);
  });
  onClick("play-from-here", () => {
    if (play.review) tab.branch(branchAt(play.match, play.review.index));
  });
  onClick("done", () => play.endReview());
  const chart = byId("chart");
  const scrub = (/** @type {PointerEvent} */ event) => {
    if (play.review && event.buttons) play.reviewMove(chartIndex(chart, play.review, event));
  };
  chart.addEventListener("pointerdown", scrub);
  chart.addEventListener("pointermove", scrub);

  play.addEventListener("review", () => reviewPlaces.set(tab.id, play.review?.chosen));
  tab.addEventListener("show", () => {
    const place = reviewPlaces.get(tab.id);
    if (place !== undefined) play.reviewMove(place);
  });
}

/**
 * @param {Play} play
 * @param {number} steps
 */
function stepReview(play, steps) {
  if (play.review) play.reviewMove(play.review.index + steps);
}
