// Installing the service worker, and saying when the site has changed under an open page.
// Browsers offer one only on HTTPS and on localhost.

import { SITE_VERSION } from "../engine/models.js";
import { dismiss, notify } from "./notices.js";

/** @param {Promise<unknown>} downloads those under way, which the offline copy should not repeat */
export async function keepOfflineCopy(downloads) {
  if (!("serviceWorker" in navigator)) return;
  await downloads;
  try {
    const { scope } = await navigator.serviceWorker.register("service-worker.js");
    document.addEventListener("visibilitychange", () => document.hidden || lookForUpdate());
    await Promise.all([lookForUpdate(), learnRedirect(scope)]);
  } catch {
    // Offline, or a private window: the game works all the same.
  }
}

/** The page never reloads unasked, since it may hold moves that could not be stored. */
async function lookForUpdate() {
  const { active } = await navigator.serviceWorker.ready;
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = ({ data: { version, lacking } }) => {
    port1.close();
    if (version && version !== SITE_VERSION) {
      notify("update", { key: "siteChanged" }, { label: "reload", run: () => location.reload() });
    } else if (version && lacking) {
      notify("update", { key: "siteIncomplete", values: { file: lacking } });
    } else {
      dismiss("update");
    }
  };
  active?.postMessage("update", [port2]);
}

/**
 * A service worker never sees its folder's address without the last slash. Hosts redirect that
 * address for good, and a browser that has once been told so follows the redirect offline too.
 * @param {string} folder
 */
async function learnRedirect(folder) {
  if (new URL(folder).pathname !== "/") await (await fetch(folder.slice(0, -1))).blob();
}
