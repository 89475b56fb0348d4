// What the page calls the players.

import { MODELS } from "../engine/models.js";
import { actor } from "../game/position.js";
import { isPerson, isSameComputer, lastMover } from "../play/match.js";
import { modelOf } from "../play/opponents.js";
import { t } from "../text/translate.js";

/** @import { Computer, Seating } from "../play/match.js" */

const LONGEST_NAME = 24;

/** @param {number} player */
const colourOf = (player) => t(player === 0 ? "player0" : "player1");

/** Whether this is the one person who plays the computer. @param {Seating} seating @param {number} player */
export const isYou = (seating, player) =>
  isPerson(seating, player) && !isPerson(seating, 1 - player);

/** @param {Computer} computer */
export function computerName(computer) {
  const { level, model } = computer;
  if (!model?.name) return t("computerName", { level: t(level) });
  const isReplaced = !modelOf(computer) && MODELS.some(({ name }) => name === model.name);
  const name = isReplaced ? t("earlierModel", { name: model.name }) : model.name;
  if (level === "policy") return name;
  return t(level === "master" ? "withSearch" : "withGlance", { name });
}

/** @param {Seating} seating @param {number} player @param {Computer | null} computer */
function nameAt(seating, player, computer) {
  if (computer) {
    const name = computerName(computer);
    const hasTwin = isSameComputer(computer, seating.computers[1 - player]);
    return hasTwin ? t("twin", { name, colour: colourOf(player) }) : name;
  }
  if (isYou(seating, player)) return t("you");
  const [name, other] = [player, 1 - player].map((each) => shortName(seating.players ?? [], each));
  const isUnclear = name === other || name.includes("…");
  return name && isUnclear
    ? t("sideNamed", { name, colour: colourOf(player) })
    : name || colourOf(player);
}

/** A long path gives up the parts that the other name has too, and then its middle. @param {string[]} names @param {number} player */
function shortName(names, player) {
  const [name, other] = [player, 1 - player].map((each) => names[each]?.trim() ?? "");
  if (Math.max(name.length, other.length) <= LONGEST_NAME) return name;
  const [parts, others] = [name, other].map((each) => each.split(/[/\\]/));
  const letters = [...(parts.filter((part) => !others.includes(part)).join("/") || name)];
  if (letters.length > LONGEST_NAME) letters.splice(8, letters.length - LONGEST_NAME + 1, "…");
  return letters.join("");
}

/** The same as `playerName`, for where there is room for few words. @param {Seating} seating @param {number} player */
export function cardName(seating, player) {
  const name = playerName(seating, player);
  return isPerson(seating, player) && name.length > LONGEST_NAME ? colourOf(player) : name;
}

/** Whoever sits there now. @param {Seating} seating @param {number} player */
export const playerName = (seating, player) => nameAt(seating, player, seating.computers[player]);

/** Whoever made this move. @param {Seating} seating @param {number} index */
export const moverName = (seating, index) =>
  nameAt(seating, actor(index), lastMover(seating, actor(index), index + 1));

/** Everyone who made the player's moves, in order. @param {Seating} seating @param {number} player @param {number} moveCount */
export function playersOfMoves(seating, player, moveCount) {
  const own = [...Array(moveCount).keys()].filter((index) => actor(index) === player);
  const names = new Set(own.map((index) => moverName(seating, index)));
  return [...names].join(t("andThen")) || playerName(seating, player);
}

/** @param {Seating} seating @param {number} winner */
export function resultOf(seating, winner) {
  return isYou(seating, winner) ? t("youWin") : t("wins", { name: playerName(seating, winner) });
}
