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
    packages: withDependencies(options),
    indexURL,
    packageBaseUrl: indexURL,
    createPyodideModule: emscripten.default,
  });
  introduceSite(pyodide);
  keepForOffline();
  return pyodide;
}

/**
 * On a later visit PyScript gives its packages here, with the lock file that it froze on the first.
 * Pyodide would load a wheel's URL without what the wheel needs.
 */
function withDependencies({ packages = [], lockFileContents: lock }) {
  const fileOf = (url) => url.split("/").at(-1);
  const locked = Object.values((typeof lock === "string" ? JSON.parse(lock) : lock)?.packages ?? {});
  const wheels = locked.filter(({ file_name }) => packages.some((each) => fileOf(each) === fileOf(file_name)));
  return [...packages, ...wheels.flatMap(({ depends }) => depends)];
}
