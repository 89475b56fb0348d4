// What is drawn over a position: the aim and the hint, or a reviewed move and its alternatives.

import { pointName } from "../game/notation.js";
import { t } from "../text/translate.js";
import { aimTag } from "./board-tag.js";
import { svg } from "./dom.js";
import { estimatedPercent, mistakeClass } from "./review-status.js";

/** @import { Position } from "../game/position.js" */
/** @import { Play } from "../play/play.js" */
/** @import { Review } from "../play/review.js" */
/** @import { Candidate } from "../search/tree.js" */
/** @import { BoardLayout } from "./board-layout.js" */
/** @import { View } from "./board-zoom.js" */

// The least radii, in pixels, that have room for "73" and for "73%".
const FITS_NUMBER = 8.5;
const FITS_PERCENT = 13;

/** @param {BoardLayout} layout @param {Review} review @param {Position} position before the move on show */
export function reviewMarks(layout, review, { moves, pen, mover }) {
  const { game, index } = review;
  const played = game.moves[index];
  const candidates = review.before(index)?.candidates ?? [];
  const isCandidate = candidates.some(({ move }) => move === played);
  const radius = Math.max(0.46 * layout.unit, FITS_NUMBER * layout.pixel);
  const ring = isCandidate ? (radius + 2 * layout.pixel) / layout.unit : 0.3;
  return [
    svg(
      "g",
      { class: `played player-${mover} ${mistakeClass(review, index)}` },
      ...(moves.length === 0 ? [] : [layout.stroke("planned", pen, played)]),
      layout.circle("halo", played, ring),
      layout.circle("target", played, 0.16),
    ),
    // The best is drawn last, to lie on top where a large board crowds them.
    ...candidates.map((each, rank) => candidateMark(layout, each, radius, rank === 0)).reverse(),
  ];
}

/** @param {BoardLayout} layout @param {Candidate} candidate @param {number} radius @param {boolean} isBest */
function candidateMark(layout, { move, chance, proven }, radius, isBest) {
  const [x, y] = layout.place(move);
  const wins = proven && chance === 1;
  const isRoomy = radius >= FITS_PERCENT * layout.pixel;
  const percent = estimatedPercent(chance);
  const [full, brief] = wins ? [t("winning"), "✓"] : [`${percent}%`, String(percent)];
  return svg(
    "g",
    { class: `candidate${wins || isBest ? " best" : ""}` },
    svg("circle", { cx: x, cy: y, r: radius }),
    svg("text", { x, y, "font-size": (isRoomy ? 0.72 : 1.15) * radius }, isRoomy ? full : brief),
  );
}

/** @param {BoardLayout} layout @param {View} view @param {Play} play */
export function aimMarks(layout, view, { position, aim, hinted, choice }) {
  const marks = [];
  if (aim?.obstacle) {
    const { segment } = aim.obstacle;
    const inTheWay = segment === undefined ? [] : position.moves.slice(segment, segment + 2);
    const [x, y] = layout.place(aim.point);
    const arm = 0.17 * layout.unit;
    const d = `M${x - arm} ${y - arm}L${x + arm} ${y + arm}M${x + arm} ${y - arm}L${x - arm} ${y + arm}`;
    marks.push(
      layout.stroke("in-the-way", ...inTheWay),
      layout.stroke("forbidden", position.pen, aim.point),
      svg("path", { class: "cross-mark", d }),
    );
  }
  if (hinted && hinted.move !== choice)
    marks.push(layout.circle("halo suggested", hinted.move, 0.4));
  if (choice !== null) {
    const colour = choice === hinted?.move ? "suggested" : `player-${position.mover}`;
    const { moves, pen, geometry } = position;
    const name = pointName(choice, geometry.n);
    const isStart = moves.length === 0;
    const label = isStart ? name : `${name} · ${geometry.length(pen, choice).toFixed(1)}`;
    marks.push(
      svg(
        "g",
        { class: colour },
        ...(isStart ? [] : [layout.stroke("planned", pen, choice)]),
        layout.circle("halo", choice, 0.4),
        layout.circle("target", choice, 0.2),
        aimTag(layout, view, label, { choice, pen: isStart ? choice : pen, aim }),
      ),
    );
  }
  return marks;
}
