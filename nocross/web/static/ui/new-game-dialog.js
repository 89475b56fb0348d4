// The dialog New game lets the visitor choose the players and the rules.

import { HAS_OWN_MODELS, playsBoard } from "../engine/models.js";
import { Position } from "../game/position.js";
import { opponentIn, PEOPLE } from "../play/match.js";
import { firstMatch, modelOf, playable } from "../play/opponents.js";
import { Refusal } from "../text/refusal.js";
import { connectDialog } from "./dialogs.js";
import { byId, onClick, typedById } from "./dom.js";
import { OpponentFields } from "./opponent-fields.js";
import { RuleFields } from "./rule-fields.js";

/** @import { Play } from "../play/play.js" */
/** @import { Arrival } from "./model-news.js" */

/**
 * @param {Play} play
 * @param {Arrival} arrival
 */
export function connectNewGameDialog(play, arrival) {
  const players = new OpponentFields(play.engine);
  let areRulesEdited = false;
  const fields = new RuleFields(play, () => {
    areRulesEdited = true;
    players.offer(chosenRules());
    offerToKeep();
  });
  const chosenRules = () => (fields.rules instanceof Refusal ? play.position.rules : fields.rules);
  const offerToKeep = () => {
    const { moves, rules } = play.position;
    const canAllPlay = players.computers.every((computer) => players.canPlay(computer, rules));
    const wantsOtherRules = areRulesEdited && !fields.hold(rules);
    const isUnderWay = moves.length > 0 && play.winner === null;
    byId("keep-position").hidden = !isUnderWay || !canAllPlay || wantsOtherRules;
  };

  const dialog = connectDialog("new", () => {
    areRulesEdited = false;
    const { computers, position } = startingPoint(play, arrival);
    fields.fill(position.rules);
    players.fill(computers, position.rules);
    offerToKeep();
  });
  onClick("again", () => byId("open-new").click());
  play.addEventListener("change", () => {
    if (dialog.open) offerToKeep();
  });
  // Choosing a named model brings its own rules, unless the visitor has set others that it can
  // play.
  byId("opponents").addEventListener("change", () => {
    const model = modelOf(players.opponent);
    if (!model || !HAS_OWN_MODELS) return;
    if (areRulesEdited && playsBoard(model, chosenRules())) return;
    areRulesEdited = false;
    fields.fill(model.rules);
    players.offer(model.rules);
    /** @type {HTMLElement} */ (byId("opponents").querySelector(":checked")).focus();
  });
  const form = typedById("new-form", HTMLFormElement);
  form.addEventListener("change", () => {
    players.showWhatApplies();
    offerToKeep();
  });
  form.addEventListener("submit", (event) => {
    const { rules } = fields;
    if (rules instanceof Refusal) {
      event.preventDefault();
      return fields.pointOut(rules);
    }
    const { computers } = players;
    if (event.submitter?.id === "keep-position") play.reseat(computers);
    else play.begin({ ...PEOPLE, position: new Position(rules), players: null, computers });
  });
}

/**
 * Return what the dialog opens with: the present players and rules, but a named model's own rules.
 * @param {Play} play
 * @param {Arrival} arrival
 */
function startingPoint(play, arrival) {
  const { match } = play;
  const hasLostModel = match.computers.some((each) => each?.model && !modelOf(each));
  if (HAS_OWN_MODELS && (hasLostModel || arrival.isUnplayed)) return firstMatch();
  const namedModel = HAS_OWN_MODELS ? modelOf(opponentIn(match)) : undefined;
  const rules = namedModel?.rules ?? match.position.rules;
  return playable({ ...match, position: new Position(rules) }, play.engine);
}
