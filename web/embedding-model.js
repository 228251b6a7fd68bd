// The site's embedding model, in the shape of Chrome's task APIs.

import * as errors from "./models/shared/errors.js";
import { RemoteWeights } from "./models/shared/weights.js";
import { threadCount, WorkerClient } from "./models/shared/worker-client.js";

const WORKER = new URL("models/embedding/worker.js", import.meta.url);
const UNLOAD_AFTER_MS = 30_000;
// Threads spin while they wait for each other. With so small a model and so few cores that
// anything else wants one, a single thread is the faster.
const THREADS = Math.ceil(threadCount() / 2);

let shared;

export function embeddingModel() {
  return (shared ??= new EmbeddingModel(RemoteWeights.ofSiteEmbedding()));
}

class EmbeddingModel {
  #weights;
  #engine;

  constructor(weights) {
    this.#weights = weights;
    this.#engine = new Engine(weights);
  }

  /** `{name, size}`, to show before a download. `size` is in bytes, or null if unknown. */
  describe() {
    return this.#weights.describe();
  }

  availability() {
    return this.#weights.availability();
  }

  async create({ monitor, signal } = {}) {
    signal?.throwIfAborted();
    const events = new EventTarget();
    monitor?.(events);
    const report = (loaded) =>
      events.dispatchEvent(new ProgressEvent("downloadprogress", { loaded, total: 1 }));
    report(0);
    await this.#weights.fetch(report, signal);
    const session = new Session(this.#engine, signal);
    try {
      await session.embed([]);
    } catch (error) {
      session.destroy();
      throw error;
    }
    report(1);
    return session;
  }
}

class Session {
  #engine;
  #destroyed = new AbortController();
  #ended;

  /** As in Chrome, the signal that `create()` was given also ends the session. */
  constructor(engine, signal) {
    signal?.throwIfAborted();
    this.#engine = engine;
    this.#ended = AbortSignal.any([this.#destroyed.signal, signal].filter(Boolean));
    this.#ended.addEventListener("abort", engine.hold());
  }

  /** A unit vector for each text. */
  async embed(texts, { signal } = {}) {
    if (!Array.isArray(texts) || !Array.from(texts).every((text) => typeof text === "string")) {
      throw new TypeError("embed() takes an array of strings.");
    }
    return this.#engine.embed(texts, AbortSignal.any([this.#ended, signal].filter(Boolean)));
  }

  destroy() {
    this.#destroyed.abort(errors.destroyed());
  }
}

/** One worker for all sessions. It is started again after a crash. */
class Engine {
  #weights;
  #worker;
  #loaded;
  #holders = 0;
  #idleTimer;

  constructor(weights) {
    this.#weights = weights;
  }

  /** Keeps the model in memory until the returned function is called. */
  hold() {
    this.#holders += 1;
    clearTimeout(this.#idleTimer);
    return () => {
      if (--this.#holders > 0) return;
      this.#idleTimer = setTimeout(() => this.#worker?.terminate(), UNLOAD_AFTER_MS);
    };
  }

  async embed(texts, signal) {
    signal.throwIfAborted();
    if (!this.#worker || this.#worker.stopped) {
      this.#worker = new WorkerClient(WORKER);
      this.#loaded = this.#load(this.#worker);
    }
    const worker = this.#worker;
    await unlessAborted(this.#loaded, signal);
    // Vectors come one by one, since reading thousands in one message would block the page.
    const vectors = [];
    const onEvent = (vector) => vectors.push(Array.from(vector));
    try {
      await worker.call("embed", texts, { signal, onEvent });
    } catch (error) {
      signal.throwIfAborted();
      const failure = errors.crashed(error);
      worker.terminate(failure);
      throw failure;
    }
    return vectors;
  }

  async #load(worker) {
    const { blob, name } = this.#weights;
    try {
      await worker.call("load", { blob, threads: THREADS });
    } catch (error) {
      worker.terminate();
      if (error.name === "NetworkError") throw error;
      if (error.name === "DataError") await this.#weights.discard();
      throw errors.unusable(name, `could not be started: ${error.message}`);
    }
    await this.#weights.keep();
  }
}

function unlessAborted(promise, signal) {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    signal.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
