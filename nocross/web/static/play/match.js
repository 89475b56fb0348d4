// A game, who plays it, and who really made its moves.

import { LEVEL_NAMES } from "../engine/levels.js";
import { actor } from "../game/position.js";

/** @import { Level } from "../engine/levels.js" */
/** @import { Position } from "../game/position.js" */

/**
 * A computer names its `model` where its level needs one. The default site's has no `name`.
 * @typedef {{level: Level, model: {id: string, name: string | null} | null}} Computer
 */

/**
 * `computers` says who sits at each seat now, and null is a person, whom `players` may name. Each
 * of the `stints` says who made a player's moves `from` one on; before the first, a person did.
 * @typedef {{from: number, player: number, computer: Computer | null}} Stint
 * @typedef {{players: string[] | null, computers: (Computer | null)[], stints: Stint[]}} Seating
 * A `forfeit` says why the player to move lost a game that was not played out.
 * @typedef {Seating & {position: Position, forfeit?: string | null}} Match
 */

/** @type {Omit<Seating, "players">} */
export const PEOPLE = { computers: [null, null], stints: [] };

/** @param {Seating} seating @param {number} player */
export const isPerson = ({ computers }, player) => computers[player] === null;

/** The first computer that plays, if any does. @param {Seating} seating */
export const opponentIn = ({ computers }) => computers[0] ?? computers[1];

/** @param {Seating} seating */
export const isWatched = ({ computers }) => !computers.includes(null);

/** @param {Match} match */
export const isComputersTurn = (match) =>
  match.position.winner === null && !isPerson(match, match.position.mover);

/** @param {Match} match */
export const winnerOf = ({ position, forfeit }) =>
  position.winner ?? (forfeit ? 1 - position.mover : null);

/** How many actions are left after taking back a person's last one, or -1. @param {Match} match */
export function lengthAfterUndo(match) {
  return match.position.moves.findLastIndex((_, index) => isPerson(match, actor(index)));
}

/**
 * A finished game, cut short where a person can try something else: before this move, or after it
 * if a computer would only make it again. In a watched game the person takes the mover's seat.
 * @param {Match} match @param {number} index @returns {Match}
 */
export function branchAt(match, index) {
  const computers = [...match.computers];
  if (isWatched(match)) computers[actor(index)] = null;
  const turns = [...match.position.moves.keys()].filter((each) => !computers[actor(each)]);
  const length = turns.find((each) => each >= index) ?? turns.at(-1) ?? index;
  const stints = match.stints.filter(({ from }) => from < length);
  return { ...match, computers, stints, position: match.position.copy(length) };
}

/** @param {Position} a @param {Position} b */
export const isSameGame = (a, b) =>
  JSON.stringify([a.rules, a.moves]) === JSON.stringify([b.rules, b.moves]);

/** @param {Computer | null} a @param {Computer | null} b */
export const isSameComputer = (a, b) => a?.level === b?.level && a?.model?.id === b?.model?.id;

/** Who made the player's last move among the first `count`. @param {Seating} seating @param {number} player @param {number} count */
export function lastMover({ stints }, player, count) {
  const stint = stints.findLast((each) => each.player === player && each.from < count);
  return stint?.computer ?? null;
}

/** At the end, each seat goes to whoever last moved there. @param {Match} match @param {number} move @param {Computer | null} computer who makes it @returns {Match} */
export function withMove(match, move, computer) {
  const { mover: player, moves } = match.position;
  const from = moves.length;
  const stints = match.stints.filter((stint) => stint.from < from);
  if (!isSameComputer(lastMover(match, player, from), computer)) {
    stints.push({ from, player, computer });
  }
  const position = match.position.copy();
  position.push(move);
  const next = { ...match, position, stints };
  if (position.winner === null) return next;
  const computers = match.computers.map((seated, seat) =>
    position.moves.some((_, index) => actor(index) === seat)
      ? lastMover(next, seat, from + 1)
      : seated,
  );
  return { ...next, computers };
}

/** @param {Seating} seating */
export const seatingToJson = ({ computers, stints }) => ({ computers, stints });

/** Whatever cannot be read was a person. @param {Record<string, any>} data @returns {Omit<Seating, "players">} */
export function seatingFromJson({ computers, stints, opponent, seat }) {
  if (!Array.isArray(computers)) {
    // Versions 1 and 2 have the level of one opponent, and the person's seat.
    const computer = computerFromJson({ level: opponent });
    if (!computer) return PEOPLE;
    const player = seat === 1 ? 0 : 1;
    return {
      computers: player === 0 ? [computer, null] : [null, computer],
      stints: [{ from: 2 * player, player, computer }],
    };
  }
  return {
    computers: [0, 1].map((player) => computerFromJson(computers[player])),
    stints: (Array.isArray(stints) ? stints : [])
      .filter((stint) => Number.isInteger(stint?.from) && [0, 1].includes(stint.player))
      .map(({ from, player, computer }) => ({
        from,
        player,
        computer: computerFromJson(computer),
      })),
  };
}

/** @param {any} data @returns {Computer | null} */
function computerFromJson(data) {
  const level = LEVEL_NAMES.find((name) => name === data?.level);
  if (!level) return null;
  const { id, name } = Object(data.model);
  if (typeof id !== "string") return { level, model: null };
  return { level, model: { id, name: typeof name === "string" ? name : null } };
}
