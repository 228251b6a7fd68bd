// Starts Pyodide from a copy of its memory. Every private Pyodide option of the page is here.
import { importPyodide, indexURL } from "./site.js";

/** `snapshot` is a promise of the bytes, so that Pyodide itself loads meanwhile. */
export async function restore(snapshot) {
  snapshot.catch(() => {}); // It is awaited below, and may fail before that.
  const emscripten = import(`${indexURL}pyodide.asm.mjs`);
  const stock = await importPyodide();
  return stock.loadPyodide({
    indexURL,
    _loadSnapshot: snapshot,
    async createPyodideModule(settings) {
      const module = await (await emscripten).default(settings);
      // Pyodide does not make room for a snapshot that is larger than its initial memory.
      const { length } = await snapshot;
      if (length > module.HEAP8.length) module.growMemory(length);
      return module;
    },
  });
}
