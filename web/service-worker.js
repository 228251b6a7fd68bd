// Keeps a static build for offline use, and gives its pages threads. `pagelm build` puts a line
// above this that defines BUILD = {id, files, keptOnUse, pageDigests, isolateAll}.
//
// The build's files that are not `keptOnUse` are fetched at once. The owner's pages and files are
// kept when a page that uses pagelm names them (offline.js). All else passes through untouched.

const ROOT = registration.scope;
// Several sites may share an origin, and each removes only its own older builds.
const PREFIX = `pagelm-site ${ROOT} `;
const CACHE = PREFIX + BUILD.id;
const OWNERS_CACHE = `pagelm-pages ${ROOT}`;
const [FILES, KEPT_ON_USE] = [BUILD.files, BUILD.keptOnUse].map(
  (names) => new Set(names.map((name) => ROOT + name)),
);
const SILENCE_MS = 4_000;
const EXAMPLE_MS = 30_000;
const MOST_OWNERS_FILES = 500;
const MOST_FILE_BYTES = 25 * 2 ** 20;
// The page keeps models and the snapshot itself, and another build's files are that build's job.
const KEPT_ELSEWHERE = /\.(gguf|pagelm)(\.|$)|^static\/\w+-[0-9a-f]{12}\b/i;

const ISOLATION = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
};
// Unlike those two, this lets a page keep its images, frames and pop-ups from other origins.
const GENTLE_ISOLATION = { "Document-Isolation-Policy": "isolate-and-credentialless" };

const fileAt = (url) => url.replace(/[?#].*/, "").replace(/\/$/, "/index.html");
const isImmutable = (url) => url.startsWith(`${ROOT}static/`);
// A plain file server sets no lifetime, and the browser would guess one.
const fetchFresh = (url, signal) =>
  fetch(url, { cache: isImmutable(url) ? "default" : "no-cache", signal });
const keep = async (url, response) => (await caches.open(CACHE)).put(url, response);
const keptIn = (cacheName, url) => caches.match(url, { cacheName, ignoreVary: true });
const ignore = () => {}; // A full disk need not stop the page.

let lastHeard = 0;
let isSilent = false;

addEventListener("install", (event) => {
  skipWaiting();
  event.waitUntil(Promise.all([...FILES].map(keepAhead)));
});

addEventListener("activate", (event) => event.waitUntil(replaceOlderBuilds()));

addEventListener("message", (event) => {
  const { page, files } = event.data ?? {};
  if (!page) return; // The owner's pages may send messages of their own.
  const jobs = [keepUsed(page, true), ...files.map((url) => keepUsed(url, false))];
  event.waitUntil(Promise.allSettled(jobs));
});

addEventListener("fetch", (event) => {
  const { method, url, mode, headers } = event.request;
  if (method !== "GET") return;
  const isPage = mode === "navigate";
  if (FILES.has(fileAt(url))) event.respondWith(answerForBuild(fileAt(url), isPage));
  else if (mayBeKept(url, isPage) && !headers.has("Range")) {
    event.respondWith(answerForOwner(event, isPage));
  }
});

/**
 * The installation fails, and so leaves an older build whole, only for a fault that may pass.
 * The site does without an example, and without a file that its owner has removed or barred.
 */
async function keepAhead(url) {
  const older = await caches.match(url, { ignoreVary: true });
  if (!older && KEPT_ON_USE.has(url)) return;
  const isExample = url.startsWith(`${ROOT}examples/`);
  const signal = isExample ? AbortSignal.timeout(EXAMPLE_MS) : undefined;
  let response;
  try {
    response = older && isImmutable(url) ? older : await fetchFresh(url, signal);
    if (response.ok) await keep(url, response);
    else if (response.status !== 404) throw new Error(`The host answered ${response.status}.`);
  } catch (error) {
    const canDoWithout = isExample || [401, 403, 405, 410, 415].includes(response?.status);
    const outcome = canDoWithout ? "cannot keep" : "will not work offline without";
    const warning = `pagelm ${outcome} ${url}: ${error.message}`;
    for (const page of await clients.matchAll({ includeUncontrolled: true })) {
      page.postMessage({ pagelmWarning: warning });
    }
    if (!canDoWithout) throw error;
  }
}

async function replaceOlderBuilds() {
  const older = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(older.map((name) => caches.delete(name)));
  await clients.claim();
}

async function keepUsed(url, isPage) {
  const file = fileAt(url);
  if (KEPT_ON_USE.has(file)) {
    if (await keptIn(CACHE, file)) return;
    const response = await fetchFresh(file);
    if (response.ok) await keep(file, response);
  } else if (!FILES.has(file) && mayBeKept(url, isPage)) {
    const key = isPage ? file : url;
    if (await keptIn(OWNERS_CACHE, key)) return;
    await keepOwners(key, await fetch(url, { cache: "force-cache" }));
  }
}

/** An address with no extension is a page or a service, and a service is never asked twice. */
function mayBeKept(url, isPage) {
  const name = url.replace(/[?#].*/, "").slice(ROOT.length);
  return url.startsWith(ROOT) && !KEPT_ELSEWHERE.test(name) && (isPage || /\.\w+$/.test(name));
}

async function keepOwners(key, response) {
  const { status, headers } = response;
  const isPrivate = /\bprivate\b/i.test(headers.get("Cache-Control") ?? "");
  if (status !== 200 || isPrivate || headers.get("Content-Length") > MOST_FILE_BYTES) {
    return response.body?.cancel();
  }
  const cache = await caches.open(OWNERS_CACHE);
  await cache.put(key, response);
  // One copy of a file, whatever its query, and the files that were used last.
  const keys = await cache.keys();
  const copies = keys.filter(({ url }) => fileAt(url) === fileAt(key));
  const surplus = [...copies.slice(0, -1), ...keys.slice(0, -MOST_OWNERS_FILES)];
  await Promise.all(surplus.map((each) => cache.delete(each, { ignoreVary: true })));
}

/** The network comes first wherever a file can change, so a new build shows on the next load. */
async function answerForBuild(url, isPage) {
  const kept = await keptIn(CACHE, url);
  if (kept && isImmutable(url)) return kept;
  const fresh = await fromHost(fetchFresh(url), kept, isPage);
  if (!fresh.ok && !kept) return fresh;
  // The owner may change a page without building again.
  if (fresh.ok && (!kept || isPage)) await keep(url, fresh.clone()).catch(ignore);
  const response = fresh.ok ? fresh : kept;
  return isPage ? isolatedPage(response) : withHeaders(response, ISOLATION);
}

async function answerForOwner(event, isPage) {
  const { request } = event;
  const key = isPage ? fileAt(request.url) : request.url;
  const kept = await keptIn(OWNERS_CACHE, key).catch(ignore);
  const fresh = await fromHost(fetch(request), kept, isPage);
  const isDown = fresh.type === "error" || fresh.status >= 500;
  if (kept && fresh.ok) event.waitUntil(keepOwners(key, fresh.clone()).catch(ignore));
  if (kept && fresh.status === 404) await (await caches.open(OWNERS_CACHE)).delete(key);
  const response = kept && isDown ? kept : fresh;
  if (!response.ok) return response;
  if (isPage) return kept ? isolatedPage(response) : response;
  const needsHeaders = BUILD.isolateAll && request.destination.endsWith("worker");
  return needsHeaders ? withHeaders(response, ISOLATION) : response;
}

/**
 * The host's answer, or a network error. A file that is `kept` waits only while the host answers
 * something: a slow link must not mix two builds, and a silent one must not cost each file a wait.
 */
async function fromHost(request, kept, isPage) {
  const answer = request
    .then(async (response) => {
      if (kept && isPage) await response.clone().blob(); // It may stall after its headers.
      [lastHeard, isSilent] = [Date.now(), false];
      return response;
    })
    .catch(() => Response.error());
  if (!kept) return answer;
  if (isPage) isSilent = false; // Each visit gives the host another chance.
  const asked = Date.now();
  while (!isSilent) {
    const left = Math.max(asked, lastHeard) + SILENCE_MS - Date.now();
    const response = await Promise.race([answer, new Promise((wake) => setTimeout(wake, left))]);
    if (response) return response;
    isSilent ||= left <= 0;
  }
  return Response.error();
}

/** Adds the headers that give the open model threads, which a plain file server does not send. */
async function isolatedPage(response) {
  const digest = await crypto.subtle.digest("SHA-256", await response.clone().arrayBuffer());
  const isOurs = BUILD.pageDigests.includes(btoa(String.fromCharCode(...new Uint8Array(digest))));
  if (isOurs || BUILD.isolateAll) return withHeaders(response, ISOLATION);
  const hasPolicy = response.headers.has("Cross-Origin-Embedder-Policy");
  return withHeaders(response, hasPolicy ? {} : GENTLE_ISOLATION);
}

function withHeaders(response, added) {
  const headers = new Headers(response.headers);
  for (const [name, value] of Object.entries(added)) headers.set(name, value);
  headers.set("Cache-Control", "no-cache"); // Or a tab's memory cache could answer in our place.
  return new Response(response.body, { headers });
}
