// Keeps a copy of the whole site, so that it works offline.
//
// This script is the same for every version of the site, since browsers are slow and unsure in
// replacing one. So it updates the copy by itself, from files.json, which nocross/web/site.py
// writes. That listing has the site's version and the hash of each file.
//
// The cache holds each file under its name and hash, so two versions can lie side by side. It also
// holds two listings: SERVED, which pages get their files from, and NEWEST, the latest version that
// is whole. An update goes in three steps, so that a page never mixes two versions:
//
// 1. `update` fetches files.json, and `copy` fetches the files that differ from NEWEST's.
// 2. Only when all of them have arrived does the new listing become NEWEST. A file that is missing
//    or stale, as in the middle of an upload, leaves everything as it was.
// 3. When a page opens, `serveNewest` makes NEWEST the served listing and drops the older files.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));

/**
 * @typedef {object} Listing
 * @property {string} version a hash of the whole site
 * @property {string} [nocross] the release that built it, which nothing here reads
 * @property {Record<string, string>} files each file's SHA-256, by its name
 * @property {string[]} [edited] the files that the host serves otherwise than they were written
 */

const LISTING = "files.json";
const SERVED = `${LISTING}?served`;
const NEWEST = `${LISTING}?newest`;
// Hosts add to pages, shrink scripts and change line endings, but leave these alone.
const NEVER_EDITED = /\.(bin|onnx|wasm)$/;
// A visit waits so long, and then opens the older copy.
const LISTING_SECONDS = 4;
const UPDATE_SECONDS = 10;

const { scope } = worker.registration;
const cacheName = `nocross ${scope}`; // other sites may share this origin, and its caches with it

/**
 * Return the key under which the cache has a listing's version of a file.
 * @param {Listing} listing
 * @param {string} file
 */
const keyOf = ({ files }, file) => `${file}?${files[file]}`;

/**
 * @param {string} key
 * @returns {Promise<Listing | undefined>}
 */
async function stored(key) {
  const response = await caches.match(key, { cacheName });
  return response?.json();
}

/**
 * @param {string} key
 * @param {Listing} listing
 */
async function store(key, listing) {
  const cache = await caches.open(cacheName);
  await cache.put(key, new Response(JSON.stringify(listing)));
}

/**
 * Return the SHA-256 of a response's content, in hexadecimal.
 * @param {Response} response
 */
async function fingerprint(response) {
  const content = await response.clone().arrayBuffer();
  const hash = await crypto.subtle.digest("SHA-256", content);
  return Array.from(new Uint8Array(hash), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** A file did not arrive as the listing has it. */
class Lacking extends Error {
  /** @param {string} file */
  constructor(file) {
    super(`${file} is lacking`);
    this.file = file;
  }
}

/**
 * Fetch one version of a file. Text with an unknown hash counts as edited by the host.
 * @param {string} file
 * @param {string} wanted its hash
 * @param {string} [former] its hash in the copy
 * @throws {Lacking} if the site may be in the middle of an upload
 */
async function fetchVersion(file, wanted, former) {
  let response = await fetch(file, { cache: "no-cache" });
  if (response.ok && (await fingerprint(response)) === wanted) return { file, response };
  // A server may vouch for a stale copy of the browser's, if the file changed within a second.
  response = await fetch(file, { cache: "reload" });
  const found = await fingerprint(response);
  if (response.ok && found === wanted) return { file, response };
  const isPage = Boolean(response.headers.get("Content-Type")?.startsWith("text/html"));
  const isMissing = !response.ok || (isPage && !file.endsWith(".html"));
  if (isMissing || found === former || NEVER_EDITED.test(file)) throw new Lacking(file);
  return { file, response, isEdited: true };
}

/**
 * Copy all of a version's files, or none. No hash vouches for an edited file, so each visit fetches
 * it again.
 * @param {Listing} listing
 */
async function copy(listing) {
  const [served, newest] = await Promise.all([stored(SERVED), stored(NEWEST)]);
  const lacking = Object.keys(listing.files).filter(
    (file) => newest?.files[file] !== listing.files[file] || newest.edited?.includes(file),
  );
  if (lacking.length === 0) return;
  const fetched = await Promise.all(
    lacking.map((file) => fetchVersion(file, listing.files[file], newest?.files[file])),
  );
  const cache = await caches.open(cacheName);
  try {
    await Promise.all(
      fetched.map(({ file, response }) => cache.put(keyOf(listing, file), response)),
    );
    const edited = fetched.filter(({ isEdited }) => isEdited).map(({ file }) => file);
    await store(NEWEST, { ...listing, edited });
    if (!served) await store(SERVED, listing);
  } catch {
    await caches.delete(cacheName); // with no space for the new, the old would stay for good
  }
}

/** Bring the newest copy up to date. Return the file that holds a new version up, or null. */
async function update() {
  /** @type {Listing} */
  let listing;
  try {
    const signal = AbortSignal.timeout(1000 * LISTING_SECONDS);
    const response = await fetch(LISTING, { cache: "no-store", signal });
    listing = await response.json();
  } catch {
    return null; // offline
  }
  try {
    await navigator.locks.request(cacheName, () => copy(listing));
    return null;
  } catch (error) {
    return error instanceof Lacking ? error.file : null;
  }
}

/** Serve the newest whole copy from now on, and drop what it does not need. */
async function serveNewest() {
  const [served, newest] = await Promise.all([stored(SERVED), stored(NEWEST)]);
  if (!newest || newest.version === served?.version) return;
  await store(SERVED, newest);
  // A copy that is under way has files that no list names yet.
  await navigator.locks.request(cacheName, { ifAvailable: true }, async (lock) => {
    if (!lock) return;
    const newestNow = await stored(NEWEST);
    if (newestNow?.version !== newest.version) return;
    const keys = [SERVED, NEWEST, ...Object.keys(newest.files).map((file) => keyOf(newest, file))];
    const needed = new Set(keys.map((key) => new URL(key, scope).href));
    const cache = await caches.open(cacheName);
    const requests = await cache.keys();
    const unneeded = requests.filter(({ url }) => !needed.has(url));
    await Promise.all(unneeded.map((request) => cache.delete(request)));
  });
}

/**
 * Answer a request from the copy, or else from the host. A page that opens first waits for an
 * update.
 * @param {FetchEvent} event
 */
async function respond(event) {
  const { request } = event;
  const file = request.url.replace(/[?#].*/, "").slice(scope.length) || "index.html";
  // Any page in the folder may use the site's scripts, such as a developer's own.
  if (request.mode === "navigate" && (await stored(SERVED))) {
    const updated = update();
    event.waitUntil(updated);
    const patience = new Promise((resolve) => setTimeout(resolve, 1000 * UPDATE_SECONDS));
    await Promise.race([updated, patience]);
    await serveNewest();
  }
  const served = await stored(SERVED);
  if (!served?.files[file]) return fetch(request);
  const found = await caches.match(keyOf(served, file), { cacheName, ignoreVary: true });
  if (!found) return fetch(request);
  // Hosts may redirect index.html, which a page's response must not show, and a script's address
  // must be the one that was asked for.
  return new Response(found.body, { headers: withoutCaching(found.headers) });
}

/**
 * Return the host's headers, less those that let a browser keep a file. It would not ask here
 * again.
 * @param {Headers} hosts
 */
function withoutCaching(hosts) {
  const headers = new Headers(hosts);
  for (const name of ["ETag", "Expires", "Last-Modified"]) headers.delete(name);
  headers.set("Cache-Control", "no-cache");
  return headers;
}

/**
 * Take over the open pages, and delete the caches of the first releases, which had one for each
 * version.
 */
async function takeOver() {
  const names = await caches.keys();
  const older = names.filter((name) => name.startsWith(`${cacheName} `));
  await Promise.all(older.map((name) => caches.delete(name)));
  await worker.clients.claim();
}

worker.addEventListener("install", (event) => {
  event.waitUntil(update().then(() => worker.skipWaiting()));
});
worker.addEventListener("activate", (event) => event.waitUntil(takeOver()));
worker.addEventListener("fetch", (event) => {
  const { method, url } = event.request;
  if (method !== "GET" || !url.startsWith(scope)) return;
  // Storage that fails must not take the site with it.
  event.respondWith(respond(event).catch(() => fetch(event.request)));
});
// An open page asks whether there is a newer version.
worker.addEventListener("message", (event) => {
  const answer = async () => {
    const lacking = await update();
    const newest = await stored(NEWEST);
    event.ports[0].postMessage({ version: newest?.version, lacking });
  };
  event.waitUntil(answer());
});
