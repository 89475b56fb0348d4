// What the page calls the players.

import { isPerson } from "../play/match.js";
import { t } from "../text/translate.js";

/** @import { Seating } from "../play/match.js" */

/** Whether this is the one person who plays the computer. @param {Seating} seating @param {number} player */
export const isYou = (seating, player) => seating.opponent !== null && isPerson(seating, player);

/** @param {Seating} seating @param {number} player */
export function playerName(seating, player) {
  const { opponent, players } = seating;
  if (isYou(seating, player)) return t("you");
  if (opponent) return t("computerName", { level: t(opponent) });
  return players?.[player].trim().slice(0, 40) || t(player === 0 ? "player0" : "player1");
}

/** @param {Seating} seating @param {number} winner */
export function resultOf(seating, winner) {
  return isYou(seating, winner) ? t("youWin") : t("wins", { name: playerName(seating, winner) });
}
