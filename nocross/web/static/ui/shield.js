// No second tap falls through to what the first one uncovered or put in its way.

import { html } from "./dom.js";

const DOUBLE_TAP = 500; // milliseconds

const shield = html("div", { id: "shield" });
/**
 * This is the click that is being handled, unless a key made it.
 * @type {MouseEvent | null}
 */
let tap = null;
/** @type {number | undefined} */
let timer;

function holdShield() {
  clearTimeout(timer);
  timer = setTimeout(() => shield.remove(), DOUBLE_TAP);
}

shield.addEventListener("pointerdown", holdShield);
shield.addEventListener("mousedown", (event) => event.preventDefault()); // the focus stays
window.addEventListener(
  "click",
  (event) => {
    if (event.detail === 0) return;
    tap = event;
    setTimeout(() => {
      if (tap === event) tap = null;
    });
  },
  { capture: true },
);

/** Cover the place of a tap whose button is no longer there. One that is may be tapped again. */
export function shieldIfButtonLeft() {
  if (!tap) return;
  const pressed = tap.composedPath().find((target) => target instanceof HTMLButtonElement);
  const underFinger = document.elementFromPoint(tap.clientX, tap.clientY);
  if (pressed && !pressed.contains(underFinger)) shieldLastTap();
}

/** Cover the place of the tap that has just changed the page, if a tap did. */
export function shieldLastTap() {
  if (!tap) return;
  shield.style.left = `${tap.clientX}px`;
  shield.style.top = `${tap.clientY}px`;
  // Nothing outside a modal dialog can lie on top of it.
  const topmost = document.querySelector("dialog[open]") ?? document.body;
  topmost.append(shield);
  holdShield();
}
