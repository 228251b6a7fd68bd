// @ts-check
// The worker of file-reader.js.
import { loadPyodide } from "./interpreter.js";
import { serve } from "./models/shared/worker-host.js";

/** @type {(bytes: Uint8Array) => void} */
let onAnswer = () => {};

serve({
  /** @param {Uint8Array} job @param {{emit: (event: object) => void}} call */
  async run(job, { emit }) {
    const pyodide = await loadPyodide({ addedPackages: false });
    const advance = (/** @type {number} */ share) => emit({ share });
    const ask = (/** @type {Uint8Array} */ question) =>
      new Promise((resolve) => {
        onAnswer = resolve;
        emit({ question });
      });
    advance(0);
    return pyodide.pyimport("pagelm._browser.files").answer_page(job, advance, ask);
  },
  answer: (/** @type {Uint8Array} */ bytes) => onAnswer(bytes),
});
