// Says when games are not saved, and asks the browser to keep those that are.

import { byId, onClick } from "./dom.js";
import { fillLabels } from "./labels.js";
import { dismiss, notify } from "./notices.js";
import { library } from "./storage.js";

/** @import { Play } from "../play/play.js" */
/** @import { Tab } from "./tab.js" */

/**
 * @param {Play} play
 * @param {Tab} tab
 */
export function connectSafekeeping(play, tab) {
  tab.addEventListener("change", () => reportUnsaved(tab));
  // Firefox asks the visitor, so this waits until there is a game to keep.
  play.addEventListener("move", () => navigator.storage?.persist?.(), { once: true });
  offerInstalling();
}

/**
 * Say so when games become unsaved. The mark on My games stays when the notice is closed.
 * @param {Tab} tab
 */
function reportUnsaved(tab) {
  const button = byId("open-games");
  const label = library.unsaved.size > 0 ? "myGamesUnsaved" : "myGames";
  if (button.dataset.label === label) return;
  button.dataset.label = label;
  fillLabels(/** @type {HTMLElement} */ (button.parentElement));
  if (label === "myGames") return dismiss("storage");
  const key = tab.keepsUnsaved ? "cannotSave" : "cannotSaveAtAll";
  notify("storage", { key }, { label: "myGames", run: () => button.click() });
}

/**
 * Offer to install the site. Only Chromium lets a page do so, and other browsers have it in their
 * own menus.
 */
function offerInstalling() {
  /** @type {(Event & {prompt?: () => void}) | undefined} */
  let offer;
  window.addEventListener("beforeinstallprompt", (event) => {
    offer = event;
    byId("install").hidden = false;
  });
  onClick("install", () => {
    offer?.prompt?.();
    byId("install").hidden = true;
  });
}
