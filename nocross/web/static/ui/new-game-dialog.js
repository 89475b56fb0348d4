// Choosing an opponent, a seat and a board.

import { BEST_WITHOUT_NETWORK, LEVEL_NAMES, LEVELS } from "../engine/levels.js";
import { Position } from "../game/position.js";
import { t } from "../text/translate.js";
import { connectDialog, fillChoices } from "./dialogs.js";
import { byId, onClick, typedById } from "./dom.js";

/** @import { Engine } from "../engine/client.js" */
/** @import { Rules } from "../game/rules.js" */
/** @import { Play } from "../play/play.js" */

const SIZES = [5, 9, 14];
const PEOPLE = "people";

/** @param {Play} play @param {Rules} siteRules */
export function connectNewGameDialog(play, siteRules) {
  const form = typedById("new-form", HTMLFormElement);
  const chosen = (/** @type {string} */ name) => String(new FormData(form).get(name));
  const chosenRules = () => ({ ...siteRules, n: Number(chosen("size")) });
  const showWhatApplies = () => {
    const { moves, winner, rules } = play.position;
    typedById("seat-field", HTMLFieldSetElement).disabled = chosen("opponent") === PEOPLE;
    byId("keep-position").hidden = !moves.length || winner !== null || chosenRules().n !== rules.n;
  };

  connectDialog("new", () => {
    const { opponent, seat, position } = play.seating;
    const sizes = [...new Set([...SIZES, siteRules.n, position.rules.n])].sort((a, b) => a - b);
    const boards = sizes.map((n) => ({ value: String(n), label: `${n}×${n}` }));
    const seats = [t("first"), t("second")].map((label, value) => ({
      value: String(value),
      label,
    }));
    fillChoices("sizes", "size", boards, String(position.rules.n));
    fillChoices("seats", "seat", seats, String(seat));
    fillOpponents(play.engine, chosenRules(), opponent ?? PEOPLE);
    showWhatApplies();
  });
  onClick("again", () => byId("open-new").click());
  byId("sizes").addEventListener("change", () =>
    fillOpponents(play.engine, chosenRules(), chosen("opponent")),
  );
  form.addEventListener("change", showWhatApplies);
  form.addEventListener("submit", ({ submitter }) => {
    const opponent = LEVEL_NAMES.find((level) => level === chosen("opponent")) ?? null;
    const position =
      submitter?.id === "keep-position" ? play.position : new Position(chosenRules());
    play.begin({ position, players: null, opponent, seat: chosen("seat") === "1" ? 1 : 0 });
  });
}

/** @param {Engine} engine @param {Rules} rules @param {string} wanted */
function fillOpponents(engine, rules, wanted) {
  const { model } = engine;
  const lack =
    model && engine.offersNetwork(model.rules)
      ? t("needsBoard", { n: model.rules.n })
      : t("needsNetwork");
  const levels = LEVEL_NAMES.map((level) => {
    const lacksNetwork = LEVELS[level].needsNetwork && !engine.offersNetwork(rules);
    const note = lacksNetwork ? lack : t(`${level}Note`);
    return {
      value: level,
      label: t(level),
      note,
      disabled: lacksNetwork || engine.state === "dead",
    };
  });
  const isOut = levels.some(({ value, disabled }) => value === wanted && disabled);
  const people = { value: PEOPLE, label: t("people"), note: t("peopleNote") };
  fillChoices("opponents", "opponent", [...levels, people], isOut ? BEST_WITHOUT_NETWORK : wanted);
}
