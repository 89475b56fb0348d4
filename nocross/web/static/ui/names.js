// These functions say what the page calls the players.

import { MODELS } from "../engine/models.js";
import { actor } from "../game/position.js";
import { isPerson, isSameComputer, lastMover } from "../play/match.js";
import { modelOf } from "../play/opponents.js";
import { t } from "../text/translate.js";

/** @import { Computer, Seating } from "../play/match.js" */

const LONGEST_NAME = 24;
const LETTERS_BEFORE_GAP = 8; // of a name that loses its middle

/** @param {number} player */
const colourOf = (player) => t(player === 0 ? "player0" : "player1");

/**
 * Return whether this is the one person who plays the computer.
 * @param {Seating} seating
 * @param {number} player
 */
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

/**
 * @param {Seating} seating
 * @param {number} player
 * @param {Computer | null} computer
 */
function nameAt(seating, player, computer) {
  if (computer) {
    const name = computerName(computer);
    const hasTwin = isSameComputer(computer, seating.computers[1 - player]);
    return hasTwin ? t("twin", { name, colour: colourOf(player) }) : name;
  }
  if (isYou(seating, player)) return t("you");
  const names = seating.players ?? [];
  const name = shortName(names, player);
  if (!name) return colourOf(player);
  const isUnclear = name === shortName(names, 1 - player) || name.includes("…");
  return isUnclear ? t("sideNamed", { name, colour: colourOf(player) }) : name;
}

/**
 * Shorten a long name, such as a path. It gives up the parts that the other name has too, and then
 * its middle.
 * @param {string[]} names
 * @param {number} player
 */
function shortName(names, player) {
  const name = names[player]?.trim() ?? "";
  const other = names[1 - player]?.trim() ?? "";
  if (Math.max(name.length, other.length) <= LONGEST_NAME) return name;
  const othersParts = other.split(/[/\\]/);
  const ownParts = name.split(/[/\\]/).filter((part) => !othersParts.includes(part));
  const letters = [...(ownParts.join("/") || name)];
  const excess = letters.length - LONGEST_NAME;
  if (excess > 0) letters.splice(LETTERS_BEFORE_GAP, excess + 1, "…");
  return letters.join("");
}

/**
 * Name a player as `playerName` does, where there is space for only a few words.
 * @param {Seating} seating
 * @param {number} player
 */
export function cardName(seating, player) {
  const name = playerName(seating, player);
  return isPerson(seating, player) && name.length > LONGEST_NAME ? colourOf(player) : name;
}

/**
 * Name whoever has the seat now.
 * @param {Seating} seating
 * @param {number} player
 */
export const playerName = (seating, player) => nameAt(seating, player, seating.computers[player]);

/**
 * Name whoever made this move.
 * @param {Seating} seating
 * @param {number} index
 */
export const moverName = (seating, index) =>
  nameAt(seating, actor(index), lastMover(seating, actor(index), index + 1));

/**
 * Name everyone who made the player's moves, in order.
 * @param {Seating} seating
 * @param {number} player
 * @param {number} moveCount
 */
export function playersOfMoves(seating, player, moveCount) {
  const own = [...Array(moveCount).keys()].filter((index) => actor(index) === player);
  const names = new Set(own.map((index) => moverName(seating, index)));
  return [...names].join(t("andThen")) || playerName(seating, player);
}

/**
 * @param {Seating} seating
 * @param {number} winner
 */
export function resultOf(seating, winner) {
  return isYou(seating, winner) ? t("youWin") : t("wins", { name: playerName(seating, winner) });
}
