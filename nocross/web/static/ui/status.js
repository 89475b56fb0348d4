// The two lines that say what is going on.

import { pointName } from "../game/notation.js";
import { actor } from "../game/position.js";
import { isPerson } from "../play/match.js";
import { t } from "../text/translate.js";

/** @import { Match } from "../play/match.js" */
/** @import { Play } from "../play/play.js" */
/** @import { Review } from "../play/review.js" */

/** @typedef {{detail: string, tone?: "refused" | "suggested"}} Remark */

const TO_PLAY = /** @type {const} */ ({
  touch: "confirmToPlay",
  mouse: "clickToPlay",
  keys: "enterToPlay",
});

/** @param {Match} match @param {number} player */
export function playerName(match, player) {
  if (match.opponent) return t(isPerson(match, player) ? "you" : match.opponent);
  return match.players?.[player].trim().slice(0, 40) || t(player === 0 ? "player0" : "player1");
}

/** @param {Play} play @returns {Remark & {headline: string}} */
export function statusOf(play) {
  const { position, seating, review } = play;
  if (review) return { headline: reviewedMove(seating, review), ...finding(seating, review) };
  const { winner, moves, pen, rules, mover } = position;
  if (winner !== null) {
    const isYou = seating.opponent && isPerson(seating, winner);
    return {
      headline: isYou ? t("youWin") : t("wins", { name: playerName(seating, winner) }),
      detail: t("trapped", { count: moves.length - 1, point: pointName(pen, rules.n) }),
    };
  }
  if (play.isPersonsTurn) return { headline: turn(play), ...advice(play) };
  const name = playerName(seating, mover);
  return {
    headline: play.awaitsNetwork ? t("loadingNetwork") : t("thinking", { name }),
    detail: "",
  };
}

/** @param {Play} play */
function turn({ position, seating, choice }) {
  if (choice === null) {
    const name = playerName(seating, position.mover);
    return seating.opponent ? t("yourTurn") : t("turnOf", { name });
  }
  const point = pointName(choice, position.rules.n);
  if (position.moves.length === 0) return t("startAt", { point });
  const cost = position.geometry.length(position.pen, choice);
  return t("costs", { point, cost: cost.toFixed(1), energy: position.moverEnergy.toFixed(1) });
}

/** @param {Play} play @returns {Remark} */
function advice({ position, aim, hint, hinted, choice }) {
  if (hint === "wanted") return { detail: t("hinting") };
  if (aim?.obstacle) return { detail: t(aim.obstacle.key, aim.obstacle.values), tone: "refused" };
  if (hinted?.move === choice) {
    const proven = hinted.winner === position.mover ? "hintWins" : "hintLoses";
    const point = pointName(hinted.move, position.rules.n);
    return { detail: t(hinted.winner === null ? "hintIs" : proven, { point }), tone: "suggested" };
  }
  if (aim) return { detail: t(TO_PLAY[aim.means]) };
  if (position.moves.length < 2)
    return { detail: t(position.moves.length ? "drawFirst" : "pickStart") };
  const count = position.legalMoves().length;
  return { detail: t(count === 1 ? "onlyPoint" : "pickPoint", { count }) };
}

/** @param {Match} match @param {Review} review */
function reviewedMove(match, { game, index }) {
  const name = playerName(match, actor(index));
  const point = pointName(game.moves[index], game.rules.n);
  return t(index === 0 ? "reviewStart" : "reviewMove", { number: index, name, point });
}

/** @param {Match} match @param {Review} review @returns {Remark} */
function finding(match, review) {
  const { game, index, findings } = review;
  const found = findings[index];
  const better = review.betterMove(index);
  if (!found) return { detail: t("analysing") };
  if (better !== null) {
    return {
      detail: t("turningPoint", { point: pointName(better, game.rules.n) }),
      tone: "suggested",
    };
  }
  if (index === game.moves.length - 1) return { detail: t("finalMove") };
  if (found.winner !== null)
    return { detail: t("forcedWin", { name: playerName(match, found.winner) }) };
  if (found.chance === null) return { detail: t("undecided") };
  const percent = Math.round(100 * Math.max(found.chance, 1 - found.chance));
  return {
    detail: t("chances", { name: playerName(match, found.chance >= 0.5 ? 0 : 1), percent }),
  };
}
