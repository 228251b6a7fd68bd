// Reads files in a second Python, so that no library or file can freeze the page.
import { WorkerClient } from "./models/shared/worker-client.js";
import { oneAtATime } from "./models/shared/worker-host.js";

// Long enough for the next file of a batch. After that its memory is worth more than its start.
const IDLE_MS = 30_000;

let worker, idleTimer;

const run = oneAtATime(async (job, signal, onProgress) => {
  if (signal.aborted) return {};
  clearTimeout(idleTimer);
  if (!worker || worker.stopped) {
    worker = new WorkerClient(new URL("file-reader-worker.js", import.meta.url));
  }
  let began = false;
  const onEvent = (fraction) => {
    began = true;
    onProgress(fraction);
  };
  try {
    return { began: true, outcome: await worker.call("read", job, { signal, onEvent }) };
  } catch (error) {
    worker.terminate(); // Nothing else stops Python in the middle of a page.
    return { began, failure: String(error.message) };
  } finally {
    idleTimer = setTimeout(() => worker.terminate(), IDLE_MS);
  }
});

/** `job` and the `outcome` are Python's own bytes. `done` never rejects. */
export function read(job, onProgress) {
  const stop = new AbortController();
  return { done: run(job, stop.signal, onProgress), stop: () => stop.abort() };
}
