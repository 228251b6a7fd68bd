// Keeps a static build for offline use. `pagelm build` puts a line above this that defines
// BUILD = {id, files, keptOnUse}. The files that are not `keptOnUse` are fetched at once.

const ROOT = registration.scope;
// Several sites may share an origin, and each removes only its own older builds.
const PREFIX = `pagelm-site ${ROOT} `;
const CACHE = PREFIX + BUILD.id;
const [FILES, KEPT_ON_USE] = [BUILD.files, BUILD.keptOnUse].map(
  (names) => new Set(names.map((name) => ROOT + name)),
);

const isImmutable = (url) => url.startsWith(`${ROOT}static/`);
// A plain file server sets no lifetime, and the browser would guess one.
const fetchFresh = (url) => fetch(url, { cache: isImmutable(url) ? "default" : "no-cache" });
const keep = async (url, response) => (await caches.open(CACHE)).put(url, response);

addEventListener("install", (event) => {
  skipWaiting();
  event.waitUntil(Promise.all([...FILES].map(keepAhead)));
});

addEventListener("activate", (event) => event.waitUntil(replaceOlderBuilds()));

addEventListener("fetch", (event) => {
  const url = event.request.url.replace(/[?#].*/, "").replace(/\/$/, "/index.html");
  if (event.request.method === "GET" && FILES.has(url)) event.respondWith(answer(url));
});

async function keepAhead(url) {
  const older = await caches.match(url, { ignoreVary: true });
  if (!older && KEPT_ON_USE.has(url)) return;
  const response = older && isImmutable(url) ? older : await fetchFresh(url);
  // A file that the site's owner has removed, such as an example, is no reason to fail.
  if (response.ok) await keep(url, response);
  else if (response.status !== 404) throw new Error(`${url} answered ${response.status}`);
}

async function replaceOlderBuilds() {
  const older = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(older.map((name) => caches.delete(name)));
  await clients.claim();
}

/** The network comes first wherever a file can change, so a new build shows on the next load. */
async function answer(url) {
  const kept = await caches.match(url, { cacheName: CACHE, ignoreVary: true });
  if (kept && isImmutable(url)) return kept;
  const fresh = await fetchFresh(url).catch(() => Response.error());
  if (!fresh.ok) return kept ? isolated(kept) : fresh;
  if (!kept) await keep(url, fresh.clone()).catch(() => {}); // A full disk need not stop the page.
  return isolated(fresh);
}

/** Add the headers that give the open model threads, which a plain file server does not send. */
function isolated(response) {
  const headers = new Headers(response.headers);
  headers.set("Cross-Origin-Opener-Policy", "same-origin");
  headers.set("Cross-Origin-Embedder-Policy", "require-corp");
  headers.set("Cache-Control", "no-cache"); // Or a tab's memory cache could answer in our place.
  return new Response(response.body, { headers });
}
