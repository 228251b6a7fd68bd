// @ts-check
// Runs a converted model on onnxruntime, in a worker of its own.

import * as errors from "./errors.js";
import { WorkerClient } from "./worker-client.js";

// A request that fails with one of these has left the worker sound.
const ORDINARY_FAILURES = ["QuotaExceededError", "NotSupportedError"];

export class WorkerRunner {
  #worker;

  /** @param {URL} script A worker that serves `load`, and the methods that `call` is given. */
  constructor(script) {
    this.#worker = new WorkerClient(script);
  }

  /**
   * Gives `{loaded}`, with what the worker's `load` gave, or undefined if the file cannot be run.
   * @param {import("./loader.js").Weights} weights
   * @param {object} options
   */
  async load({ blob, name }, options) {
    try {
      return { loaded: await this.#worker.call("load", { blob, ...options }) };
    } catch (/** @type {any} */ error) {
      this.stop();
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

  /**
   * @param {string} method
   * @param {unknown} request
   * @param {{signal?: AbortSignal, onChunk?: (chunk: any) => void}} options
   */
  async call(method, request, { signal, onChunk } = {}) {
    try {
      return await this.#worker.call(method, request, { signal, onEvent: onChunk });
    } catch (/** @type {any} */ error) {
      signal?.throwIfAborted();
      if (ORDINARY_FAILURES.includes(error.name)) throw error;
      const failure = errors.crashed(error);
      this.#worker.terminate(failure);
      throw failure;
    }
  }
}
