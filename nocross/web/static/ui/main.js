// Starts the page.

import { Engine } from "../engine/client.js";
import { MODELS } from "../engine/models.js";
import { firstMatch } from "../play/opponents.js";
import { Play } from "../play/play.js";
import { drawActions } from "./actions-view.js";
import { BoardView } from "./board-view.js";
import { connectControls, connectReview } from "./controls.js";
import { connectRulesDialog } from "./dialogs.js";
import { byId, focusBoard } from "./dom.js";
import { connectFiles } from "./files.js";
import { connectGamesDialog } from "./games-dialog.js";
import { Arrival, reportStandIns } from "./model-news.js";
import { connectMovesDialog, drawMoves } from "./moves-view.js";
import { connectNewGameDialog } from "./new-game-dialog.js";
import { dismiss, notify } from "./notices.js";
import { keepOfflineCopy } from "./offline.js";
import { drawPanels } from "./panel-view.js";
import { connectSafekeeping } from "./safekeeping.js";
import { Settings } from "./settings.js";
import { connectSharing, openLink } from "./sharing.js";
import { speakMoves } from "./speech.js";
import { store } from "./storage.js";
import { Tab } from "./tab.js";

const REPLY_PAUSE = 260; // milliseconds, for the segment before to finish drawing

const engine = new Engine();
const isStill = matchMedia("(prefers-reduced-motion: reduce)").matches;
const play = new Play(engine, firstMatch(), isStill ? 0 : REPLY_PAUSE);
const tab = new Tab(play);
const arrival = new Arrival(play);
const board = new BoardView(byId("board"));
const settings = new Settings(draw);

function draw() {
  speakMoves(play);
  drawPanels(play, settings.preferences.estimate === "show");
  drawActions(play);
  drawMoves(play);
  board.draw(play);
}

/** Say why the engine does not work, if it does not, and offer to try again. */
function reportEngineFault() {
  const { state, fault } = engine;
  if (!fault) return dismiss("engine");
  const { kind, file, detail } = fault;
  const key = state === "dead" ? "workerFailed" : "networkFailed";
  const cause = { key: /** @type {const} */ (`${kind}Fault`), values: { file, detail } };
  const message = /** @type {const} */ ({ key, values: { cause } });
  if (kind === "unsupported") notify("engine", message);
  else notify("engine", message, { label: "retry", run: () => engine.retry() });
}

/** Name a style sheet that did not load. boot.js marks those. */
function reportMissingStyle() {
  const file = document.querySelector("link[rel=stylesheet][data-failed]")?.getAttribute("href");
  if (!file) return;
  const retry = { label: /** @type {const} */ ("retry"), run: () => location.reload() };
  notify("site", { key: "styleFailed", values: { file } }, retry);
}

connectControls(play, board);
connectReview(play, tab);
connectRulesDialog(play);
connectNewGameDialog(play, arrival);
connectGamesDialog(tab);
connectMovesDialog(play);
connectSharing(play, tab);
connectFiles(play, tab);
connectSafekeeping(play, tab);
engine.addEventListener("change", reportEngineFault);
reportMissingStyle();
// Only a graph that the client's own code cannot run brings the runtime with it.
byId("runtime-licence").hidden = MODELS.every(({ program }) => program);

const { link } = tab;
const isAskedFor = Boolean(link || history.state);
tab.restore();
const isNewcomer = store.names().length === 0 && !link && !tab.hasMoves;
if (link) openLink(link, tab);
arrival.greet(isAskedFor);
reportStandIns(play, tab);

byId("app").hidden = false;
settings.apply();
byId("not-started").remove();
play.addEventListener("change", draw);
// Notices and the window both change the space that the board and the move list have.
const sizes = new ResizeObserver(draw);
for (const id of ["board", "history"]) sizes.observe(byId(id));

if (isNewcomer) {
  focusBoard(); // where the dialog will leave the focus
  byId("open-rules").click();
}
keepOfflineCopy(engine);
