// What surrounds the board: the players, the estimate, the status and the buttons.

import { t } from "../text/translate.js";
import { drawChart } from "./chart-view.js";
import { byId, html, setText } from "./dom.js";
import { drawMoves } from "./moves-view.js";
import { playerName, statusOf } from "./status.js";

/** @import { Play } from "../play/play.js" */

const cards = [0, 1].map((player) => {
  const parts = {
    name: html("span", { class: "name" }),
    label: html("small"),
    energy: html("b"),
    whole: html("div"),
    kept: html("div"),
  };
  const meter = html("div", { class: "meter" }, parts.whole, parts.kept);
  const rows = [
    html("div", {}, html("i"), parts.name, parts.energy),
    html("div", {}, parts.label, meter),
  ];
  const card = html("div", { class: `player player-${player}` }, ...rows);
  byId("players").append(card);
  return { card, ...parts };
});

/** @param {Play} play @param {boolean} showsEstimate */
export function drawPanels(play, showsEstimate) {
  drawPlayers(play);
  drawOutlook(play, showsEstimate);
  const { headline, detail, tone } = statusOf(play);
  setText(byId("headline"), headline);
  setText(byId("detail"), detail);
  byId("detail").className = tone ?? "";
  drawActions(play);
  drawMoves(play);
}

/** @param {Play} play */
function drawPlayers({ position: game, review, seating, choice }) {
  const position = review ? game.copy(review.index + 1) : game;
  const { rules, mover, moves, geometry } = position;
  const cost = choice !== null && moves.length > 0 ? geometry.length(position.pen, choice) : 0;
  // Energy that is never spent tends to m / (1 - alpha).
  const most = Math.min(rules.Emax, rules.m / (1 - rules.alpha));
  for (const [player, { card, name, label, energy, whole, kept }] of cards.entries()) {
    const amount = Math.max(position.energies[player], 0);
    card.setAttribute("aria-current", String(player === (position.winner ?? mover)));
    setText(name, playerName(seating, player));
    setText(label, t("energy"));
    setText(energy, amount.toFixed(1));
    whole.style.width = `${(100 * amount) / most}%`;
    kept.style.width = `${(100 * Math.max(amount - (player === mover ? cost : 0), 0)) / most}%`;
  }
}

/** @param {Play} play @param {boolean} showsEstimate */
function drawOutlook({ engine, position, review, estimate }, showsEstimate) {
  byId("chart").hidden = !review;
  byId("estimate").hidden = !showsEstimate || !engine.offersEstimate(position.rules) || !!review;
  if (review) drawChart(byId("chart"), review);
  // It keeps its place in a finished game, so that the board stays still.
  byId("estimate").style.visibility = position.winner === null ? "" : "hidden";
  const percent = Math.round(100 * (estimate ?? 0.5));
  byId("estimate-bar").style.setProperty("--chance", String(percent / 100));
  setText(byId("chance-0"), estimate === null ? "…" : `${percent}%`);
  setText(byId("chance-1"), estimate === null ? "…" : `${100 - percent}%`);
}

/** @param {Play} play */
function drawActions(play) {
  const { position, review, canUndo } = play;
  const last = position.moves.length - 1;
  const stages = {
    playing: { undo: canUndo, hint: play.canHint, confirm: play.choice !== null },
    over: { undo: canUndo, review: play.engine.state !== "dead", again: true },
    reviewing: { previous: review?.index !== 0, next: review?.index !== last, done: true },
  };
  const stage = position.winner === null ? "playing" : review ? "reviewing" : "over";
  const enabled = new Map(Object.entries(stages[stage]));
  for (const button of byId("actions").querySelectorAll("button")) {
    button.hidden = !enabled.has(button.id);
    button.disabled = !enabled.get(button.id);
  }
  byId("confirm").className = `primary player-${position.mover}`;
  byId("app").dataset.stage = stage === "playing" && !play.isPersonsTurn ? "waiting" : stage;
}
