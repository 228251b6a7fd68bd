// Plain Pyodide at an address that outlasts upgrades. Its lock file lists micropip and all that
// the pagelm wheel needs, so installing the wheel asks no other origin for anything.
import manifest from "../manifest.js";
import { keepForOffline } from "../offline.js";
import { importEmscripten, importPyodide, indexURL, introduceSite, lockFileURL } from "../site.js";

export const { version } = manifest;

export async function loadPyodide(options = {}) {
  const [stock, emscripten] = await Promise.all([importPyodide(), importEmscripten()]);
  const pyodide = await stock.loadPyodide({
    ...(!options.lockFileContents && { lockFileURL }),
    ...options,
    indexURL,
    packageBaseUrl: indexURL,
    createPyodideModule: emscripten.default,
  });
  introduceSite(pyodide);
  keepForOffline();
  return pyodide;
}
