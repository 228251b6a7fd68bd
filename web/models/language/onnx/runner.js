// Runs a converted model on onnxruntime, in a worker of its own.

import { threadCount } from "../../shared/worker-client.js";
import { WorkerRunner } from "../../shared/worker-runner.js";

export class Runner extends WorkerRunner {
  window;

  /** Gives undefined if the file is not a model that can be run. */
  static async start(weights, mostWindow) {
    const runner = new Runner(new URL("worker.js", import.meta.url));
    const started = await runner.load(weights, { mostWindow, threads: threadCount() });
    return started && Object.assign(runner, { window: started.loaded });
  }

  count(conversation, { open }) {
    return this.call("count", { conversation, open });
  }

  generate(request, listener) {
    return this.call("generate", request, listener);
  }

  quote(request, listener) {
    return this.call("quote", request, listener);
  }
}
