// The review's buttons and chart, and its place, which a tab keeps for each game.

import { branchAt } from "../play/match.js";
import { chartIndex } from "./chart-view.js";
import { byId, onClick } from "./dom.js";
import { reviewPlaces } from "./storage.js";

/** @import { Play } from "../play/play.js" */
/** @import { Tab } from "./tab.js" */

/** @param {Play} play @param {Tab} tab */
export function connectReview(play, tab) {
  onClick("review", () => play.reviewMove(null));
  onClick("previous", () => stepReview(play, -1));
  onClick("next", () => stepReview(play, 1));
  onClick("next-mistake", () => {
    const next = play.review?.nextMistake;
    if (next) play.reviewMove(next.number);
  });
  onClick(
    "play-from-here",
    () => play.review && tab.branch(branchAt(play.match, play.review.index)),
  );
  onClick("done", () => play.endReview());
  const chart = byId("chart");
  const scrub = (/** @type {PointerEvent} */ event) => {
    if (play.review && event.buttons) play.reviewMove(chartIndex(chart, play.review, event));
  };
  chart.addEventListener("pointerdown", scrub);
  chart.addEventListener("pointermove", scrub);

  play.addEventListener("review", () => reviewPlaces.set(tab.id, play.review?.chosen));
  tab.addEventListener("show", () => {
    const place = reviewPlaces.get(tab.id);
    if (place !== undefined) play.reviewMove(place);
  });
}

/** @param {Play} play @param {number} steps */
export function stepReview(play, steps) {
  if (play.review) play.reviewMove(play.review.index + steps);
}
