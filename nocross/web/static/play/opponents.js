// The computers that this site offers, and who stands in for one that it does not.

import { BEST_WITHOUT_NETWORK, LEVEL_NAMES, LEVELS } from "../engine/levels.js";
import { HAS_OWN_MODELS, MODELS } from "../engine/models.js";
import { Position } from "../game/position.js";
import { isWatched, PEOPLE, withMove } from "./match.js";

/** @import { Engine } from "../engine/client.js" */
/** @import { Level } from "../engine/levels.js" */
/** @import { Model } from "../engine/models.js" */
/** @import { Computer, Match } from "./match.js" */

const WATCHING_PAUSE = 600; // milliseconds, so that the eye can follow

/** How much a model may search, the least first. The default site has only the two that do. */
export const SEARCHES = LEVEL_NAMES.filter(
  (level) => LEVELS[level].needsNetwork && (HAS_OWN_MODELS || level !== "policy"),
);

/** @param {Level} level @param {Model} [model] @returns {Computer} */
export const computerOf = (level, model) => ({
  level,
  model: model ? { id: model.id, name: HAS_OWN_MODELS ? model.name : null } : null,
});

/** Its model, if the site still has that. @param {Computer | null} computer */
export const modelOf = (computer) => MODELS.find(({ id }) => id === computer?.model?.id);

/** The game that the site opens with. @returns {Match} */
export function firstMatch() {
  const [model] = MODELS;
  const opponent = HAS_OWN_MODELS ? computerOf("policy", model) : computerOf("casual");
  const position = new Position(model.rules);
  return { ...PEOPLE, position, players: null, computers: [null, opponent] };
}

/** The match with those who can play it now. A finished one keeps its players. @param {Match} match @param {Engine} engine @returns {Match} */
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

/** A stand-in keeps the seat, unless it is there only until a retry succeeds. @param {Match} match @param {number} move @param {Engine} engine */
export function afterMove(match, move, engine) {
  const seated = playable(match, engine);
  const mover = seated.computers[match.position.mover];
  return withMove(engine.state === "ready" ? seated : match, move, mover);
}

/** The move of the computer whose turn it is. @param {Match} match @param {Engine} engine @param {number} pause the least milliseconds @param {AbortSignal} signal */
export async function computersMove(match, engine, pause, signal) {
  const { position } = match;
  let computer = match.computers[position.mover];
  if (!computer) return null;
  if (isWatched(match) && position.moves.length === 0 && computer.level === "policy") {
    // This level draws its start from the policy. Two bare ones would have only one game.
    computer = { ...computer, level: "instinct" };
  }
  const wait = isWatched(match) ? WATCHING_PAUSE : pause;
  const paused = new Promise((resolve) => setTimeout(resolve, wait));
  const move = await engine.move(position, computer, signal);
  await paused;
  return move;
}
