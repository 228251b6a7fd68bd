// @ts-check
// Reads files in a second Python, so that no library or file can freeze the page.
import { WorkerClient } from "./models/shared/worker-client.js";
import { oneAtATime } from "./models/shared/worker-host.js";

// Long enough for the next file of a batch. After that its memory is worth more than its start.
const IDLE_MS = 30_000;

/** Each worker that has nothing to do, with the timer that ends it. @type {Map<WorkerClient, any>} */
const idle = new Map();
// A page is drawn without waiting for the file that is being read.
const lanes = { read: oneAtATime(work), render: oneAtATime(work) };

/**
 * `job` is Python's own bytes. `onEvent` gets `{share}` and `{question}`, and last `{outcome}` or
 * `{failure, began}`.
 * @param {keyof typeof lanes} lane @param {Uint8Array} job @param {(event: object) => void} onEvent
 */
export function start(lane, job, onEvent) {
  const stopped = new AbortController();
  const task = {
    /** @type {WorkerClient | undefined} */
    worker: undefined,
    answer: (/** @type {Uint8Array} */ bytes) => void task.worker?.call("answer", bytes).catch(() => {}),
    stop: () => stopped.abort(),
    /** A worker never asks again for a script that it has failed to fetch. */
    discardWorker: () => task.worker?.terminate(),
  };
  const tell = (/** @type {object} */ event) => stopped.signal.aborted || onEvent(event);
  // Drawing a page takes less time than starting another worker would.
  lanes[lane](job, task, tell, stopped.signal, lane === "read").then(tell);
  return task;
}

/**
 * @param {Uint8Array} job @param {{worker?: WorkerClient}} task @param {(event: object) => void} tell
 * @param {AbortSignal} signal @param {boolean} stopsMidway
 */
async function work(job, task, tell, signal, stopsMidway) {
  if (signal.aborted) return {};
  const worker = (task.worker = take());
  let began = false;
  const onEvent = (/** @type {object} */ event) => {
    began = true;
    tell(event);
  };
  try {
    const options = { signal: stopsMidway ? signal : undefined, onEvent };
    const outcome = await worker.call("run", job, options);
    idle.set(worker, setTimeout(() => idle.delete(worker) && worker.terminate(), IDLE_MS));
    return { outcome };
  } catch (error) {
    worker.terminate(); // Nothing else stops Python in the middle of a page.
    return { began, failure: String(/** @type {Error} */ (error).message) };
  }
}

function take() {
  for (const [worker, timer] of idle) {
    idle.delete(worker);
    clearTimeout(timer);
    if (!worker.stopped) return worker;
  }
  return new WorkerClient(new URL("file-reader-worker.js", import.meta.url));
}
