// @ts-check
// Names a text's language without a model. Its tables take too long to load on the page's thread.

import { WorkerClient } from "./models/shared/worker-client.js";

/** @type {WorkerClient | undefined} */
let worker;

/**
 * @param {string} text
 * @returns {Promise<string>} JSON, as `language-detector-worker.js` describes it.
 */
export async function detect(text) {
  if (!worker || worker.stopped) {
    worker = new WorkerClient(new URL("language-detector-worker.js", import.meta.url));
  }
  return JSON.stringify(await worker.call("detect", text));
}
