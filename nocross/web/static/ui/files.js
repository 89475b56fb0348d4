// Games leave and enter the page as files: one game, several to choose from, or all of My games.

import { replay } from "../game/legality.js";
import { PEOPLE } from "../play/match.js";
import { backedUp, backupLines } from "../play/saved.js";
import { readGames } from "../records/file.js";
import { recordToJson } from "../records/record.js";
import { excerpt, orRefusal, Refusal } from "../text/refusal.js";
import { t } from "../text/translate.js";
import { connectDialog, showDialog } from "./dialogs.js";
import { byId, html, onClick, typedById } from "./dom.js";
import { fillRows, gameButton, refusedButton } from "./game-rows.js";
import { playersOfMoves } from "./names.js";
import { notify } from "./notices.js";
import { openRecord } from "./sharing.js";
import { library } from "./storage.js";

/** @import { Rules } from "../game/rules.js" */
/** @import { Seating } from "../play/match.js" */
/** @import { Play } from "../play/play.js" */
/** @import { FileGame as Game } from "../records/file.js" */
/** @import { Message } from "../text/translate.js" */
/** @import { Tab } from "./tab.js" */

const DOWNLOAD_MILLISECONDS = 60_000; // the time that a browser has to start a download

/**
 * @param {Play} play
 * @param {Tab} tab
 */
export function connectFiles(play, tab) {
  onClick("download", () => {
    const { seating, forfeit } = play;
    const players = namesIn(seating, seating.position.moves.length);
    const record = recordToJson({ ...seating, players, forfeit });
    download("nocross-game.json", `${JSON.stringify(record)}\n`);
  });
  onClick("save-all", saveAll);
  const picker = typedById("file", HTMLInputElement);
  const chooser = connectDialog("choose", () => {});
  for (const id of ["upload", "read-back"]) onClick(id, () => picker.click());
  picker.addEventListener("change", async () => {
    const file = picker.files?.[0];
    if (!file) return;
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    const { games, fault } = await gamesIn(file, play.siteRules);
    picker.value = ""; // so that the same file can be chosen again
    const name = excerpt(file.name);
    const kept = games.map(({ data }) => backedUp(data)).filter((game) => game !== null);
    if (fault && games.length === 0) {
      notify("game", { key: "badFile", values: { name, cause: fault } });
    } else if (kept.length === games.length) {
      readBack(kept, fault, tab);
    } else if (games.length === 1 && !fault) {
      openGame(games[0], name, tab);
    } else {
      const values = { name, count: games.length, cause: fault ?? "" };
      byId("choose-note").textContent = t(fault ? "fileInPart" : "fileHolds", values);
      const choose = (/** @type {Game} */ game) => {
        openGame(game, name, tab);
        chooser.close();
      };
      fillRows(byId("choices"), games, (game, index) => choiceRow(game, index, () => choose(game)));
      showDialog(chooser);
    }
  });
}

/**
 * Add the games of a backup file to My games.
 * @param {[string, string][]} games ids and texts
 * @param {Refusal | null} fault why the rest cannot be read
 * @param {Tab} tab
 */
function readBack(games, fault, tab) {
  library.merge(games);
  tab.catchUp();
  const key = fault ? "readBackInPart" : "readBack";
  const values = { count: games.length, cause: fault ?? "" };
  notify("game", { key, values }, { label: "myGames", run: () => byId("open-games").click() });
}

function saveAll() {
  const games = library.list();
  const lines = backupLines(games, namesIn);
  const count = games.length - lines.length;
  byId("left-out").textContent = count > 0 ? t("leftOut", { count }) : "";
  if (lines.length > 0) download("nocross-games.jsonl", lines.join(""));
}

/**
 * Return the two players' names for a record, or null for two people without names.
 * @param {Seating} seating
 * @param {number} moveCount
 */
function namesIn(seating, moveCount) {
  if (seating.stints.length === 0) return seating.players;
  return [0, 1].map((seat) => playersOfMoves(seating, seat, moveCount));
}

/**
 * @param {string} name
 * @param {string} text
 */
function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MILLISECONDS);
}

/**
 * Return the file's games that can be read, and its first fault.
 * @param {File} file
 * @param {Rules} rules
 */
async function gamesIn(file, rules) {
  /** @type {Game[]} */
  const games = [];
  try {
    for await (const game of readGames(file, rules)) games.push(game);
    return { games, fault: null };
  } catch (fault) {
    if (!(fault instanceof Refusal)) throw fault;
    return { games, fault };
  }
}

/** @param {Game} game */
const recordOf = ({ rules, path, players, forfeit }) => ({
  position: replay(rules, path),
  players,
  forfeit,
});

/**
 * @param {Game} game
 * @param {string} name the file's
 * @param {Tab} tab
 */
function openGame(game, name, tab) {
  const rules = game.assumed.map((rule) => `${rule} = ${Reflect.get(game.rules, rule)}`).join(", ");
  /**
   * @param {Message} message
   * @returns {Message}
   */
  const noted = (message) => (rules ? { key: "assumed", values: { message, rules } } : message);
  const record = orRefusal(recordOf, game);
  if (record instanceof Refusal) {
    notify("game", noted({ key: "badFile", values: { name, cause: record } }));
  } else {
    openRecord(tab, record, noted({ key: "opened" }));
  }
}

/**
 * @param {Game} game
 * @param {number} index
 * @param {() => void} open
 */
function choiceRow(game, index, open) {
  const record = orRefusal(recordOf, game);
  const number = t("gameNumber", { number: index + 1 });
  const button =
    record instanceof Refusal
      ? refusedButton(t("badFile", { name: number, cause: record }))
      : gameButton({ ...record, ...PEOPLE }, html("small", {}, number));
  button.addEventListener("click", open);
  return html("li", {}, button);
}
