// The copy of Python's memory that makes a start quick. It rests on private Pyodide options.
import { download, unzip } from "./archives.js";
import manifest from "./manifest.js";
import { siteUrl } from "./site.js";

// Not left to the HTTP cache, which cannot be asked what it holds. Some frames may not use it.
const openCache = async () => caches.open(`pagelm-snapshot ${siteUrl(".")}`);
const ignore = () => {};

/** The response that an earlier visit kept, if it is this build's. */
export const keptSnapshot = () =>
  openCache()
    .then((cache) => cache.match(siteUrl(manifest.snapshot.url)))
    .catch(ignore);

export const forgetSnapshot = () =>
  openCache()
    .then((cache) => cache.delete(siteUrl(manifest.snapshot.url)))
    .catch(ignore);

/** Download the snapshot, and keep it in place of any older build's. */
export async function fetchSnapshot() {
  const response = await download(manifest.snapshot);
  keep(response.clone()).catch(ignore);
  return response;
}

async function keep(response) {
  const cache = await openCache();
  for (const older of await cache.keys()) await cache.delete(older);
  await cache.put(siteUrl(manifest.snapshot.url), response);
}

/** `load(options, onModule)` starts Pyodide, which reads the snapshot only after `onModule`. */
export async function restore(response, load) {
  // Handed over still empty, so that the WebAssembly compiles while this is being filled.
  const snapshot = new Uint8Array(manifest.snapshot.size);
  const filled = unzip(response, snapshot);
  filled.catch(ignore); // It is awaited below, and may fail before that.
  let restoreTrampoline;
  const pyodide = await load({ _loadSnapshot: snapshot }, (module) => {
    restoreTrampoline = saveTrampoline(module);
    // Pyodide does not make room for a snapshot that is larger than its initial memory.
    if (snapshot.length > module.HEAP8.length) module.growMemory(snapshot.length);
    return filled;
  });
  restoreTrampoline();
  // The C library reads the time zone only once, which was on the machine that took the snapshot.
  const { __tzset_js, _timezone, _daylight, _tzname, HEAPU32 } = pyodide._module;
  __tzset_js(_timezone, _daylight, HEAPU32[_tzname / 4], HEAPU32[_tzname / 4 + 1]);
  return pyodide;
}

/**
 * CPython calls C functions through WebAssembly where the engine allows, and else through
 * JavaScript, which is slower and which `run_sync` cannot suspend. The snapshot has Node's choice.
 */
function saveTrampoline(module) {
  const offset = module.HEAPU32[module.__PyEM_EMSCRIPTEN_TRAMPOLINE_OFFSET / 4];
  const slot = (module.__PyRuntime + offset) / 4;
  const trampoline = module.HEAPU32[slot];
  return () => (module.HEAPU32[slot] = trampoline);
}
