// The site's embedding model, in the shape of Chrome's task APIs.

import * as errors from "./models/shared/errors.js";
import { Loader, unlessAborted } from "./models/shared/loader.js";
import { RemoteWeights } from "./models/shared/weights.js";
import { threadCount } from "./models/shared/worker-client.js";
import { WorkerRunner } from "./models/shared/worker-runner.js";

const WORKER = new URL("models/embedding/worker.js", import.meta.url);
// Threads spin while they wait for each other. With so small a model and so few cores that
// anything else wants one, a single thread is the faster.
const THREADS = Math.ceil(threadCount() / 2);

let shared;

export function embeddingModel() {
  return (shared ??= new EmbeddingModel(RemoteWeights.ofSiteEmbedding()));
}

class EmbeddingModel {
  #weights;
  #loader;

  constructor(weights) {
    this.#weights = weights;
    this.#loader = new Loader(weights, startRunner);
  }

  /** `{name, size}`, to show before a download. `size` is in bytes, or null if unknown. */
  describe() {
    return this.#weights.describe();
  }

  availability() {
    return this.#weights.availability();
  }

  async create(options = {}) {
    await this.#loader.load(options);
    return new Session(this.#loader, options.signal);
  }
}

class Session {
  #loader;
  #destroyed = new AbortController();
  #ended;

  /** As in Chrome, the signal that `create()` was given also ends the session. */
  constructor(loader, signal) {
    signal?.throwIfAborted();
    this.#loader = loader;
    this.#ended = AbortSignal.any([this.#destroyed.signal, signal].filter(Boolean));
    this.#ended.addEventListener("abort", loader.hold());
  }

  /** A unit vector for each text. */
  async embed(texts, options = {}) {
    if (!Array.isArray(texts) || !Array.from(texts).every((text) => typeof text === "string")) {
      throw new TypeError("embed() takes an array of strings.");
    }
    const signal = AbortSignal.any([this.#ended, options.signal].filter(Boolean));
    signal.throwIfAborted();
    this.#loader.dropIfSpent();
    const runner = await unlessAborted(this.#loader.runner(), signal);
    // Vectors come one by one, since reading thousands in one message would block the page.
    const vectors = [];
    const onChunk = (vector) => vectors.push(Array.from(vector));
    await runner.call("embed", texts, { signal, onChunk });
    return vectors;
  }

  destroy() {
    this.#destroyed.abort(errors.destroyed());
  }
}

async function startRunner(weights) {
  const runner = new WorkerRunner(WORKER);
  return (await runner.load(weights, { threads: THREADS })) && runner;
}
