// The one script that a page needs. Importing it defines <pagelm-chat> and <pagelm-extract>.
import { defineElements } from "./elements.js";
import { loadPyodide } from "./interpreter.js";

/** Resolves to the page's one Pyodide, with `pagelm` importable. */
export const boot = () => loadPyodide();

if (globalThis.document) defineElements(boot); // a worker has no elements
