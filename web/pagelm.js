// The one script that a page needs. Importing it defines <pagelm-chat> and <pagelm-extract>, and
// lets the page's workers use the browser's built-in model.
import * as bridge from "./bridge.js";
import { defineElements } from "./elements.js";
import { loadPyodide } from "./interpreter.js";
import { serveWorkers } from "./relay-workers.js";

/** Resolves to the one Pyodide of this page or module worker, with `pagelm` importable. */
export const boot = () => loadPyodide();

if (!bridge.inWorker()) {
  defineElements(boot);
  serveWorkers(bridge);
}
