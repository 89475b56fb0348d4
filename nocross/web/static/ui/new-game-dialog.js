// Choosing an opponent, a seat and the rules.

import { BEST_WITHOUT_NETWORK, LEVEL_NAMES, LEVELS } from "../engine/levels.js";
import { Position } from "../game/position.js";
import { Refusal } from "../text/refusal.js";
import { t } from "../text/translate.js";
import { connectDialog, fillChoices } from "./dialogs.js";
import { byId, onClick, typedById } from "./dom.js";
import { RuleFields } from "./rule-fields.js";

/** @import { Engine } from "../engine/client.js" */
/** @import { Rules } from "../game/rules.js" */
/** @import { Play } from "../play/play.js" */

const PEOPLE = "people";

/** @param {Play} play */
export function connectNewGameDialog(play) {
  const form = typedById("new-form", HTMLFormElement);
  const chosen = (/** @type {string} */ name) => String(new FormData(form).get(name));
  const fields = new RuleFields(play, () => offerOpponents(chosen("opponent")));
  const offerOpponents = (/** @type {string} */ wanted) => {
    const { rules } = fields;
    fillOpponents(play.engine, rules instanceof Refusal ? play.position.rules : rules, wanted);
    showWhatApplies();
  };
  const showWhatApplies = () => {
    const { moves, winner, rules } = play.position;
    typedById("seat-field", HTMLFieldSetElement).disabled = chosen("opponent") === PEOPLE;
    byId("keep-position").hidden = !moves.length || winner !== null || !fields.hold(rules);
  };

  connectDialog("new", () => {
    const { opponent, seat, position } = play.seating;
    const seats = [t("first"), t("second")].map((label, value) => ({
      value: String(value),
      label,
    }));
    fillChoices("seats", "seat", seats, String(seat));
    fields.fill(position.rules);
    offerOpponents(opponent ?? PEOPLE);
  });
  onClick("again", () => byId("open-new").click());
  byId("opponents").addEventListener("change", showWhatApplies);
  form.addEventListener("submit", (event) => {
    const { rules } = fields;
    if (rules instanceof Refusal) {
      event.preventDefault();
      return fields.pointOut(rules);
    }
    const opponent = LEVEL_NAMES.find((level) => level === chosen("opponent")) ?? null;
    const seat = chosen("seat") === "1" ? 1 : 0;
    if (event.submitter?.id === "keep-position") play.reseat(opponent, seat);
    else play.begin({ position: new Position(rules), players: null, opponent, seat });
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
