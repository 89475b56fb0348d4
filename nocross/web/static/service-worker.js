// Keeps a copy of the whole site, so that it works offline.
// Building the site declares SITE above: a version that changes with any file, and the files.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
/** @type {{version: string, files: string[]}} */
// @ts-expect-error: declared by the build
const { version, files } = SITE;

// Other sites may share this origin, and its caches with it.
const prefix = `nocross ${worker.registration.scope} `;
const cacheName = prefix + version;

async function copySite() {
  const cache = await caches.open(cacheName);
  await cache.addAll(files.map((file) => new Request(file, { cache: "no-cache" })));
  await worker.skipWaiting();
}

async function dropOlderCopies() {
  for (const name of await caches.keys()) {
    if (name.startsWith(prefix) && name !== cacheName) await caches.delete(name);
  }
  await worker.clients.claim();
}

/** @param {Request} request */
async function fromCopyOrNetwork(request) {
  const url = request.url.replace(/[?#].*/, "").replace(/\/$/, "/index.html");
  const copy = await caches.match(url, { cacheName, ignoreVary: true });
  if (!copy) return fetch(request);
  // Some hosts redirect index.html, and browsers refuse a redirected response for a page.
  return copy.redirected ? new Response(copy.body, copy) : copy;
}

worker.addEventListener("install", (event) => event.waitUntil(copySite()));
worker.addEventListener("activate", (event) => event.waitUntil(dropOlderCopies()));
worker.addEventListener("fetch", (event) => {
  if (event.request.method === "GET") event.respondWith(fromCopyOrNetwork(event.request));
});
