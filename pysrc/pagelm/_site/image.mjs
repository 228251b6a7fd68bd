// Runs freeze.py in Pyodide, with the working folder as site-packages. Output is warnings only.
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [pyodideFolder, folderToCompile, snapshotFile] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${pyodideFolder}/pyodide.mjs`));

const pyodide = await loadPyodide({
  indexURL: pyodideFolder,
  _makeSnapshot: true,
  // Otherwise this script's path, and so the developer's name, would be in the snapshot.
  _sysExecutable: "/home/pyodide/this.program",
});
const sitePackages = pyodide.runPython("__import__('site').getsitepackages()[0]");
pyodide.FS.mount(pyodide.FS.filesystems.NODEFS, { root: "." }, sitePackages);

const recipe = readFileSync(new URL("freeze.py", import.meta.url), "utf8");
const call = (code) => pyodide.runPython(`exec(${JSON.stringify(`${recipe}\n${code}`)}, {})`);

call(`compile_folder("${sitePackages}/${folderToCompile}")`);
if (snapshotFile) {
  try {
    call("warm_up()");
    writeFileSync(snapshotFile, pyodide.makeMemorySnapshot());
  } catch (error) {
    const reason = error.message.trim().split("\n").at(-1);
    console.log(`No snapshot could be taken, so pages will start more slowly: ${reason}`);
  }
}
