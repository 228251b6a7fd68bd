// onnxruntime, set up for the worker that imports this.

import { get, refused } from "./requests.js";

export const ONNX = new URL("../../onnx/", import.meta.url);

let loading;

/** The `ort` module. `threads` comes from the page's `threadCount()`, and needs isolation. */
export function loadRuntime(threads) {
  return (loading ??= load(threads));
}

async function load(threads) {
  // Fetched here, so that a missing file is a failed download and not a damaged model.
  const [ort, glue, binary] = await Promise.all([
    import(new URL("ort.js", ONNX).href),
    download("ort-wasm-simd-threaded.js"),
    download("ort-wasm-simd-threaded.wasm"),
  ]);
  ort.env.logLevel = "error";
  Object.assign(ort.env.wasm, {
    numThreads: crossOriginIsolated ? threads : 1,
    wasmBinary: binary,
    // Each thread is a worker of this script. From a blob, its origin and headers do not matter.
    wasmPaths: { mjs: URL.createObjectURL(new Blob([glue], { type: "text/javascript" })) },
  });
  return ort;
}

async function download(name) {
  const url = new URL(name, ONNX).href;
  const response = await get(url);
  if (!response.ok) throw await refused(url, response);
  return response.arrayBuffer();
}
