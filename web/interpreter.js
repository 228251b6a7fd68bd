// The page's one Pyodide, with pagelm installed. PyScript takes this module as its `interpreter`.
import { download, downloadNow, untar } from "./archives.js";
import manifest from "./manifest.js";
import { restore } from "./snapshot.js";
import { importPyodide, indexURL, introduceSite, siteUrl } from "./site.js";

export const { version } = manifest;

let started;

/** Every caller gets the same interpreter, with its `stdout`, `stderr` and `packages` applied. */
export async function loadPyodide({ stdout, stderr, packages } = {}) {
  const pyodide = await (started ??= start().catch((error) => {
    started = undefined;
    throw error;
  }));
  if (stdout) pyodide.setStdout({ batched: stdout });
  if (stderr) pyodide.setStderr({ batched: stderr });
  if (packages) await pyodide.loadPackage(packages);
  return pyodide;
}

async function start() {
  const [pyodide, ...archives] = await Promise.all([
    restoreOrLoad(),
    download(manifest.packages),
    download(manifest.pagelm),
  ]);
  const sitePackages = pyodide.runPython("__import__('site').getsitepackages()[0]");
  for (const archive of archives) untar(archive, pyodide.FS, sitePackages);
  introduceSite(pyodide);
  pyodide.runPython("__import__('importlib').invalidate_caches()");
  pyodide.pyimport("pagelm._browser.startup").finish(() => downloadNow(manifest.pydantic));
  keepForOffline();
  return pyodide;
}

async function restoreOrLoad() {
  if (manifest.snapshot) {
    try {
      return await restore(download(manifest.snapshot));
    } catch (error) {
      console.warn(`pagelm is starting without its snapshot: ${error.message}`);
    }
  }
  return (await importPyodide()).loadPyodide({ indexURL });
}

function keepForOffline() {
  // A page elsewhere that embeds this site is outside the worker's scope.
  if (!manifest.offline || !location.href.startsWith(siteUrl("."))) return;
  navigator.serviceWorker
    ?.register(siteUrl("service-worker.js"))
    .catch((error) => console.warn(`pagelm will not work offline: ${error.message}`));
}
