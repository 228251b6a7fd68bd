// Where this site is, and how Python reaches it.
import manifest from "./manifest.js";

export const siteUrl = (path) => new URL(path, import.meta.url).href;
export const indexURL = siteUrl(manifest.pyodide);
export const importPyodide = () => import(`${indexURL}pyodide.mjs`);

/** Tell `pagelm._browser.host` about the site. */
export function introduceSite(pyodide) {
  pyodide.registerJsModule("_pagelm_site", {
    url: siteUrl("."),
    importScript: (url) => import(url),
  });
  pyodide.pyimport("_pagelm_site");
}
