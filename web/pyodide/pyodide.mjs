// Plain Pyodide at an address that outlasts upgrades. Its lock file lists micropip and all that
// the pagelm wheel needs, so installing the wheel asks no other origin for anything.
import manifest from "../manifest.js";
import { importPyodide, indexURL, introduceSite } from "../site.js";

export const { version } = manifest;

export async function loadPyodide(options = {}) {
  const stock = await importPyodide();
  const pyodide = await stock.loadPyodide({ ...options, indexURL, packageBaseUrl: indexURL });
  introduceSite(pyodide);
  return pyodide;
}
