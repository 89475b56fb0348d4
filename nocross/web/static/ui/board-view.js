// Draws the board as SVG, in four layers: the lattice, the position, the axes, and marks that
// follow the pointer.

import { actor } from "../game/position.js";
import { nearestInSight } from "../play/aim.js";
import { BoardLayout, PICTURE_SIZE } from "./board-layout.js";
import { aimMarks, reviewMarks } from "./board-marks.js";
import { BoardZoom } from "./board-zoom.js";
import { rem, svg } from "./dom.js";

/** @import { Position } from "../game/position.js" */
/** @import { Play } from "../play/play.js" */
/** @import { View } from "./board-zoom.js" */

const FAR_AWAY = 4 * PICTURE_SIZE;
const USUAL_REM = 16; // pixels

export class BoardView {
  #lattice = svg("g");
  #line = svg("g");
  #axes = svg("g");
  #marks = svg("g");
  #picture = svg(
    "svg",
    { "aria-hidden": "true" },
    this.#lattice,
    this.#line,
    this.#axes,
    this.#marks,
  );
  #layout = new BoardLayout(2, 0, 1);
  zoom = new BoardZoom(this.#picture);
  /**
   * This is what the line layer shows.
   * @type {{game: Position, length: number} | null}
   */
  #shown = null;
  /**
   * This is what the axes were drawn for.
   * @type {{layout: BoardLayout, view: View} | null}
   */
  #labelled = null;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    element.append(this.#picture);
  }

  /**
   * Return the board coordinates under a pointer.
   * @param {MouseEvent} event
   */
  coordinates({ clientX, clientY }) {
    return this.#layout.coordinates(this.zoom.inPicture(clientX, clientY));
  }

  /**
   * A review shows the position before its move, so that the alternatives can be seen.
   * @param {Play} play
   */
  draw(play) {
    const { position: game, review, shownPosition: position } = play;
    const { length } = position.moves;
    this.#fitLayout(game.rules.n);
    if (this.#shown?.game !== game || this.#shown.length !== length) this.#drawLine(game, position);
    this.#shown = { game, length };
    this.element.classList.toggle("open", play.isPersonsTurn);
    const layout = this.#layout;
    this.zoom.follow(layout, play);
    const { view } = this.zoom;
    if (this.#labelled?.layout !== layout || this.#labelled.view !== view) {
      this.#axes.replaceChildren(...layout.axisLabels(view));
      this.#labelled = { layout, view };
    }
    const marks = review ? reviewMarks(layout, review, position) : aimMarks(layout, view, play);
    this.#marks.replaceChildren(...marks);
  }

  /**
   * Lay the board out anew if its size, its element's or the reader's font size has changed.
   * @param {number} n
   */
  #fitLayout(n) {
    const { clientWidth, clientHeight } = this.element;
    const pixel = PICTURE_SIZE / (Math.min(clientWidth, clientHeight) || PICTURE_SIZE);
    const textScale = rem() / USUAL_REM;
    const old = this.#layout;
    if (old.n === n && old.pixel === pixel && old.textScale === textScale) return;
    this.#layout = new BoardLayout(n, pixel, textScale);
    this.#drawLattice();
    this.#shown = null;
  }

  #drawLattice() {
    const layout = this.#layout;
    const { n } = layout;
    this.#picture.style.setProperty("--unit", `${layout.unit}px`);
    this.#lattice.replaceChildren();
    const radius = Math.max(0.055, (0.9 * layout.pixel) / layout.unit);
    for (let point = 0; point < n * n; point++) {
      this.#lattice.append(layout.circle("dot", point, radius));
    }
  }

  /**
   * Draw the game up to a position, and the rest of it faintly.
   * @param {Position} game
   * @param {Position} position
   */
  #drawLine(game, position) {
    const layout = this.#layout;
    const { moves, pen, mover } = position;
    this.#line.replaceChildren(layout.stroke("to-come", ...game.moves.slice(moves.length)));
    if (moves.length === 0) return;
    const isOver = position.winner !== null;
    const segments = moves
      .slice(1)
      .map((end, index) => layout.stroke(`drawn player-${actor(index + 1)}`, moves[index], end));
    if (this.#shown?.length === moves.length - 1) {
      // Only a segment that has just been played is seen to grow.
      segments.at(-1)?.setAttribute("pathLength", "1");
      segments.at(-1)?.classList.add("fresh");
    }
    const nearest = isOver ? nearestInSight(position) : null;
    const vertices = moves.slice(0, -1).map((point, index) => this.#vertex(point, index));
    const halo = isOver
      ? layout.circle("halo trapped", pen, 0.46)
      : layout.circle(`halo player-${mover}`, pen, 0.36);
    this.#line.append(this.#light(position));
    if (nearest !== null) this.#line.append(layout.circle("out-of-reach", nearest, 0.15));
    this.#line.append(...segments, ...vertices, halo, layout.circle("pen", pen, 0.19));
  }

  /**
   * Return a vertex's mark. The players' differ in shape as well as in colour.
   * @param {number} point
   * @param {number} index
   */
  #vertex(point, index) {
    if (index === 0) return this.#layout.circle("origin", point, 0.16);
    if (actor(index) === 0) return this.#layout.circle("vertex player-0", point, 0.16);
    const [x, y] = this.#layout.place(point);
    const side = 0.3 * this.#layout.unit;
    const box = { x: x - side / 2, y: y - side / 2, width: side, height: side, rx: side / 4 };
    return svg("rect", { class: "vertex player-1", ...box });
  }

  /**
   * Draw the energy circle as a lamp at the pen: the line casts shadows, and legal points are lit.
   * @param {Position} position
   */
  #light(position) {
    const { moves, pen, mover, moverEnergy, rules } = position;
    const [cx, cy] = this.#layout.place(pen);
    const circle = { cx, cy, r: Math.min(moverEnergy, 2 * rules.n) * this.#layout.step };
    const shadows = [];
    // The last segment ends at the pen, and so casts none.
    for (let index = 0; index < moves.length - 2; index++) {
      shadows.push(this.#shadow(pen, moves[index], moves[index + 1]));
    }
    const glow = [
      svg("stop", { offset: 0, "stop-opacity": 0.3 }),
      svg("stop", { offset: 1, "stop-opacity": 0.09 }),
    ];
    return svg(
      "g",
      { class: `light player-${mover}` },
      svg("radialGradient", { id: "glow", class: "glow" }, ...glow),
      svg("mask", { id: "lit" }, svg("circle", { ...circle, fill: "white" }), ...shadows),
      svg("circle", { ...circle, fill: "url(#glow)", mask: "url(#lit)" }),
      svg("circle", { ...circle, class: "reach" }),
      ...position.legalMoves().map((point) => this.#layout.circle("legal", point, 0.13)),
    );
  }

  /**
   * Return the shadow of a segment, as a polygon that reaches far beyond the picture.
   * @param {number} eye
   * @param {number} start
   * @param {number} end
   */
  #shadow(eye, start, end) {
    const [x, y] = this.#layout.place(eye);
    const angleTo = (/** @type {number[]} */ [endX, endY]) => Math.atan2(endY - y, endX - x);
    const a = this.#layout.place(start);
    const b = this.#layout.place(end);
    const toA = angleTo(a);
    const toB = angleTo(b);
    const between = Math.atan2(Math.sin(toA) + Math.sin(toB), Math.cos(toA) + Math.cos(toB));
    const rim = [toB, between, toA].map((angle) => [
      x + FAR_AWAY * Math.cos(angle),
      y + FAR_AWAY * Math.sin(angle),
    ]);
    // The stroke closes the seams between neighbouring shadows.
    const seam = { stroke: "black", "stroke-linejoin": "round" };
    return svg("polygon", { points: [a, b, ...rim].join(" "), ...seam });
  }
}
