// Runs a converted model on onnxruntime, in a worker of its own.

import * as errors from "../../shared/errors.js";
import { threadCount, WorkerClient } from "../../shared/worker-client.js";

// A request that fails with one of these has left the worker sound.
const ORDINARY_FAILURES = ["QuotaExceededError", "NotSupportedError"];

export class Runner {
  window;
  #worker = new WorkerClient(new URL("worker.js", import.meta.url));

  /** Gives undefined if the file is not a model that can be run. */
  static async start({ blob, name }, mostWindow) {
    const runner = new Runner();
    try {
      runner.window = await runner.#worker.call("load", { blob, mostWindow, threads: threadCount() });
      return runner;
    } catch (error) {
      runner.stop();
      if (error.name === "DataError") return undefined;
      if (error.name === "NetworkError") throw error;
      throw errors.unusable(name, `could not be started: ${error.message}`);
    }
  }

  get isSpent() {
    return this.#worker.stopped;
  }

  stop() {
    this.#worker.terminate();
  }

  count(conversation, { open }) {
    return this.#worker.call("count", { conversation, open });
  }

  async generate(request, { signal, onChunk }) {
    try {
      await this.#worker.call("generate", request, { signal, onEvent: onChunk });
    } catch (error) {
      signal.throwIfAborted();
      if (ORDINARY_FAILURES.includes(error.name)) throw error;
      this.stop();
      throw errors.crashed(error);
    }
  }
}
