// @ts-check
// Takes a model from its weights to a runner in memory, and frees that when nobody needs it.

import { unusable } from "./errors.js";

const UNLOAD_AFTER_MS = 30_000;

/**
 * @typedef {import("./weights.js").FileWeights | import("./weights.js").RemoteWeights} Weights
 * @typedef {{monitor?: (events: EventTarget) => void, signal?: AbortSignal}} CreateOptions
 */

/** @template {{isSpent: boolean, stop(): void}} Runner */
export class Loader {
  #weights;
  #startRunner;
  /** @type {Promise<Runner> | undefined} */
  #starting;
  /** @type {Runner | undefined} */
  #running;
  #holders = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #idleTimer;

  /**
   * @param {Weights} weights
   * @param {(weights: Weights) => Promise<Runner | undefined>} startRunner Gives undefined if the
   *   file is not a model that it can run.
   */
  constructor(weights, startRunner) {
    this.#weights = weights;
    this.#startRunner = startRunner;
  }

  /**
   * Downloads and starts the model, with the events of Chrome's `create()`. Gives its runner.
   * @param {CreateOptions} options
   */
  async load({ monitor, signal }) {
    signal?.throwIfAborted();
    const events = new EventTarget();
    monitor?.(events);
    /** @param {number} loaded */
    const report = (loaded) =>
      events.dispatchEvent(new ProgressEvent("downloadprogress", { loaded, total: 1 }));
    report(0);
    await this.#weights.fetch(report, signal);
    const runner = await unlessAborted(this.runner(), signal);
    report(1);
    return runner;
  }

  /** Keeps the model in memory until the returned function is called. */
  hold() {
    this.#holders += 1;
    clearTimeout(this.#idleTimer);
    return () => {
      if (--this.#holders === 0) this.#idleTimer = setTimeout(() => this.#stop(), UNLOAD_AFTER_MS);
    };
  }

  /** The one runner, which is started if there is none. */
  runner() {
    const release = this.hold();
    this.#starting ??= this.#start().catch((error) => {
      this.#starting = undefined;
      throw error;
    });
    return this.#starting.finally(release);
  }

  /** Frees a runner that has crashed or is worn, so that the next request starts another. */
  dropIfSpent() {
    if (this.#running?.isSpent) this.#stop();
  }

  async #start() {
    const runner = await this.#startRunner(this.#weights);
    if (!runner) {
      await this.#weights.discard();
      const cause = "is damaged, incomplete, or not a model that pagelm can run";
      throw unusable(this.#weights.name, cause);
    }
    await this.#weights.keep();
    return (this.#running = runner);
  }

  #stop() {
    this.#running?.stop();
    this.#running = this.#starting = undefined;
  }
}

/**
 * @template T
 * @param {Promise<T>} promise
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
function unlessAborted(promise, signal) {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}
