// What the review says about a move. It never lets an estimate pass for a proof.

import { pointName } from "../game/notation.js";
import { actor } from "../game/position.js";
import { t } from "../text/translate.js";
import { moverName, playerName } from "./names.js";
import { describeMove } from "./speech.js";

/** @import { Match } from "../play/match.js" */
/** @import { Review } from "../play/review.js" */
/** @import { Remark } from "./status.js" */

/** Only a proof is 0 or 100. @param {number} chance */
export const estimatedPercent = (chance) => Math.min(Math.max(Math.round(100 * chance), 1), 99);

/** The CSS classes that mark a move as a mistake, if it is one. @param {Review | null} review @param {number} index */
export function mistakeClass(review, index) {
  const mistake = review?.mistake(index);
  return mistake ? `mistake ${mistake.proven ? "proven" : "estimated"}` : "";
}

/** @param {Match} match @param {Review} review @returns {Remark & {headline: string}} */
export function reviewStatus(match, review) {
  const remark = blame(review, moverName(match, review.index)) ?? {
    detail: outlook(match, review),
  };
  return { headline: describeMove(match, review.index), ...remark };
}

/** Where the game was lost, and how many mistakes each player made. @param {Match} match @param {Review} review */
export function reviewSummary(match, review) {
  const { game, decider, lastChance, mistakes, isComplete } = review;
  const number = decider?.number ?? lastChance;
  if (!isComplete && !decider) return t("seekingMistake");
  const point = pointName(game.moves[number ?? 0], game.rules.n);
  const key = decider ? "decidedBy" : number === undefined ? "lostThroughout" : "noDecider";
  const verdict = t(key, { number: number ?? 0, point, name: playerName(match, game.mover) });
  if (!isComplete) return verdict;
  const [first, second] = [0, 1].map((player) => {
    const count = mistakes.filter((mistake) => mistake.player === player).length;
    return `${playerName(match, player)}\u00a0${count}`;
  });
  return `${verdict} ${t("mistakeCounts", { first, second })}`;
}

/** @param {Review} review @param {string} name @returns {Remark | null} */
function blame(review, name) {
  const mistake = review.mistake(review.index);
  if (!mistake) return null;
  const { proven, before, after } = mistake;
  const values = {
    name,
    point: pointName(mistake.better, review.game.rules.n),
    before: estimatedPercent(before),
    after: estimatedPercent(after),
  };
  if (proven) return { detail: t("provenMistake", values), tone: "refused" };
  const key = before === 1 ? "missedWin" : after === 0 ? "losingMove" : "likelyMistake";
  return { detail: t(key, values), tone: "doubted" };
}

/** @param {Match} match @param {Review} review */
function outlook(match, review) {
  const { game, index } = review;
  const [before, after] = [review.before(index), review.before(index + 1)];
  if (index === game.moves.length - 1)
    return t("finalMove", { name: playerName(match, game.mover) });
  if (!before || !after) return t("analysing");
  if (before.winner === 1 - actor(index)) {
    return t("alreadyLost", { name: moverName(match, index) });
  }
  if (after.winner !== null) return t("forcedWin", { name: playerName(match, after.winner) });
  // The mover's, as on the board.
  const percent = estimatedPercent(Math.abs(actor(index) - after.chance));
  return t("chances", { name: moverName(match, index), percent });
}
