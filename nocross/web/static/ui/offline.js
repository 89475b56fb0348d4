// Installing the service worker. Browsers offer one only on HTTPS and on localhost.

/** @param {Promise<unknown>} downloads those under way, which the offline copy should not repeat */
export async function keepOfflineCopy(downloads) {
  if (!("serviceWorker" in navigator)) return;
  const { serviceWorker } = navigator;
  let cameFromCopy = serviceWorker.controller !== null;
  serviceWorker.addEventListener("controllerchange", () => {
    // The site has changed. The game is saved, so a reload loses nothing.
    if (cameFromCopy) location.reload();
    cameFromCopy = true;
  });
  await downloads;
  try {
    const registration = await serviceWorker.register("service-worker.js");
    await Promise.all([registration.update(), learnRedirect(registration.scope)]);
  } catch {
    // Offline, or a private window: the game works all the same.
  }
}

/**
 * A service worker never sees its folder's address without the last slash. Hosts redirect that
 * address for good, and a browser that has once been told so follows the redirect offline too.
 * @param {string} folder
 */
async function learnRedirect(folder) {
  if (new URL(folder).pathname !== "/") await fetch(folder.slice(0, -1));
}
