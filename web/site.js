// Where this site is, and how Python reaches it.
import manifest from "./manifest.js";

export const siteUrl = (path) => new URL(path, import.meta.url).href;
export const indexURL = siteUrl(manifest.pyodide);
/** The lock file that also lists the owner's packages, if there are any. */
export const lockFileURL = manifest.added && siteUrl(manifest.added.lock);

// The copies that end in .js, because many servers give .mjs a type that a browser will not run.
export const importPyodide = () => import(`${indexURL}pyodide.mjs.js`);
export const importEmscripten = () => import(`${indexURL}pyodide.asm.mjs.js`);

/** Install the packages that the site's owner added with --package. */
export async function loadAddedPackages(pyodide) {
  if (!manifest.added) return;
  const problems = []; // Pyodide reports a failure and goes on.
  await pyodide.loadPackage(manifest.added.names, {
    messageCallback() {},
    errorCallback: (problem) => problems.push(problem),
  });
  const missing = manifest.added.names.filter((name) => !pyodide.loadedPackages[name]);
  if (missing.length) {
    throw new Error(`${missing.join(", ")} could not be installed. ${problems.at(-1) ?? ""}`);
  }
}

/** Tell `pagelm._browser.host` about the site. */
export function introduceSite(pyodide) {
  pyodide.registerJsModule("_pagelm_site", {
    url: siteUrl("."),
    importScript: (url) => import(url),
  });
  pyodide.pyimport("_pagelm_site");
}
