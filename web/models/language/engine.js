// One running copy of one model, which answers one request at a time.
//
// The file's format decides which runner does the work, and only that one is loaded. A runner has
// `start`, `window`, `count`, `generate`, `isSpent` and `stop`.

import { isBundle } from "../shared/bundle.js";
import { unusable } from "../shared/errors.js";

const MAX_WINDOW = 4096;
const MAX_ANSWER_TOKENS = 2048;
const UNLOAD_AFTER_MS = 30_000;

export class Engine {
  window = MAX_WINDOW;
  #weights;
  #starting;
  #queue = Promise.resolve();
  #waiting = new Set();
  #holders = 0;
  #idleTimer;

  constructor(weights) {
    this.#weights = weights;
  }

  async start() {
    const release = this.hold();
    this.#starting ??= this.#load().catch((error) => {
      this.#starting = undefined;
      throw error;
    });
    return this.#starting.finally(release);
  }

  /** Keeps the model in memory until the returned function is called. */
  hold() {
    this.#holders += 1;
    clearTimeout(this.#idleTimer);
    return () => {
      this.#holders -= 1;
      if (this.#holders === 0) this.#idleTimer = setTimeout(() => this.#stop(), UNLOAD_AFTER_MS);
    };
  }

  /** Runs `job` after those before it, and calls `onProgress` while they advance. */
  inTurn(onProgress, job) {
    this.#waiting.add(onProgress);
    const result = this.#queue.then(() => {
      this.#waiting.delete(onProgress);
      return job();
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  /** The tokens of `{messages, tools}`, with the opening of an answer if `open`. */
  async count(conversation, { open = false } = {}) {
    const runner = await this.start();
    return runner.count(conversation, { open }).catch((error) => {
      if (runner.isSpent) this.#stop();
      throw error;
    });
  }

  /** Call only in turn. Gives the tokens of prompt and answer, if the runner learns them only so. */
  async generate(request, { signal, onChunk }) {
    if ((await this.start()).isSpent) this.#stop();
    const runner = await this.start();
    const relay = (chunk) => {
      onChunk(chunk);
      for (const notify of this.#waiting) notify();
    };
    return runner.generate({ ...request, mostTokens: MAX_ANSWER_TOKENS }, { signal, onChunk: relay });
  }

  async #load() {
    const converted = await isBundle(this.#weights.blob);
    const { Runner } = await (converted ? import("./onnx/runner.js") : import("./gguf/runner.js"));
    const runner = await Runner.start(this.#weights, MAX_WINDOW);
    if (!runner) {
      await this.#weights.discard();
      throw unusable(this.#weights.name, "is damaged, incomplete, or not a model that pagelm can run");
    }
    this.window = runner.window;
    await this.#weights.keep();
    return runner;
  }

  #stop() {
    this.#starting?.then((runner) => runner.stop());
    this.#starting = undefined;
  }
}
