// The site's embedding model.

import { Loader } from "./models/shared/loader.js";
import { RemoteWeights } from "./models/shared/weights.js";
import { threadCount } from "./models/shared/worker-client.js";
import { WorkerRunner } from "./models/shared/worker-runner.js";

const WORKER = new URL("models/embedding/worker.js", import.meta.url);
// Threads spin while they wait for each other. With so small a model and so few cores that
// anything else wants one, a single thread is the faster.
const THREADS = Math.ceil(threadCount() / 2);

const weights = RemoteWeights.ofSiteEmbedding();
const loader = new Loader(weights, startRunner);

/** `{name, size}`, to show before a download. `size` is in bytes, or null if unknown. */
export const describe = () => weights.describe();

export const availability = () => weights.availability();

/** Takes the `monitor` and `signal` of Chrome's `create()`. */
export const load = (options) => loader.load(options);

/** A unit vector for each text. The model stays in memory for a while afterwards. */
export async function embed(texts, { signal } = {}) {
  const release = loader.hold();
  try {
    loader.dropIfSpent();
    const runner = await load({ signal });
    // Vectors come one by one, since reading thousands in one message would block the page.
    const vectors = [];
    await runner.call("embed", texts, { signal, onChunk: (vector) => vectors.push(Array.from(vector)) });
    return vectors;
  } finally {
    release();
  }
}

async function startRunner() {
  const runner = new WorkerRunner(WORKER);
  return (await runner.load(weights, { threads: THREADS })) && runner;
}
