// Keeps a static build for offline use. `pagelm build` puts `BUILD = {id, files}` above this.

const ROOT = registration.scope;
// Several sites may share an origin, and each removes only its own older builds.
const PREFIX = `pagelm-site ${ROOT} `;
const CACHE = PREFIX + BUILD.id;
const FILES = new Set(BUILD.files.map((name) => ROOT + name));

const isImmutable = (url) => url.startsWith(`${ROOT}static/`);
// A plain file server sets no lifetime, and the browser would guess one.
const requestFor = (url) => new Request(url, { cache: isImmutable(url) ? "default" : "no-cache" });

addEventListener("install", (event) => {
  skipWaiting();
  event.waitUntil(keepBuild());
});

addEventListener("activate", (event) => event.waitUntil(replaceOlderBuilds()));

addEventListener("fetch", (event) => {
  const url = event.request.url.replace(/[?#].*/, "").replace(/\/$/, "/index.html");
  if (event.request.method === "GET" && FILES.has(url)) event.respondWith(answer(url));
});

async function keepBuild() {
  const cache = await caches.open(CACHE);
  const keep = async (url) => {
    const response = (isImmutable(url) && (await caches.match(url))) || (await fetch(requestFor(url)));
    // A file that the site's owner has removed, such as an example, is no reason to fail.
    if (response.ok) await cache.put(url, response);
    else if (response.status !== 404) throw new Error(`${url} answered ${response.status}`);
  };
  await Promise.all([...FILES].map(keep));
}

async function replaceOlderBuilds() {
  const older = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(older.map((name) => caches.delete(name)));
  await clients.claim();
}

/** The network comes first wherever a file can change, so a new build shows on the next load. */
async function answer(url) {
  const kept = () => caches.match(url, { cacheName: CACHE, ignoreVary: true });
  if (isImmutable(url)) return (await kept()) ?? fetch(url);
  const fresh = await fetch(requestFor(url)).catch(() => Response.error());
  const response = fresh.ok ? fresh : ((await kept()) ?? fresh);
  return response.ok ? isolated(response) : response;
}

/** Add the headers that give the open model threads, which a plain file server does not send. */
function isolated(response) {
  const headers = new Headers(response.headers);
  headers.set("Cross-Origin-Opener-Policy", "same-origin");
  headers.set("Cross-Origin-Embedder-Policy", "require-corp");
  return new Response(response.body, { headers });
}
