// Chooses which part of the board is in view. Where the points are too close for a finger, the view
// closes in on the pen and its legal moves. The zoom button overrules that, and so does a pinch,
// whose size then stays from move to move.

import { PICTURE_SIZE } from "./board-layout.js";
import { byId } from "./dom.js";

/** @import { Position } from "../game/position.js" */
/** @import { Play } from "../play/play.js" */
/** @import { BoardLayout } from "./board-layout.js" */

/**
 * A view is a square of the picture.
 * @typedef {object} View
 * @property {number} x its left side
 * @property {number} y its top
 * @property {number} size its width and its height
 */

/** These count the pixels between neighbouring points. */
const SPACING = { cramped: 15, easy: 30 };
const MOST_ZOOM = 6;
const MIDDLE = 0.3; // of a pinched view, on each side of its centre
const MOST_SLACK = 1.25; // a view may be so many times as wide as it needs to be
const WHOLE = { x: 0, y: 0, size: PICTURE_SIZE };
const usesFinger = matchMedia("(pointer: coarse)");

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/**
 * Return whether a position is a later or an earlier one of the same line, and has a pen.
 * @param {Position | null} before
 * @param {Position} now
 */
function goesOnFrom(before, { moves }) {
  const shared = before?.moves.slice(0, moves.length) ?? [];
  return moves.length > 0 && shared.every((move, index) => move === moves[index]);
}

/**
 * Return the point that the keys or a hint point at, which may be out of view, or else null.
 * @param {Play} play
 */
function pointedAt({ aim, choice }) {
  if (!aim) return choice;
  return aim.means === "keys" ? aim.point : null;
}

export class BoardZoom {
  /** @type {View} */
  view = WHOLE;
  #picture;
  /**
   * This says whether to stay close to the pen, once the visitor has said so.
   * @type {boolean | null}
   */
  #wish = null;
  /**
   * This is what the view was chosen for.
   * @type {{n: number, position: Position | null, wish: boolean}}
   */
  #framed = { n: 0, position: null, wish: false };
  #isClose = false;
  #isPinched = false;

  /** @param {SVGSVGElement} picture */
  constructor(picture) {
    this.#picture = picture;
    this.#show(WHOLE);
  }

  /**
   * Return where a place on the screen lies in the picture.
   * @param {number} x
   * @param {number} y
   */
  inPicture(x, y) {
    return new DOMPoint(x, y).matrixTransform(this.#picture.getScreenCTM()?.inverse());
  }

  toggle() {
    this.#wish = !this.#isClose;
    this.#isPinched = false;
  }

  /**
   * Zoom and pan so that what was between two fingers stays between them.
   * @param {MouseEvent[]} before
   * @param {MouseEvent[]} after
   */
  pinch(before, after) {
    const from = this.#grip(before);
    const to = this.#grip(after);
    const { x, y, size: old } = this.view;
    const size = clamp((old * from.span) / to.span, PICTURE_SIZE / MOST_ZOOM, PICTURE_SIZE);
    const ratio = size / old;
    this.#show({ x: from.x - (to.x - x) * ratio, y: from.y - (to.y - y) * ratio, size });
    this.#isPinched = size < PICTURE_SIZE;
    this.#wish = this.#isPinched;
    this.#framed.wish = this.#isPinched;
  }

  /**
   * Return the middle of two fingers in the picture, and the distance between them.
   * @param {MouseEvent[]} fingers
   */
  #grip(fingers) {
    const [a, b] = fingers.map(({ clientX, clientY }) => this.inPicture(clientX, clientY));
    return {
      x: (a.x + b.x) / 2,
      y: (a.y + b.y) / 2,
      span: Math.hypot(a.x - b.x, a.y - b.y) || 1,
    };
  }

  /**
   * After each move, bring the next into view.
   * @param {BoardLayout} layout
   * @param {Play} play
   */
  follow(layout, play) {
    const { position, isPersonsTurn } = play;
    const hasChanged = position !== this.#framed.position;
    const endsPinch = this.#isPinched && hasChanged && !goesOnFrom(this.#framed.position, position);
    if (layout.n !== this.#framed.n || endsPinch) {
      this.#wish = null;
      this.#isPinched = false;
    }
    const isCramped = layout.step / layout.pixel < SPACING.cramped;
    const isUnderWay = position.moves.length > 0 && position.winner === null;
    const wish = this.#wish ?? (isCramped && usesFinger.matches);
    if (this.#isPinched) {
      if (hasChanged) this.#panToPen(layout, position);
    } else if (hasChanged || wish !== this.#framed.wish) {
      if (!wish || !isUnderWay) this.#show(WHOLE);
      else if (isPersonsTurn) this.#frame(layout, [position.pen, ...position.legalMoves()]);
    }
    const pointed = pointedAt(play);
    if (pointed !== null) this.#frame(layout, [pointed], this.view.size);
    this.#framed = { n: layout.n, position, wish };
    const isZoomed = this.view.size < PICTURE_SIZE;
    this.#isClose = isZoomed || (wish && isUnderWay);
    byId("zoom").hidden = !isZoomed && !(isCramped && isUnderWay);
    byId("zoom").setAttribute("aria-pressed", String(this.#isClose));
  }

  /**
   * Keep the view's size, and move it only if the pen is near one of its sides.
   * @param {BoardLayout} layout
   * @param {Position} position
   */
  #panToPen(layout, { pen }) {
    const [penX, penY] = layout.place(pen);
    const { x, y, size } = this.view;
    const offCentre = Math.max(Math.abs(x + size / 2 - penX), Math.abs(y + size / 2 - penY));
    if (offCentre > MIDDLE * size) this.#show({ x: penX - size / 2, y: penY - size / 2, size });
  }

  /**
   * Bring some points into view. The view stays still while it has all of them, and is not
   * needlessly wide.
   * @param {BoardLayout} layout
   * @param {number[]} points
   * @param {number} [least] the view's size
   */
  #frame(layout, points, least = (PICTURE_SIZE * layout.step) / layout.pixel / SPACING.easy) {
    const places = points.map((point) => layout.place(point));
    const xs = places.map(([x]) => x);
    const ys = places.map(([, y]) => y);
    const margin = layout.unit / 2;
    const left = Math.min(...xs) - margin;
    const right = Math.max(...xs) + margin;
    const top = Math.min(...ys) - margin;
    const bottom = Math.max(...ys) + margin;
    const size = Math.min(Math.max(right - left, bottom - top, least), PICTURE_SIZE);
    const { x, y, size: old } = this.view;
    const isInView = left >= x && top >= y && right <= x + old && bottom <= y + old;
    if (isInView && old <= MOST_SLACK * size) return;
    this.#show({ x: (left + right - size) / 2, y: (top + bottom - size) / 2, size });
  }

  /**
   * Show a view, moved if need be to lie within the picture.
   * @param {View} view
   */
  #show({ size, ...corner }) {
    const x = clamp(corner.x, 0, PICTURE_SIZE - size);
    const y = clamp(corner.y, 0, PICTURE_SIZE - size);
    this.view = { x, y, size };
    this.#picture.setAttribute("viewBox", `${x} ${y} ${size} ${size}`);
  }
}
