// The page's one Pyodide, with pagelm installed. PyScript takes this module as its `interpreter`.
import { blockingDownloader, download, transferTime, untar, unzip } from "./archives.js";
import manifest from "./manifest.js";
import { keepForOffline } from "./offline.js";
import { importEmscripten, importPyodide, indexURL, introduceSite } from "./site.js";
import { loadAddedPackages, lockFileURL, siteUrl } from "./site.js";
import { fetchSnapshot, forgetSnapshot, keptSnapshot, restore } from "./snapshot.js";

export const { version } = manifest;

// If the packages (1 MB) arrive within this, the snapshot (9 MB) is sooner downloaded than done
// without. On a slower link Python starts from bytecode, and the snapshot is for the next visit.
const FAST_LINK_MS = 200;
const DEADLINE_MS = 180_000;

const ignore = () => {};

let started;

/** Every caller gets the same interpreter, with its `stdout`, `stderr` and `packages` applied. */
export async function loadPyodide({ stdout, stderr, packages, addedPackages = true } = {}) {
  const pyodide = await (started ??= withDeadline(start()).catch((error) => {
    started = undefined;
    throw error;
  }));
  if (addedPackages) await loadAddedPackages(pyodide);
  if (stdout) pyodide.setStdout({ batched: stdout });
  if (stderr) pyodide.setStderr({ batched: stderr });
  if (packages?.length) {
    await pyodide.loadPackage("micropip");
    await pyodide.pyimport("micropip").install(packages);
  }
  return pyodide;
}

function withDeadline(work) {
  return new Promise((resolve, reject) => {
    const stalled = () => reject(new Error("Its files are taking too long to arrive."));
    const timer = setTimeout(stalled, DEADLINE_MS);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

async function start() {
  const packages = download(manifest.packages);
  const linkIsFast = () => packages.then(() => transferTime(manifest.packages) < FAST_LINK_MS);
  let pagelm;
  const downloadPagelm = () => (pagelm ??= unzipped(manifest.pagelm));
  const [{ pyodide, lacksSnapshot }, fetchers, dependencies] = await Promise.all([
    restoreOrLoad(linkIsFast, () => void downloadPagelm().catch(ignore)),
    lazyFetchers(),
    unzipped(manifest.packages, packages),
  ]);
  const archives = [dependencies, await downloadPagelm()];
  if (lacksSnapshot) fetchSnapshot().catch(ignore); // The next visit tries again.
  const sitePackages = pyodide.runPython("__import__('site').getsitepackages()[0]");
  for (const archive of archives) untar(archive, pyodide.FS, sitePackages);
  introduceSite(pyodide);
  pyodide.runPython("__import__('importlib').invalidate_caches()");
  const byModule = pyodide.toPy(fetchers);
  pyodide.pyimport("pagelm._browser.startup").finish(byModule);
  byModule.destroy();
  keepForOffline();
  return pyodide;
}

const unzipped = async (entry, response = download(entry)) =>
  unzip(await response, new Uint8Array(entry.size));

/** For each module that is fetched by its first import, a function that gives its archive. */
async function lazyFetchers() {
  const fetchers = {};
  for (const archive of new Set(Object.values(manifest.lazy))) {
    fetchers[archive] = await blockingDownloader(manifest[archive]);
  }
  const modules = Object.entries(manifest.lazy);
  return Object.fromEntries(modules.map(([module, archive]) => [module, fetchers[archive]]));
}

/** On a slow link, `onLinkFree` waits for Pyodide's files, so the link is in use while Python starts. */
async function restoreOrLoad(linkIsFast, onLinkFree) {
  const kept = manifest.snapshot && (await keptSnapshot());
  if (!manifest.snapshot || !(kept || (await linkIsFast()))) {
    return { pyodide: await load({}, onLinkFree), lacksSnapshot: Boolean(manifest.snapshot) };
  }
  onLinkFree();
  try {
    return { pyodide: await restore(kept ?? (await fetchSnapshot()), load) };
  } catch (error) {
    console.warn(`pagelm is starting without its snapshot: ${error.message}`);
    await forgetSnapshot();
    return { pyodide: await load() };
  }
}

async function load(options = {}, onModule = ignore) {
  const emscripten = importEmscripten();
  emscripten.catch(ignore); // It is awaited below, and may fail before that.
  return (await importPyodide()).loadPyodide({
    ...options,
    indexURL,
    lockFileURL,
    packageBaseUrl: indexURL,
    stdLibURL: siteUrl(manifest.stdlib.url),
    async createPyodideModule(settings) {
      const module = await unlessWasmFails((await emscripten).default(settings));
      await onModule(module);
      return module;
    },
  });
}

/** When its WebAssembly cannot be fetched or compiled, Pyodide only warns, and waits for ever. */
function unlessWasmFails(loading) {
  const { warn } = console;
  return new Promise((resolve, reject) => {
    console.warn = (...parts) => {
      warn(...parts);
      if (parts[0] !== "wasm instantiation failed!") return;
      reject(new Error(`${indexURL}pyodide.asm.wasm could not be fetched or compiled.`));
    };
    loading.then(resolve, reject);
  }).finally(() => (console.warn = warn));
}
