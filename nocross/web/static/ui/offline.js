// Installs the service worker, and says when the site has changed under an open page. Browsers
// offer a service worker only on HTTPS and on localhost.

import { SITE_VERSION } from "../engine/models.js";
import { dismiss, notify } from "./notices.js";

/** @import { Engine } from "../engine/client.js" */

/**
 * This is the service worker's report on the offline copy.
 * @typedef {object} Copy
 * @property {string} [version] the copy's version, if there is a copy
 * @property {string | null} [lacking] the file that holds a newer version up
 */

/**
 * Keep the offline copy up to date. This waits for the engine's downloads, so as not to repeat
 * them, and tries again after a Retry.
 * @param {Engine} engine
 */
export function keepOfflineCopy(engine) {
  const look = () => {
    if (engine.state !== "loading") lookForUpdate(engine);
  };
  engine.addEventListener("change", look);
  document.addEventListener("visibilitychange", () => {
    if (!document.hidden) look();
  });
}

/**
 * The page never reloads unasked, since it may hold moves that could not be stored.
 * @param {Engine} engine
 */
async function lookForUpdate(engine) {
  const copy = await updateCopy();
  const version = copy.version ?? (await updateBrowsersCache());
  if (version !== SITE_VERSION) {
    notify("update", { key: "siteChanged" }, { label: "reload", run: () => location.reload() });
  } else if (copy.lacking && copy.version) {
    notify("update", { key: "siteIncomplete", values: { file: copy.lacking } });
  } else if (copy.lacking && engine.state === "ready") {
    const retry = { label: /** @type {const} */ ("retry"), run: () => lookForUpdate(engine) };
    notify("update", { key: "notOffline", values: { file: copy.lacking } }, retry);
  } else {
    dismiss("update");
  }
}

/** @returns {Promise<Copy>} */
async function updateCopy() {
  try {
    const { scope } = await navigator.serviceWorker.register("service-worker.js");
    learnRedirect(scope).catch(() => {}); // offline
  } catch {
    // This is plain HTTP, a private window, or offline with a service worker from an earlier visit.
    if (!navigator.serviceWorker?.controller) return {};
  }
  const { active } = await navigator.serviceWorker.ready;
  const { port1, port2 } = new MessageChannel();
  active?.postMessage("update", [port2]);
  return new Promise((resolve) => {
    port1.onmessage = ({ data }) => {
      port1.close();
      resolve(data);
    };
  });
}

/**
 * Return the site's version. Without an offline copy, a reload takes the scripts from the browser's
 * own cache for as long as the host allows, so those of another version are fetched into it.
 * @returns {Promise<string>}
 */
async function updateBrowsersCache() {
  try {
    const response = await fetch("files.json", { cache: "no-store" });
    const { version, files } = await response.json();
    if (version !== SITE_VERSION) await Promise.all(Object.keys(files).map(fetchAfresh));
    return version;
  } catch {
    return SITE_VERSION; // offline
  }
}

/**
 * Fetch a whole file into the browser's cache.
 * @param {string} file
 */
async function fetchAfresh(file) {
  const response = await fetch(file, { cache: "reload" });
  await response.blob();
}

/**
 * A service worker never sees its folder's address without the last slash. Hosts redirect that
 * address for good, and a browser that has once been told so follows the redirect offline too.
 * @param {string} folder
 */
async function learnRedirect(folder) {
  if (new URL(folder).pathname === "/") return;
  const response = await fetch(folder.slice(0, -1));
  await response.blob();
}
