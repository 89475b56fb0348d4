// New game has these fields for the players: an opponent, how much a model searches, and a seat or
// a second computer.

import { BEST_WITHOUT_NETWORK, LEVEL_NAMES, LEVELS } from "../engine/levels.js";
import { HAS_OWN_MODELS, MODELS, playsBoard } from "../engine/models.js";
import { isSameComputer } from "../play/match.js";
import { computerOf, modelOf, SEARCHES } from "../play/opponents.js";
import { t } from "../text/translate.js";
import { fillChoices } from "./dialogs.js";
import { byId, html, typedById } from "./dom.js";
import { computerName } from "./names.js";

/** @import { Engine } from "../engine/client.js" */
/** @import { Rules } from "../game/rules.js" */
/** @import { Computer } from "../play/match.js" */

const PEOPLE = "people";
const WATCH = "watch";
const SEARCH_LABELS = /** @type {const} */ (["noSearch", "glanceSearch", "fullSearch"]);

const withModels = MODELS.flatMap((model) => SEARCHES.map((level) => computerOf(level, model)));
const withoutModels = LEVEL_NAMES.filter((level) => !LEVELS[level].needsNetwork).map((level) =>
  computerOf(level),
);
const COMPUTERS = HAS_OWN_MODELS
  ? [...withModels, ...withoutModels]
  : [...withoutModels, ...withModels];

/**
 * Return the value of a computer's card. A named model has one card for all its levels.
 * @param {Computer | null} computer
 */
function cardOf(computer) {
  if (!computer) return PEOPLE;
  return computer.model?.name ? `model-${computer.model.id}` : computer.level;
}

/**
 * Return the value of the radio button that is checked in a group.
 * @param {string} name
 */
function chosen(name) {
  const button = byId("new-form").querySelector(`[name=${name}]:checked`);
  return /** @type {HTMLInputElement | null} */ (button)?.value;
}

/**
 * Return the choice of a seat that leads to these computers.
 * @param {Computer | null} first
 * @param {Computer | null} second
 */
function seatChoice(first, second) {
  if (first && second) return WATCH;
  return first ? "1" : "0";
}

/** Return the list of computers that may move second in a watched game. */
const rivals = () => typedById("rival", HTMLSelectElement);

export class OpponentFields {
  #engine;
  /**
   * This computer was the last to be chosen as the opponent.
   * @type {Computer | null}
   */
  #lastOpponent = null;

  /** @param {Engine} engine */
  constructor(engine) {
    this.#engine = engine;
    byId("opponents").addEventListener("change", () => this.#swapIfRivalChosen());
  }

  get opponent() {
    const onCard = COMPUTERS.filter((computer) => cardOf(computer) === chosen("opponent"));
    return onCard.find(({ level }) => level === chosen("search")) ?? onCard.at(0) ?? null;
  }

  /** These are the chosen computers, by seat. */
  get computers() {
    const { opponent } = this;
    if (opponent && chosen("seat") === WATCH) return [opponent, COMPUTERS[rivals().selectedIndex]];
    return chosen("seat") === "1" ? [opponent, null] : [null, opponent];
  }

  /**
   * @param {(Computer | null)[]} computers by seat
   * @param {Rules} rules
   */
  fill([first, second], rules) {
    const opponent = first ?? second;
    const seats = [
      { value: "0", label: t("first") },
      { value: "1", label: t("second") },
      { value: WATCH, label: t("watch") },
    ];
    fillChoices("seats", "seat", seats, seatChoice(first, second));
    const searches = SEARCHES.map((value, index) => ({ value, label: t(SEARCH_LABELS[index]) }));
    const search = SEARCHES.find((level) => level === opponent?.level) ?? SEARCHES[0];
    if (HAS_OWN_MODELS) fillChoices("searches", "search", searches, search);
    const other = withModels.find(({ model }) => model?.id !== opponent?.model?.id);
    const watchedRival = first ? second : null;
    const rival = watchedRival ?? other ?? withModels.at(-1) ?? null;
    rivals().replaceChildren(...COMPUTERS.map((each) => html("option", {}, computerName(each))));
    const rivalIndex = COMPUTERS.findIndex((each) => isSameComputer(each, rival));
    rivals().selectedIndex = Math.max(rivalIndex, 0);
    this.offer(rules, opponent);
  }

  /**
   * Offer the opponents. One that cannot play under these rules gives way, where the person can see
   * it.
   * @param {Rules} rules
   * @param {Computer | null} wanted
   */
  offer(rules, wanted = this.opponent) {
    const fallback = this.#engine.state === "dead" ? null : computerOf(BEST_WITHOUT_NETWORK);
    const cards = new Map(COMPUTERS.map((each) => [cardOf(each), this.#card(each, rules)]));
    cards.set(PEOPLE, {
      value: PEOPLE,
      label: t("people"),
      note: t("peopleNote"),
      disabled: false,
    });
    const shown = this.canPlay(wanted, rules) ? wanted : fallback;
    fillChoices("opponents", "opponent", [...cards.values()], cardOf(shown));
    const { options, selectedIndex } = rivals();
    for (const [index, each] of COMPUTERS.entries()) {
      options[index].disabled = !this.canPlay(each, rules);
    }
    if (options[selectedIndex].disabled) {
      rivals().selectedIndex = COMPUTERS.findLastIndex((each) => each.model === null);
    }
    this.showWhatApplies();
  }

  /** When the one that moves second is chosen to move first, the two change sides. */
  #swapIfRivalChosen() {
    const rival = COMPUTERS[rivals().selectedIndex];
    const former = COMPUTERS.findIndex((each) => isSameComputer(each, this.#lastOpponent));
    if (cardOf(rival) === cardOf(this.opponent) && former >= 0) rivals().selectedIndex = former;
  }

  showWhatApplies() {
    const { opponent } = this;
    this.#lastOpponent = opponent ?? this.#lastOpponent;
    typedById("seat-field", HTMLFieldSetElement).disabled = !opponent;
    typedById("search-field", HTMLFieldSetElement).disabled = !opponent?.model;
    byId("search-field").hidden = !HAS_OWN_MODELS;
    byId("rival-field").hidden = this.computers.includes(null);
  }

  /**
   * @param {Computer | null} computer
   * @param {Rules} rules
   */
  canPlay(computer, rules) {
    const model = modelOf(computer);
    if (model) return this.#engine.modelsFor(rules).includes(model);
    return computer === null || this.#engine.state !== "dead";
  }

  /**
   * Return a computer's card. A model's stays open on another board, since choosing it leads to its
   * own.
   * @param {Computer} computer
   * @param {Rules} rules
   */
  #card(computer, rules) {
    const model = modelOf(computer);
    const disabled = !this.canPlay(computer, model?.rules ?? rules);
    const card = { value: cardOf(computer), label: computer.model?.name ?? t(computer.level) };
    let note = t(`${computer.level}Note`);
    if (model && disabled) note = t("needsNetwork");
    else if (model && !playsBoard(model, rules)) note = t("needsBoard", { n: model.rules.n });
    else if (model && HAS_OWN_MODELS) note = t("trainedOn", { n: model.rules.n });
    return { ...card, note, disabled };
  }
}
