// The same as pyodide.js, for servers that know the type of .mjs.
export { loadPyodide, version } from "./pyodide.js";
