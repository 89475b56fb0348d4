// The board as SVG, in three layers: the lattice, the position, and marks that follow the pointer.

import { columnName, pointName } from "../game/notation.js";
import { actor } from "../game/position.js";
import { BoardLayout, PICTURE_SIZE } from "./board-layout.js";
import { svg } from "./dom.js";

/** @import { Position } from "../game/position.js" */
/** @import { Play } from "../play/play.js" */

const FAR_AWAY = 4 * PICTURE_SIZE;

export class BoardView {
  #lattice = svg("g");
  #line = svg("g");
  #marks = svg("g");
  #picture = svg(
    "svg",
    { viewBox: `0 0 ${PICTURE_SIZE} ${PICTURE_SIZE}`, "aria-hidden": "true" },
    this.#lattice,
    this.#line,
    this.#marks,
  );
  #layout = new BoardLayout(2);
  /** What the line layer shows. @type {{game: Position, length: number} | null} */
  #shown = null;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    element.append(this.#picture);
  }

  /** The board coordinates under a pointer. @param {MouseEvent} event */
  coordinates({ clientX, clientY }) {
    const toPicture = this.#picture.getScreenCTM()?.inverse();
    return this.#layout.coordinates(new DOMPoint(clientX, clientY).matrixTransform(toPicture));
  }

  /** @param {Play} play */
  draw(play) {
    const { position: game, review } = play;
    const length = review ? review.index + 1 : game.moves.length;
    if (this.#shown?.game.rules.n !== game.rules.n) this.#drawLattice(game.rules.n);
    if (this.#shown?.game !== game || this.#shown.length !== length) this.#drawLine(game, length);
    this.#shown = { game, length };
    this.element.classList.toggle("open", play.isPersonsTurn);
    const better = review?.betterMove(review.index) ?? null;
    if (better === null) this.#marks.replaceChildren(...this.#aimMarks(play));
    else this.#marks.replaceChildren(this.#preview(game.copy(length - 1), better, "suggested"));
  }

  /** @param {string} kind @param {number} point @param {number} radius in units */
  #circle(kind, point, radius) {
    const [cx, cy] = this.#layout.place(point);
    return svg("circle", { class: kind, cx, cy, r: radius * this.#layout.unit });
  }

  /** @param {string} kind @param {number[]} points */
  #stroke(kind, ...points) {
    return svg("polyline", {
      class: kind,
      points: points.map((p) => this.#layout.place(p)).join(" "),
    });
  }

  /** @param {number} n */
  #drawLattice(n) {
    this.#layout = new BoardLayout(n);
    this.#picture.style.setProperty("--unit", `${this.#layout.unit}px`);
    this.#lattice.replaceChildren();
    for (let point = 0; point < n * n; point++)
      this.#lattice.append(this.#circle("dot", point, 0.055));
    for (let index = 0; index < n; index++) {
      const [x, y] = this.#layout.place(index * n + index);
      this.#lattice.append(
        svg("text", { class: "axis", x, y: PICTURE_SIZE - 18 }, columnName(index)),
        svg("text", { class: "axis", x: 18, y }, String(index + 1)),
      );
    }
  }

  /** The game after so many actions, with the rest of it faint. @param {Position} game @param {number} length */
  #drawLine(game, length) {
    this.#line.replaceChildren();
    if (length === 0) return;
    const position = game.copy(length);
    const { moves, pen, mover } = position;
    const isOver = position.winner !== null;
    const segments = moves
      .slice(1)
      .map((end, index) => this.#stroke(`drawn player-${actor(index + 1)}`, moves[index], end));
    if (this.#shown?.length === length - 1) {
      segments.at(-1)?.setAttribute("pathLength", "1");
      segments.at(-1)?.classList.add("fresh");
    }
    this.#line.append(
      this.#stroke("to-come", ...game.moves.slice(length - 1)),
      ...(isOver ? [] : [this.#light(position)]),
      ...segments,
      ...moves.slice(0, -1).map((point, index) => this.#vertex(point, index)),
      this.#circle(`halo ${isOver ? "trapped" : `player-${mover}`}`, pen, isOver ? 0.46 : 0.36),
      this.#circle("pen", pen, 0.19),
    );
  }

  /** @param {number} point @param {number} index */
  #vertex(point, index) {
    if (index === 0) return this.#circle("origin", point, 0.16);
    if (actor(index) === 0) return this.#circle("vertex player-0", point, 0.16);
    const [x, y] = this.#layout.place(point);
    const side = 0.3 * this.#layout.unit;
    const box = { x: x - side / 2, y: y - side / 2, width: side, height: side, rx: side / 4 };
    return svg("rect", { class: "vertex player-1", ...box });
  }

  /** The energy circle as a lamp at the pen: the line casts shadows, and legal points are lit. @param {Position} position */
  #light(position) {
    const { moves, pen, mover, moverEnergy, rules } = position;
    const [cx, cy] = this.#layout.place(pen);
    const circle = { cx, cy, r: Math.min(moverEnergy, 2 * rules.n) * this.#layout.step };
    const shadows = moves
      .slice(2)
      .map((_, index) => this.#shadow(pen, moves[index], moves[index + 1]));
    const glow = [0.3, 0.09].map((opacity, offset) =>
      svg("stop", { offset, "stop-opacity": opacity }),
    );
    return svg(
      "g",
      { class: `light player-${mover}` },
      svg("radialGradient", { id: "glow", class: "glow" }, ...glow),
      svg("mask", { id: "lit" }, svg("circle", { ...circle, fill: "white" }), ...shadows),
      svg("circle", { ...circle, fill: "url(#glow)", mask: "url(#lit)" }),
      svg("circle", { ...circle, class: "reach" }),
      ...position.legalMoves().map((point) => this.#circle("legal", point, 0.13)),
    );
  }

  /** @param {number} eye @param {number[]} ends */
  #shadow(eye, ...ends) {
    const [x, y] = this.#layout.place(eye);
    const [a, b] = ends.map((end) => this.#layout.place(end));
    const [toA, toB] = [a, b].map((end) => Math.atan2(end[1] - y, end[0] - x));
    const between = Math.atan2(Math.sin(toA) + Math.sin(toB), Math.cos(toA) + Math.cos(toB));
    const rim = [toB, between, toA].map((angle) => [
      x + FAR_AWAY * Math.cos(angle),
      y + FAR_AWAY * Math.sin(angle),
    ]);
    // The stroke closes the seams between neighbouring shadows.
    const seam = { stroke: "black", "stroke-linejoin": "round" };
    return svg("polygon", { points: [a, b, ...rim].join(" "), ...seam });
  }

  /** @param {Play} play */
  #aimMarks({ position, aim, hinted, choice }) {
    const marks = [];
    if (aim?.obstacle) {
      const { segment } = aim.obstacle;
      const inTheWay = segment === undefined ? [] : position.moves.slice(segment, segment + 2);
      const [x, y] = this.#layout.place(aim.point);
      const arm = 0.17 * this.#layout.unit;
      const d = `M${x - arm} ${y - arm}L${x + arm} ${y + arm}M${x + arm} ${y - arm}L${x - arm} ${y + arm}`;
      marks.push(
        this.#stroke("in-the-way", ...inTheWay),
        this.#stroke("forbidden", position.pen, aim.point),
        svg("path", { class: "cross-mark", d }),
      );
    }
    if (hinted && hinted.move !== choice)
      marks.push(this.#circle("halo suggested", hinted.move, 0.4));
    if (choice !== null) {
      const colour = choice === hinted?.move ? "suggested" : `player-${position.mover}`;
      marks.push(this.#preview(position, choice, colour, aim?.obstacle ? aim.point : undefined));
    }
    return marks;
  }

  /**
   * A move that is not yet played.
   * @param {Position} position @param {number} target @param {string} colour
   * @param {number} [refused] an illegal point that is marked too
   */
  #preview({ moves, pen, geometry }, target, colour, refused) {
    const name = pointName(target, geometry.n);
    const isStart = moves.length === 0;
    const label = isStart ? name : `${name} · ${geometry.length(pen, target).toFixed(1)}`;
    const wouldCover = [pen, refused ?? pen].some(
      (point) =>
        geometry.y[point] - geometry.y[target] >=
        Math.abs(geometry.x[point] - geometry.x[target]) / 2,
    );
    return svg(
      "g",
      { class: colour },
      ...(isStart ? [] : [this.#stroke("planned", pen, target)]),
      this.#circle("halo", target, 0.4),
      this.#circle("target", target, 0.2),
      this.#tag(target, label, wouldCover),
    );
  }

  /**
   * A label of the same size on any screen, normally above the point and so clear of the finger.
   * @param {number} point @param {string} text @param {boolean} prefersBelow
   */
  #tag(point, text, prefersBelow) {
    const scale = 1 / (this.#picture.getScreenCTM()?.a || 1);
    const [x, y] = this.#layout.place(point);
    const width = 16 + 7 * text.length;
    const half = (width / 2 + 4) * scale;
    const lift = 0.4 * this.#layout.unit + 20 * scale;
    const left = Math.min(Math.max(x, half), PICTURE_SIZE - half);
    const room = lift + 14 * scale;
    const isBelow = y < room || (prefersBelow && y + room < PICTURE_SIZE);
    const top = isBelow ? y + lift : y - lift;
    return svg(
      "g",
      { class: "tag", transform: `translate(${left} ${top}) scale(${scale})` },
      svg("rect", { x: -width / 2, y: -12, width, height: 24, rx: 12 }),
      svg("text", {}, text),
    );
  }
}
