// Puts the review's findings into words. It never lets an estimate pass for a proof.

import { pointName } from "../game/notation.js";
import { actor } from "../game/position.js";
import { chanceFor } from "../play/review.js";
import { t } from "../text/translate.js";
import { moverName, playerName } from "./names.js";
import { describeMove } from "./speech.js";

/** @import { Match } from "../play/match.js" */
/** @import { Review } from "../play/review.js" */
/** @import { Mistake } from "../study/reviewer.js" */
/** @import { Remark } from "./status.js" */

/**
 * Return a chance as a percentage from 1 to 99, since only a proof is 0 or 100.
 * @param {number} chance
 */
export const estimatedPercent = (chance) => Math.min(Math.max(Math.round(100 * chance), 1), 99);

/**
 * Return the CSS classes that mark a move as a mistake, if it is one.
 * @param {Review | null} review
 * @param {number} index
 */
export function mistakeClass(review, index) {
  const mistake = review?.mistake(index);
  if (!mistake) return "";
  return mistake.proven ? "mistake proven" : "mistake estimated";
}

/**
 * @param {Match} match
 * @param {Review} review
 * @returns {Remark & {headline: string}}
 */
export function reviewStatus(match, review) {
  const { index } = review;
  const headline = describeMove(match, index);
  const mistake = review.mistake(index);
  if (mistake) return { headline, ...blame(mistake, moverName(match, index), review.game.rules.n) };
  return { headline, detail: outlook(match, review) };
}

/**
 * Say where the game was lost, and how many mistakes each player made.
 * @param {Match} match
 * @param {Review} review
 */
export function reviewSummary(match, review) {
  const { decider, mistakes, isComplete } = review;
  if (!isComplete && !decider) return t("seekingMistake");
  const verdict = whatDecided(match, review);
  if (!isComplete) return verdict;
  const tally = (/** @type {number} */ player) => {
    const count = mistakes.filter((mistake) => mistake.player === player).length;
    return `${playerName(match, player)}\u00a0${count}`;
  };
  return `${verdict} ${t("mistakeCounts", { first: tally(0), second: tally(1) })}`;
}

/**
 * @param {Match} match
 * @param {Review} review
 */
function whatDecided(match, { game, decider, lastChance }) {
  if (decider) {
    const { number } = decider;
    return t("decidedBy", { number, point: pointName(game.moves[number], game.rules.n) });
  }
  if (lastChance === undefined) return t("lostThroughout", { name: playerName(match, game.mover) });
  return t("noDecider");
}

/**
 * @param {Mistake} mistake
 * @param {string} name its player's
 * @param {number} n
 * @returns {Remark}
 */
function blame({ better, proven, before, after }, name, n) {
  const values = {
    name,
    point: pointName(better, n),
    before: estimatedPercent(before),
    after: estimatedPercent(after),
  };
  if (proven) return { detail: t("provenMistake", values), tone: "refused" };
  if (before === 1) return { detail: t("missedWin", values), tone: "doubted" };
  if (after === 0) return { detail: t("losingMove", values), tone: "doubted" };
  return { detail: t("likelyMistake", values), tone: "doubted" };
}

/**
 * Say how the game stands after a move that is no mistake.
 * @param {Match} match
 * @param {Review} review
 */
function outlook(match, review) {
  const { game, index } = review;
  const before = review.before(index);
  const after = review.before(index + 1);
  if (index === game.moves.length - 1) {
    return t("finalMove", { name: playerName(match, game.mover) });
  }
  if (!before || !after) return t("analysing");
  if (before.winner === 1 - actor(index)) {
    return t("alreadyLost", { name: moverName(match, index) });
  }
  if (after.winner !== null) return t("forcedWin", { name: playerName(match, after.winner) });
  // This is the mover's chance, as are those on the board.
  const percent = estimatedPercent(chanceFor(actor(index), after));
  return t("chances", { name: moverName(match, index), percent });
}
