// @ts-check
// Shares one running language model among its sessions, one request at a time.
//
// The file's format decides which runner does the work, and only that one is loaded. A runner has
// `start`, `window`, `count`, `generate`, `isSpent` and `stop`. Its `generate` gives the tokens of
// prompt and answer, if it learns them only so. That of a converted model also has `quote`.

import { isBundle } from "../shared/bundle.js";
import { Loader } from "../shared/loader.js";
import { oneAtATime } from "../shared/worker-host.js";

const MAX_WINDOW = 4096;
const MAX_ANSWER_TOKENS = 2048;

/** @typedef {{signal: AbortSignal, onChunk: (chunk: any) => void}} Listener */

export class Scheduler {
  window = MAX_WINDOW;
  /** @type {Loader<any>} */
  #loader;
  #inOrder = oneAtATime((/** @type {() => Promise<unknown>} */ job) => job());
  /** @type {Set<() => void>} */
  #waiting = new Set();

  /** @param {import("../shared/loader.js").Weights} weights */
  constructor(weights) {
    this.#loader = new Loader(weights, async () => {
      const converted = await isBundle(weights.blob);
      const { Runner } = await (converted ? import("./onnx/runner.js") : import("./gguf/runner.js"));
      const runner = await Runner.start(weights, MAX_WINDOW);
      if (runner) this.window = runner.window;
      return runner;
    });
  }

  /** @param {import("../shared/loader.js").CreateOptions} options */
  load(options) {
    return this.#loader.load(options);
  }

  /** Keeps the model in memory until the returned function is called. */
  hold() {
    return this.#loader.hold();
  }

  /**
   * Runs `job` after those before it, and calls `onProgress` while they advance.
   * @template T
   * @param {() => void} onProgress
   * @param {() => Promise<T>} job
   */
  inTurn(onProgress, job) {
    this.#waiting.add(onProgress);
    return this.#inOrder(() => {
      this.#waiting.delete(onProgress);
      return job();
    });
  }

  /**
   * The tokens of `{messages, tools}`, with the opening of an answer if `open`.
   * @param {object} conversation
   */
  async count(conversation, { open = false } = {}) {
    const runner = await this.#loader.runner();
    try {
      return await runner.count(conversation, { open });
    } catch (error) {
      this.#loader.dropIfSpent();
      throw error;
    }
  }

  /**
   * Call only in turn. Gives what the runner's `method(request, listener)` gives.
   * @param {string} method
   * @param {object} request
   * @param {Listener} listener
   */
  async run(method, request, { signal, onChunk }) {
    this.#loader.dropIfSpent();
    const runner = await this.#loader.runner();
    /** @param {unknown} chunk */
    const relay = (chunk) => {
      onChunk(chunk);
      for (const notify of this.#waiting) notify();
    };
    return runner[method]({ ...request, mostTokens: MAX_ANSWER_TOKENS }, { signal, onChunk: relay });
  }
}
