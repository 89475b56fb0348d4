// Starts the page.

import { Engine } from "../engine/client.js";
import { Position } from "../game/position.js";
import { DEFAULT_RULES } from "../game/rules.js";
import { Play } from "../play/play.js";
import { checkedPreferences, readSaved, savedText } from "../play/saved.js";
import { t } from "../text/translate.js";
import { BoardView } from "./board-view.js";
import { connectControls } from "./controls.js";
import { connectRulesDialog } from "./dialogs.js";
import { byId } from "./dom.js";
import { fillLabels } from "./labels.js";
import { connectNewGameDialog } from "./new-game-dialog.js";
import { notify, notifyRefusal } from "./notices.js";
import { keepOfflineCopy } from "./offline.js";
import { drawPanels } from "./panel-view.js";
import { applyPreferences, connectSettingsDialog } from "./settings.js";
import { connectSharing } from "./sharing.js";
import { loadText, storeText } from "./storage.js";

/** @import { Rules } from "../game/rules.js" */

const REPLY_PAUSE = 260; // milliseconds, for the segment before to finish drawing

/** The last visit's match and preferences, or a first visit's. @param {string | null} text @param {Rules} rules @returns {ReturnType<typeof readSaved>} */
function restore(text, rules) {
  const preferences = checkedPreferences({});
  applyPreferences(preferences);
  try {
    if (text !== null) return readSaved(text);
  } catch (error) {
    notifyRefusal("storage", error, "badSave");
  }
  const position = new Position(rules);
  return { match: { position, players: null, opponent: "casual", seat: 0 }, preferences };
}

/** @param {Engine} engine */
function reportFailure({ state, fault }) {
  const cause = fault?.file || fault?.detail || "";
  if (state === "noNetwork") notify("engine", t("networkFailed", { cause }));
  if (state === "dead") notify("engine", t("workerFailed", { cause }));
}

/** @param {Engine} engine */
function start(engine) {
  const siteRules = engine.model?.rules ?? DEFAULT_RULES;
  const saved = loadText();
  const isNewcomer = saved === null && !location.hash;
  const { match, preferences } = restore(saved, siteRules);
  applyPreferences(preferences);

  const isStill = matchMedia("(prefers-reduced-motion: reduce)").matches;
  const play = new Play(engine, match, isStill ? 0 : REPLY_PAUSE);
  const board = new BoardView(byId("board"));
  const save = () => storeText(savedText(play.match, preferences));
  const draw = () => {
    drawPanels(play, preferences.estimate === "show");
    board.draw(play);
  };
  engine.addEventListener("change", () => reportFailure(engine));
  play.addEventListener("move", save);
  play.addEventListener("change", draw);
  window.addEventListener("resize", draw);

  byId("not-started").remove();
  byId("app").hidden = false;
  connectControls(play, board);
  connectRulesDialog(play);
  connectNewGameDialog(play, siteRules);
  connectSettingsDialog(preferences, () => {
    save();
    draw();
  });
  connectSharing(play, siteRules);
  fillLabels();
  play.resume();
  reportFailure(engine);
  if (isNewcomer) byId("open-rules").click();
  keepOfflineCopy(engine.loaded);
}

const engine = new Engine();
engine.described.then(() => start(engine));
