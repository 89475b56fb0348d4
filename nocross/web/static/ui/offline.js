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
    await (await serviceWorker.register("service-worker.js")).update();
  } catch {
    // Offline, or a private window: the game works all the same.
  }
}
