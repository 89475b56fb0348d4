// The review's chart: a bar for each move, up where player 0 is ahead and down where player 1 is.

import { t } from "../text/translate.js";
import { svg } from "./dom.js";
import { mistakeClass } from "./review-status.js";

/** @import { Review } from "../play/review.js" */

const PADDING = 8;

/** @param {HTMLElement} element @param {Review} review */
const columnWidth = (element, review) =>
  (element.clientWidth - 2 * PADDING) / review.findings.length;

/** The move under a pointer. @param {HTMLElement} element @param {Review} review @param {MouseEvent} event */
export function chartIndex(element, review, { clientX }) {
  const offset = clientX - element.getBoundingClientRect().left - PADDING;
  return Math.floor(offset / columnWidth(element, review));
}

/** @param {HTMLElement} element @param {Review} review */
export function drawChart(element, review) {
  const { clientWidth: width, clientHeight: height } = element;
  const column = columnWidth(element, review);
  const middle = height / 2;
  const bar = Math.min(0.7 * column, 12);
  const marks = review.findings.flatMap((found, index) => {
    const centre = PADDING + (index + 0.5) * column;
    const lead = (2 * (found?.chance ?? 0.5) - 1) * (middle - 4);
    const box = {
      x: centre - bar / 2,
      y: middle - Math.max(lead, 0),
      width: bar,
      height: Math.abs(lead),
    };
    const opacity = found?.winner === null ? 0.55 : 1;
    const shape = svg("rect", {
      class: `lead player-${Number(lead < 0)}`,
      ...box,
      rx: 1.5,
      opacity,
    });
    const kind = mistakeClass(review, index);
    if (!kind) return [shape];
    const cy = middle + (lead < 0 ? -7 : 7);
    return [shape, svg("circle", { class: kind, cx: centre, cy, r: 3.5 })];
  });
  const progress = t("progress", { percent: Math.floor(100 * review.progress) });
  element.setAttribute("aria-busy", String(!review.isComplete));
  element.replaceChildren(
    svg(
      "svg",
      {},
      svg("rect", { class: "shown", x: PADDING + review.index * column, width: column, height }),
      svg("line", { x1: PADDING, x2: width - PADDING, y1: middle, y2: middle }),
      ...marks,
      ...(review.isComplete ? [] : [svg("text", { x: PADDING, y: 13 }, progress)]),
    ),
  );
}
