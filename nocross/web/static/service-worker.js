// Keeps a copy of the whole site, so that it works offline.
// Building the site declares SITE above: a version that changes with any file, and their hashes.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
/** @type {{version: string, files: Record<string, string>}} */
// @ts-expect-error: declared by the build
const { version, files } = SITE;

// Other sites may share this origin, and its caches with it.
const prefix = `nocross ${worker.registration.scope} `;
const cacheName = prefix + version;

/** @param {Response} response */
async function fingerprint(response) {
  const hash = await crypto.subtle.digest("SHA-256", await response.clone().arrayBuffer());
  return Array.from(new Uint8Array(hash), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @param {string} file */
async function fetchThisVersion(file) {
  // A server may vouch for a stale copy of the browser's, if the file changed within a second.
  for (const cache of /** @type {const} */ (["no-cache", "reload"])) {
    const response = await fetch(file, { cache });
    if (response.ok && (await fingerprint(response)) === files[file]) return response;
  }
  throw new Error(`${file} is not this version's, so the site may be in mid-upload`);
}

/** All or nothing. After a failure the older copy stays in use, and the next visit tries again. */
async function copySite() {
  const names = Object.keys(files);
  const responses = await Promise.all(names.map(fetchThisVersion));
  const cache = await caches.open(cacheName);
  await Promise.all(names.map((name, index) => cache.put(name, responses[index])));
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
