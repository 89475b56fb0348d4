// Draws what surrounds the board: the players, the estimate and the status.

import { isPerson, winnerOf } from "../play/match.js";
import { t } from "../text/translate.js";
import { drawChart } from "./chart-view.js";
import { byId, html, icon, setText } from "./dom.js";
import { cardName, playerName } from "./names.js";
import { reviewSummary } from "./review-status.js";
import { describeEnergy, UNSPOKEN } from "./speech.js";
import { statusOf } from "./status.js";

/** @import { Play } from "../play/play.js" */

const cards = [0, 1].map((player) => {
  const parts = {
    name: html("span", { class: "name" }),
    label: html("small"),
    energy: html("b"),
    whole: html("div"),
    kept: html("div"),
    spoken: html("p", { class: "spoken" }),
  };
  const meter = html("div", { class: "meter" }, parts.whole, parts.kept);
  const rows = [
    html("div", UNSPOKEN, html("i"), icon("computer"), parts.name, parts.energy),
    html("div", UNSPOKEN, parts.label, meter),
  ];
  const card = html("div", { class: `player player-${player}` }, ...rows, parts.spoken);
  byId("players").append(card);
  return { card, ...parts };
});

/**
 * @param {Play} play
 * @param {boolean} showsEstimate
 */
export function drawPanels(play, showsEstimate) {
  drawPlayers(play);
  drawOutlook(play, showsEstimate);
  const { headline, detail, tone } = statusOf(play);
  setText(byId("headline"), headline);
  setText(byId("detail"), detail);
  byId("detail").className = tone ?? "";
}

/** @param {Play} play */
function drawPlayers(play) {
  const { shownPosition: position, seating, choice, forfeit } = play;
  const { rules, mover, moves, geometry } = position;
  const cost = choice !== null && moves.length > 0 ? geometry.length(position.pen, choice) : 0;
  // Energy that is never spent tends to m / (1 - alpha).
  const most = Math.min(rules.Emax, rules.m / (1 - rules.alpha));
  const widthOf = (/** @type {number} */ amount) => `${(100 * amount) / most}%`;
  const highlighted = winnerOf({ ...seating, position, forfeit }) ?? mover;
  for (const [player, { card, name, label, energy, whole, kept, spoken }] of cards.entries()) {
    const amount = Math.max(position.energies[player], 0);
    const spent = player === mover ? cost : 0;
    card.setAttribute("aria-current", String(player === highlighted));
    card.classList.toggle("computer", !isPerson(seating, player));
    setText(name, cardName(seating, player));
    setText(label, t("energy"));
    setText(energy, amount.toFixed(1));
    setText(spoken, describeEnergy(play, player));
    whole.style.width = widthOf(amount);
    kept.style.width = widthOf(Math.max(amount - spent, 0));
  }
}

/**
 * Draw who is likely to win: the network's estimate, or in a review its chart and summary.
 * @param {Play} play
 * @param {boolean} showsEstimate
 */
function drawOutlook({ engine, seating, winner, review, estimate }, showsEstimate) {
  byId("chart").hidden = !review;
  byId("verdict").hidden = !review;
  setText(byId("summary"), review ? reviewSummary(seating, review) : "");
  // `disabled` would drop the focus of a keyboard that has just pressed the button.
  byId("next-mistake").setAttribute("aria-disabled", String(!review?.nextMistake));
  // The estimate has its place from the start, so that the model's arrival does not move the board.
  const isOnOffer = engine.offersEstimate(seating);
  byId("estimate").hidden = !showsEstimate || !isOnOffer || review !== null;
  if (review) drawChart(byId("chart"), review);
  // It keeps its place in a finished game, so that the board stays still.
  byId("estimate").style.visibility = winner === null ? "" : "hidden";
  const percent = Math.round(100 * (estimate ?? 0.5));
  byId("estimate-bar").style.setProperty("--chance", String(percent / 100));
  setText(byId("chance-0"), estimate === null ? "…" : `${percent}%`);
  setText(byId("chance-1"), estimate === null ? "…" : `${100 - percent}%`);
  const chances = {
    first: playerName(seating, 0),
    firstPercent: percent,
    second: playerName(seating, 1),
    secondPercent: 100 - percent,
  };
  setText(byId("spoken-estimate"), estimate === null ? "" : t("estimateOf", chances));
}
