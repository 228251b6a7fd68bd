// @ts-check
// Text recognition, in a worker of its own.
import manifest from "../manifest.js";
import { WorkerClient } from "../models/shared/worker-client.js";
import { oneAtATime } from "../models/shared/worker-host.js";

const IDLE_MS = 30_000;

/** The tags of the site's languages, as JSON. */
export const languages = JSON.stringify(Object.keys(manifest.recognition.languages));

/** @type {WorkerClient | undefined} */
let worker;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let idleTimer;

const run = oneAtATime(
  /** @param {object} job @param {AbortSignal} signal @param {(share: number) => void} onEvent */
  async (job, signal, onEvent) => {
    if (signal.aborted) return "{}";
    clearTimeout(idleTimer);
    if (!worker || worker.stopped) {
      worker = new WorkerClient(new URL("tesseract-worker.js", import.meta.url));
    }
    try {
      return JSON.stringify({ words: await worker.call("recognize", job, { signal, onEvent }) });
    } catch (error) {
      worker.terminate(); // Nothing else stops it in the middle of a picture.
      return JSON.stringify({ failure: String(error) });
    } finally {
      idleTimer = setTimeout(() => worker?.terminate(), IDLE_MS);
    }
  },
);

/**
 * `done` gives JSON with `words` or a `failure`, and never rejects.
 * @param {Uint8Array} picture @param {string[]} tags @param {(share: number) => void} onProgress
 */
export function recognize(picture, tags, onProgress) {
  const stop = new AbortController();
  return { done: run({ picture, tags }, stop.signal, onProgress), stop: () => stop.abort() };
}
