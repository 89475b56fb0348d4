// The status is the two lines that say what is going on.

import { toldApart } from "../game/legality.js";
import { pointName } from "../game/notation.js";
import { nearestInSight } from "../play/aim.js";
import { opponentIn } from "../play/match.js";
import { t } from "../text/translate.js";
import { isYou, playerName, resultOf } from "./names.js";
import { reviewStatus } from "./review-status.js";

/** @import { Match } from "../play/match.js" */
/** @import { Play } from "../play/play.js" */

/**
 * A remark is the status's second line.
 * @typedef {object} Remark
 * @property {string} detail its text
 * @property {"refused" | "doubted" | "suggested"} [tone] its CSS class
 */

const LONGEST_REASON = 200; // of a forfeit, which comes from a file

const TO_PLAY = /** @type {const} */ ({
  touch: "confirmToPlay",
  mouse: "clickToPlay",
  keys: "enterToPlay",
});

/**
 * @param {Play} play
 * @returns {Remark & {headline: string}}
 */
export function statusOf(play) {
  const { position, seating, review } = play;
  if (review) return reviewStatus(seating, review);
  const { winner, mover } = position;
  if (play.forfeit) {
    const reason = play.forfeit.slice(0, LONGEST_REASON);
    const values = { name: playerName(seating, mover), reason };
    return { headline: resultOf(seating, 1 - mover), detail: t("forfeited", values) };
  }
  if (winner !== null) return { headline: resultOf(seating, winner), detail: whyOver(seating) };
  if (play.isPersonsTurn) return { headline: turn(play), ...advice(play) };
  const name = playerName(seating, mover);
  return {
    headline: play.awaitsNetwork ? t("loadingNetwork") : t("thinking", { name }),
    detail: "",
  };
}

/** @param {Match} match */
function whyOver(match) {
  const { geometry, mover, moverEnergy, pen } = match.position;
  const name = playerName(match, mover);
  const nearest = nearestInSight(match.position);
  if (nearest === null) return t("walledIn", { name });
  const [cost, energy] = toldApart(geometry.length(pen, nearest), moverEnergy);
  const values = { name, point: pointName(nearest, geometry.n), cost, energy };
  return t(isYou(match, mover) ? "youLackEnergy" : "lacksEnergy", values);
}

/** @param {Play} play */
function turn({ position, seating, choice }) {
  if (choice === null) {
    const name = playerName(seating, position.mover);
    return opponentIn(seating) ? t("yourTurn") : t("turnOf", { name });
  }
  const point = pointName(choice, position.rules.n);
  if (position.moves.length === 0) return t("startAt", { point });
  const cost = position.geometry.length(position.pen, choice);
  return t("costs", { point, cost: cost.toFixed(1), energy: position.moverEnergy.toFixed(1) });
}

/**
 * @param {Play} play
 * @returns {Remark}
 */
function advice({ position, seating, aim, hint, hinted, choice }) {
  if (hint === "wanted") return { detail: t("hinting") };
  if (aim?.obstacle) return { detail: t(aim.obstacle.key, aim.obstacle.values), tone: "refused" };
  if (hinted?.move === choice) {
    const proven = hinted.winner === position.mover ? "hintWins" : "hintLoses";
    const point = pointName(hinted.move, position.rules.n);
    return { detail: t(hinted.winner === null ? "hintIs" : proven, { point }), tone: "suggested" };
  }
  if (aim) return { detail: t(TO_PLAY[aim.means]) };
  if (position.moves.length === 0) {
    return { detail: t(opponentIn(seating) ? "pickStartAgainstComputer" : "pickStart") };
  }
  if (position.moves.length === 1) return { detail: t("drawFirst") };
  const count = position.legalMoves().length;
  return { detail: t(count === 1 ? "onlyPoint" : "pickPoint", { count }) };
}
