// Says which computers this site offers, and who stands in for one that it does not.

import { BEST_WITHOUT_NETWORK, LEVEL_NAMES, LEVELS } from "../engine/levels.js";
import { HAS_OWN_MODELS, MODELS } from "../engine/models.js";
import { Position } from "../game/position.js";
import { isWatched, PEOPLE, withMove } from "./match.js";

/** @import { Engine } from "../engine/client.js" */
/** @import { Level } from "../engine/levels.js" */
/** @import { Model } from "../engine/models.js" */
/** @import { Computer, Match } from "./match.js" */

const WATCHING_PAUSE = 600; // milliseconds, so that the eye can follow

/**
 * These levels use a model, from the least search to the most. The default site has only the two
 * that search.
 */
export const SEARCHES = LEVEL_NAMES.filter(
  (level) => LEVELS[level].needsNetwork && (HAS_OWN_MODELS || level !== "policy"),
);

/**
 * @param {Level} level
 * @param {Model} [model]
 * @returns {Computer}
 */
export function computerOf(level, model) {
  if (!model) return { level, model: null };
  return { level, model: { id: model.id, name: HAS_OWN_MODELS ? model.name : null } };
}

/**
 * Return a computer's model, if the site still has it.
 * @param {Computer | null} computer
 */
export const modelOf = (computer) => MODELS.find(({ id }) => id === computer?.model?.id);

/**
 * Return the game that the site opens with.
 * @returns {Match}
 */
export function firstMatch() {
  const [model] = MODELS;
  const opponent = HAS_OWN_MODELS ? computerOf("policy", model) : computerOf("casual");
  const position = new Position(model.rules);
  return { ...PEOPLE, position, players: null, computers: [null, opponent] };
}

/**
 * Return the match with those who can play it now. A finished one keeps its players.
 * @param {Match} match
 * @param {Engine} engine
 * @returns {Match}
 */
export function playable(match, engine) {
  const { rules, winner } = match.position;
  if (winner !== null) return match;
  if (engine.state === "dead") return { ...match, computers: PEOPLE.computers };
  const models = engine.modelsFor(rules);
  const computers = match.computers.map((computer) => {
    if (!computer || !LEVELS[computer.level].needsNetwork) return computer;
    const model =
      models.find(({ id }) => id === computer.model?.id) ??
      models.find(({ name }) => name === computer.model?.name) ??
      models.at(0);
    return computerOf(model ? computer.level : BEST_WITHOUT_NETWORK, model);
  });
  return { ...match, computers };
}

/**
 * Return the match after a move. A stand-in keeps the seat, unless it is there only until a retry
 * succeeds.
 * @param {Match} match
 * @param {number} move
 * @param {Engine} engine
 */
export function afterMove(match, move, engine) {
  const seated = playable(match, engine);
  const mover = seated.computers[match.position.mover];
  return withMove(engine.state === "ready" ? seated : match, move, mover);
}

/**
 * Return the move of the computer whose turn it is, or null if none comes.
 * @param {Match} match
 * @param {Engine} engine
 * @param {number} pause the least milliseconds
 * @param {AbortSignal} signal
 */
export async function computersMove(match, engine, pause, signal) {
  const { position } = match;
  let computer = match.computers[position.mover];
  if (!computer) return null;
  if (isWatched(match) && position.moves.length === 0 && computer.level === "policy") {
    // Two bare networks would always play the same game, so the start is drawn as "instinct" does.
    computer = { ...computer, level: "instinct" };
  }
  const wait = isWatched(match) ? WATCHING_PAUSE : pause;
  const paused = new Promise((resolve) => setTimeout(resolve, wait));
  const move = await engine.move(position, computer, signal);
  await paused;
  return move;
}
