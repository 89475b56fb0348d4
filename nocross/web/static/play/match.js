// A match is a game, with who plays it and who really made its moves.

import { LEVEL_NAMES } from "../engine/levels.js";
import { actor } from "../game/position.js";

/** @import { Level } from "../engine/levels.js" */
/** @import { Position } from "../game/position.js" */

/**
 * @typedef {object} Computer
 * @property {Level} level
 * @property {{id: string, name: string | null} | null} model the one that its level needs, if any;
 *   the default site's model has no name
 */

/**
 * A stint says who made a player's moves from one move on. Before the first stint, a person did.
 * @typedef {object} Stint
 * @property {number} from the index of its first move
 * @property {number} player 0 or 1
 * @property {Computer | null} computer null for a person
 */

/**
 * @typedef {object} Seating
 * @property {string[] | null} players the two people's names, if a record gave them
 * @property {(Computer | null)[]} computers who sits at each seat now; null is a person
 * @property {Stint[]} stints who made the moves so far
 */

/**
 * A `forfeit` says why the player to move lost a game that was not played out.
 * @typedef {Seating & {position: Position, forfeit?: string | null}} Match
 */

/** @type {Omit<Seating, "players">} */
export const PEOPLE = { computers: [null, null], stints: [] };

/**
 * @param {Seating} seating
 * @param {number} player
 */
export const isPerson = ({ computers }, player) => computers[player] === null;

/**
 * Return the first computer that plays, or null if none does.
 * @param {Seating} seating
 */
export const opponentIn = ({ computers }) => computers[0] ?? computers[1];

/**
 * Return whether two computers play each other.
 * @param {Seating} seating
 */
export const isWatched = ({ computers }) => !computers.includes(null);

/** @param {Match} match */
export const isComputersTurn = (match) =>
  match.position.winner === null && !isPerson(match, match.position.mover);

/**
 * Return who has won, on the board or by forfeit, or else null.
 * @param {Match} match
 */
export function winnerOf({ position, forfeit }) {
  const { winner } = position;
  if (winner !== null) return winner;
  return forfeit ? 1 - position.mover : null;
}

/**
 * Return how many actions are left after taking back a person's last one, or -1 if there is none.
 * @param {Match} match
 */
export function lengthAfterUndo(match) {
  return match.position.moves.findLastIndex((_, index) => isPerson(match, actor(index)));
}

/**
 * Cut a finished game short where a person can try something else. That is before this move, or
 * after it if a computer would only make it again. In a watched game the person takes the mover's
 * seat.
 * @param {Match} match
 * @param {number} index
 * @returns {Match}
 */
export function branchAt(match, index) {
  const computers = [...match.computers];
  if (isWatched(match)) computers[actor(index)] = null;
  const turns = [...match.position.moves.keys()].filter((each) => !computers[actor(each)]);
  const length = turns.find((each) => each >= index) ?? turns.at(-1) ?? index;
  const stints = match.stints.filter(({ from }) => from < length);
  return { ...match, computers, stints, position: match.position.copy(length) };
}

/**
 * @param {Position} a
 * @param {Position} b
 */
export const isSameGame = (a, b) =>
  JSON.stringify([a.rules, a.moves]) === JSON.stringify([b.rules, b.moves]);

/**
 * @param {Computer | null} a
 * @param {Computer | null} b
 */
export const isSameComputer = (a, b) => a?.level === b?.level && a?.model?.id === b?.model?.id;

/**
 * Return the computer that made the player's last move among the first `count`, or null for a
 * person.
 * @param {Seating} seating
 * @param {number} player
 * @param {number} count
 */
export function lastMover({ stints }, player, count) {
  const stint = stints.findLast((each) => each.player === player && each.from < count);
  return stint?.computer ?? null;
}

/**
 * Return the match with one more move. If that ends it, each seat goes to whoever last moved there.
 * @param {Match} match
 * @param {number} move
 * @param {Computer | null} computer who makes it
 * @returns {Match}
 */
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
  const computers = match.computers.map((seated, seat) => {
    const hasMoved = position.moves.some((_, index) => actor(index) === seat);
    return hasMoved ? lastMover(next, seat, from + 1) : seated;
  });
  return { ...next, computers };
}

/** @param {Seating} seating */
export const seatingToJson = ({ computers, stints }) => ({ computers, stints });

/**
 * Read a saved game's seating. Whoever cannot be read counts as a person.
 * @param {Record<string, any>} data
 * @returns {Omit<Seating, "players">}
 */
export function seatingFromJson(data) {
  if (!Array.isArray(data.computers)) return seatingBeforeVersion3(data);
  const computers = [0, 1].map((player) => computerFromJson(data.computers[player]));
  const stints = [];
  for (const stint of Array.isArray(data.stints) ? data.stints : []) {
    if (!Number.isInteger(stint?.from) || ![0, 1].includes(stint.player)) continue;
    const { from, player, computer } = stint;
    stints.push({ from, player, computer: computerFromJson(computer) });
  }
  return { computers, stints };
}

/**
 * Versions 1 and 2 have the level of one opponent, and the person's seat.
 * @param {Record<string, any>} data
 * @returns {Omit<Seating, "players">}
 */
function seatingBeforeVersion3({ opponent, seat }) {
  const computer = computerFromJson({ level: opponent });
  if (!computer) return PEOPLE;
  if (seat === 1) {
    return { computers: [computer, null], stints: [{ from: 0, player: 0, computer }] };
  }
  // Player 0 acts twice at the opening, so player 1 begins at move 2.
  return { computers: [null, computer], stints: [{ from: 2, player: 1, computer }] };
}

/**
 * @param {any} data
 * @returns {Computer | null}
 */
function computerFromJson(data) {
  const level = LEVEL_NAMES.find((name) => name === data?.level);
  if (!level) return null;
  const { id, name } = Object(data.model);
  if (typeof id !== "string") return { level, model: null };
  return { level, model: { id, name: typeof name === "string" ? name : null } };
}
