// The worker of file-reader.js.
import { loadPyodide } from "./interpreter.js";
import { serve } from "./models/shared/worker-host.js";

serve({
  async read(job, { emit }) {
    const pyodide = await loadPyodide({ addedPackages: false });
    emit(0);
    return pyodide.pyimport("pagelm._read_document").read_for_page(job, emit);
  },
});
