// The list of moves. In a finished game each is a button that reviews it.

import { pointName } from "../game/notation.js";
import { actor } from "../game/position.js";
import { byId, html } from "./dom.js";

/** @import { Position } from "../game/position.js" */
/** @import { Play } from "../play/play.js" */

/** @type {Position | null} */
let listed = null;
let current = -1;

/** @param {Play} play */
export function drawMoves(play) {
  const { position, review } = play;
  const list = byId("moves");
  if (listed !== position) {
    const isOver = position.winner !== null;
    const items = position.moves.map((move, index) => {
      const parts = [
        html("small", {}, String(index)),
        html("i"),
        html("span", {}, pointName(move, position.rules.n)),
      ];
      const button = html("button", { class: `player-${actor(index)}`, tabindex: -1 }, ...parts);
      button.disabled = !isOver;
      button.addEventListener("click", () => play.reviewMove(index));
      return html("li", {}, button);
    });
    list.replaceChildren(...items);
    list.hidden = items.length === 0;
    byId("no-moves").hidden = items.length > 0;
    [listed, current] = [position, -1];
  }
  const shown = review?.index ?? position.moves.length - 1;
  for (const [index, button] of [...list.querySelectorAll("button")].entries()) {
    button.setAttribute("aria-current", String(index === shown));
    button.lastElementChild?.classList.toggle(
      "turning",
      review !== null && review.betterMove(index) !== null,
    );
    if (index === shown && shown !== current)
      list.scrollTop = button.offsetTop - list.clientHeight / 2;
  }
  current = shown;
}
