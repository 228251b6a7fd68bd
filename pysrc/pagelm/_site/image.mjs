// Runs freeze.py in Pyodide, with the working folder as site-packages. Output is warnings only.
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [indexURL, job, stdLibURL, snapshotFile] = process.argv.slice(2);

// Pyodide chooses its `run_sync` once, by whether the engine can switch stacks, and the snapshot
// keeps that choice. Browsers can where an older Node.js cannot. Nothing here ever suspends.
WebAssembly.Suspending ??= function (suspending) {
  return suspending;
};
WebAssembly.promising ??= (entry) => entry;

const { loadPyodide } = await import(pathToFileURL(`${indexURL}/pyodide.mjs`));

const pyodide = await loadPyodide({
  indexURL,
  stdLibURL,
  _makeSnapshot: true,
  // Otherwise this script's path, and so the developer's name, would be in the snapshot.
  _sysExecutable: "/home/pyodide/this.program",
});
const sitePackages = pyodide.runPython("__import__('site').getsitepackages()[0]");
pyodide.FS.mount(pyodide.FS.filesystems.NODEFS, { root: "." }, sitePackages);

// In a namespace of its own, which leaves `__main__` clean for the page.
const recipe = readFileSync(new URL("freeze.py", import.meta.url), "utf8");
pyodide.runPython(`exec(${JSON.stringify(`${recipe}\nprepare_${job}()`)}, {})`);

if (snapshotFile) {
  try {
    const linked = Object.keys(pyodide._module.LDSO.loadedLibsByName).find((n) => /\.so$/.test(n));
    if (linked) throw new Error(`${linked} was imported, and a snapshot cannot hold it.`);
    writeFileSync(snapshotFile, pyodide.makeMemorySnapshot());
  } catch (error) {
    console.log(`No snapshot could be taken, so pages will start more slowly: ${error.message}`);
  }
}
