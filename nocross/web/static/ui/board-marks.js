// Draws the marks over a position: the aim and the hint, or a reviewed move and its alternatives.

import { pointName } from "../game/notation.js";
import { t } from "../text/translate.js";
import { aimTag } from "./board-tag.js";
import { svg } from "./dom.js";
import { estimatedPercent, mistakeClass } from "./review-status.js";

/** @import { Obstacle } from "../game/legality.js" */
/** @import { Position } from "../game/position.js" */
/** @import { Play } from "../play/play.js" */
/** @import { Review } from "../play/review.js" */
/** @import { Candidate } from "../search/summary.js" */
/** @import { BoardLayout } from "./board-layout.js" */
/** @import { View } from "./board-zoom.js" */

// These are the least radii, in pixels, that have space for "73" and for "73%".
const FITS_NUMBER = 8.5;
const FITS_PERCENT = 13;

/**
 * @param {BoardLayout} layout
 * @param {Review} review
 * @param {Position} position before the move on show
 */
export function reviewMarks(layout, review, { moves, pen, mover }) {
  const { game, index } = review;
  const played = game.moves[index];
  const candidates = review.before(index)?.candidates ?? [];
  const isCandidate = candidates.some(({ move }) => move === played);
  const radius = Math.max(0.46 * layout.unit, FITS_NUMBER * layout.pixel);
  const ring = isCandidate ? (radius + 2 * layout.pixel) / layout.unit : 0.3;
  const playedMark = svg("g", { class: `played player-${mover} ${mistakeClass(review, index)}` });
  if (moves.length > 0) playedMark.append(layout.stroke("planned", pen, played));
  playedMark.append(layout.circle("halo", played, ring), layout.circle("target", played, 0.16));
  const others = candidates.map((each, rank) => candidateMark(layout, each, radius, rank === 0));
  // The best is drawn last, to lie on top where a large board crowds them.
  return [playedMark, ...others.reverse()];
}

/**
 * @param {BoardLayout} layout
 * @param {Candidate} candidate
 * @param {number} radius
 * @param {boolean} isBest
 */
function candidateMark(layout, { move, chance, proven }, radius, isBest) {
  const [x, y] = layout.place(move);
  const wins = proven && chance === 1;
  const isLarge = radius >= FITS_PERCENT * layout.pixel;
  const percent = estimatedPercent(chance);
  const full = wins ? t("winning") : `${percent}%`;
  const brief = wins ? "✓" : String(percent);
  const fontSize = isLarge ? 0.72 * radius : 1.15 * radius;
  return svg(
    "g",
    { class: wins || isBest ? "candidate best" : "candidate" },
    svg("circle", { cx: x, cy: y, r: radius }),
    svg("text", { x, y, "font-size": fontSize }, isLarge ? full : brief),
  );
}

/**
 * @param {BoardLayout} layout
 * @param {View} view
 * @param {Play} play
 */
export function aimMarks(layout, view, play) {
  const { position, aim, hinted, choice } = play;
  const marks = [];
  if (aim?.obstacle) marks.push(...obstacleMarks(layout, position, aim.point, aim.obstacle));
  if (hinted && hinted.move !== choice) {
    marks.push(layout.circle("halo suggested", hinted.move, 0.4));
  }
  if (choice !== null) marks.push(choiceMark(layout, view, play, choice));
  return marks;
}

/**
 * Cross out an illegal point, and show the segment that is in its way.
 * @param {BoardLayout} layout
 * @param {Position} position
 * @param {number} point
 * @param {Obstacle} obstacle
 */
function obstacleMarks(layout, { moves, pen }, point, { segment }) {
  const inTheWay = segment === undefined ? [] : moves.slice(segment, segment + 2);
  const [x, y] = layout.place(point);
  const arm = 0.17 * layout.unit;
  const falling = `M${x - arm} ${y - arm}L${x + arm} ${y + arm}`;
  const rising = `M${x + arm} ${y - arm}L${x - arm} ${y + arm}`;
  return [
    layout.stroke("in-the-way", ...inTheWay),
    layout.stroke("forbidden", pen, point),
    svg("path", { class: "cross-mark", d: falling + rising }),
  ];
}

/**
 * Show the move that confirming would play, with its name and its cost.
 * @param {BoardLayout} layout
 * @param {View} view
 * @param {Play} play
 * @param {number} choice
 */
function choiceMark(layout, view, { position, aim, hinted }, choice) {
  const { moves, pen, mover, geometry } = position;
  const name = pointName(choice, geometry.n);
  const isStart = moves.length === 0;
  const label = isStart ? name : `${name} · ${geometry.length(pen, choice).toFixed(1)}`;
  const mark = svg("g", { class: choice === hinted?.move ? "suggested" : `player-${mover}` });
  if (!isStart) mark.append(layout.stroke("planned", pen, choice));
  mark.append(
    layout.circle("halo", choice, 0.4),
    layout.circle("target", choice, 0.2),
    aimTag(layout, view, label, { choice, pen: isStart ? choice : pen, aim }),
  );
  return mark;
}
