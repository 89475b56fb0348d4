// Playing by touch, mouse and keyboard.

import { pairOf } from "../game/notation.js";
import { aimAt, nextLegal } from "../play/aim.js";
import { byId, onClick } from "./dom.js";
import { stepReview } from "./review-controls.js";
import { speakPen } from "./speech.js";

/** @import { Play } from "../play/play.js" */
/** @import { BoardView } from "./board-view.js" */

/** @type {Record<string, [number, number] | undefined>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const PRESSING_KEYS = ["Enter", " "];
/** The buttons that letters press. @type {Record<string, string | undefined>} */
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

/** @param {Play} play @param {BoardView} board */
export function connectControls(play, board) {
  connectButtons(play);
  connectPointer(play, board);
  // A button that a pointer pressed does not keep the focus, or Enter would press it again.
  byId("app").addEventListener(
    "click",
    ({ detail }) => detail > 0 && board.element.focus({ preventScroll: true }),
    { capture: true },
  );
  // The board holds the focus for everyone, but shows it only to those who use keys.
  document.addEventListener("pointerdown", () => board.element.classList.remove("keyed"));
  window.addEventListener("keydown", dropHeldPress, { capture: true });
  document.addEventListener("keydown", (event) => {
    board.element.classList.add("keyed");
    const isElsewhere =
      event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]");
    if (!isElsewhere && pressKey(play, board.element, event)) event.preventDefault();
  });
}

/** A held key presses once. Its repeats would press whatever took the focus next. @param {KeyboardEvent} event */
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

/** Two fingers zoom and pan, and leave the aim as the first one found it. @param {Play} play @param {BoardView} board */
function connectPinch(play, board) {
  /** @type {Map<number, PointerEvent>} */
  const fingers = new Map();
  const pinch = { isUnderWay: false };
  let { aim, position } = play;
  board.element.addEventListener("pointerdown", (event) => {
    if (event.isPrimary) {
      fingers.clear();
      ({ aim, position } = play);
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

/** A finger aims, and slides to adjust. A mouse aims by hovering, and a click confirms. @param {Play} play @param {BoardView} board */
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

/** Whether the key means something here. @param {Play} play @param {HTMLElement} board @param {KeyboardEvent} event */
function pressKey(play, board, { key, shiftKey }) {
  const arrow = ARROWS[key];
  const letter = key.toLowerCase();
  const button = SHORTCUTS[letter];
  const isOnButton = document.activeElement instanceof HTMLButtonElement;
  if (arrow) {
    board.focus({ preventScroll: true });
    if (play.position.winner === null) moveCursor(play, ...arrow);
    else stepReview(play, arrow[0] - arrow[1]);
  } else if (button) {
    board.focus({ preventScroll: true });
    byId(button).click();
  } else if (letter === "l") {
    board.focus({ preventScroll: true });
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

/** @param {Play} play @param {1 | -1} step */
function stepThroughLegal(play, step) {
  if (!play.isPersonsTurn) return;
  const point = nextLegal(play.position, play.choice, step);
  play.setAim({ point, obstacle: null, target: point, means: "keys" });
}

/** It sets out from the pen, or from the middle of an empty board. @param {Play} play @param {number} dx @param {number} dy */
function moveCursor(play, dx, dy) {
  const { n } = play.position.rules;
  const from = play.aim?.point ?? play.choice ?? play.position.pen ?? ((n - 1) >> 1) * (n + 1);
  const [x, y] = pairOf(from, n);
  play.setAim(aimAt(play.position, x + dx, y + dy, "keys"));
}
