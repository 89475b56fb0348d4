// Draws the review's chart. It has a bar for each move, which goes up where player 0 is ahead and
// down where player 1 is.

import { t } from "../text/translate.js";
import { svg } from "./dom.js";
import { mistakeClass } from "./review-status.js";

/** @import { Review } from "../play/review.js" */

// These are in pixels.
const PADDING = 8;
const WIDEST_BAR = 12;
const HEADROOM = 4; // above the tallest bar
const MARK_OFFSET = 7; // from the axis to a mistake's mark

/**
 * @param {HTMLElement} element
 * @param {Review} review
 */
const columnWidth = (element, review) =>
  (element.clientWidth - 2 * PADDING) / review.findings.length;

/**
 * Return the index of the move under a pointer.
 * @param {HTMLElement} element
 * @param {Review} review
 * @param {MouseEvent} event
 */
export function chartIndex(element, review, { clientX }) {
  const offset = clientX - element.getBoundingClientRect().left - PADDING;
  return Math.floor(offset / columnWidth(element, review));
}

/**
 * @param {HTMLElement} element
 * @param {Review} review
 */
export function drawChart(element, review) {
  const { clientWidth: width, clientHeight: height } = element;
  const column = columnWidth(element, review);
  const middle = height / 2;
  const picture = svg(
    "svg",
    {},
    svg("rect", { class: "shown", x: PADDING + review.index * column, width: column, height }),
    svg("line", { x1: PADDING, x2: width - PADDING, y1: middle, y2: middle }),
  );
  for (const index of review.findings.keys()) {
    picture.append(...moveMarks(review, index, column, middle));
  }
  if (!review.isComplete) {
    const progress = t("progress", { percent: Math.floor(100 * review.progress) });
    picture.append(svg("text", { x: PADDING, y: 13 }, progress));
  }
  element.setAttribute("aria-busy", String(!review.isComplete));
  element.replaceChildren(picture);
}

/**
 * Return a move's bar, and its mark if it is a mistake.
 * @param {Review} review
 * @param {number} index
 * @param {number} column its width
 * @param {number} middle the height of the axis
 */
function moveMarks(review, index, column, middle) {
  const found = review.before(index + 1);
  const centre = PADDING + (index + 0.5) * column;
  const width = Math.min(0.7 * column, WIDEST_BAR);
  const lead = (2 * (found?.chance ?? 0.5) - 1) * (middle - HEADROOM);
  const leader = lead < 0 ? 1 : 0;
  const isEstimate = found?.winner === null;
  const bar = svg("rect", {
    class: `lead player-${leader}`,
    x: centre - width / 2,
    y: middle - Math.max(lead, 0),
    width,
    height: Math.abs(lead),
    rx: 1.5,
    opacity: isEstimate ? 0.55 : 1,
  });
  const kind = mistakeClass(review, index);
  if (!kind) return [bar];
  // The mark goes on the side of the axis that the bar leaves free.
  const cy = leader === 0 ? middle + MARK_OFFSET : middle - MARK_OFFSET;
  return [bar, svg("circle", { class: kind, cx: centre, cy, r: 3.5 })];
}
