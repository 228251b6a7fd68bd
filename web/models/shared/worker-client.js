// The page's side of a module worker whose script calls `serve()` of worker-host.js.

/** Half of the logical cores, since two threads on one core gain nothing, but two at least. */
export function threadCount() {
  const cores = navigator.hardwareConcurrency ?? 1;
  return Math.min(cores, 8, Math.max(2, Math.floor(cores / 2)));
}

export class WorkerClient {
  #worker;
  #ready = Promise.withResolvers();
  #calls = new Map();
  #nextId = 0;
  #failure;

  constructor(script) {
    // A worker from a blob may import a script of another origin, and it takes the page's
    // policies, so its script needs no COEP header of its own.
    const source = `(${startInWorker})(${JSON.stringify(String(script))})`;
    const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
    this.#ready.promise.then(() => URL.revokeObjectURL(url));
    try {
      this.#worker = new Worker(url, { type: "module" });
    } catch (error) {
      this.#die(`could not start: ${error.message}`);
      return;
    }
    this.#worker.onmessage = ({ data }) => this.#receive(data);
    this.#worker.onmessageerror = () => this.#die("sent a message that cannot be read");
    this.#worker.onerror = (event) => {
      event.preventDefault();
      this.#die(event.message ? `failed: ${event.message}` : "was blocked");
    };
  }

  /** True once the worker has died or been terminated. Every call then rejects. */
  get stopped() {
    return Boolean(this.#failure);
  }

  /** An abort rejects at once. The method learns of it when it next lets messages in. */
  call(method, args, { signal, onEvent } = {}) {
    const id = this.#nextId++;
    const call = { ...Promise.withResolvers(), onEvent };
    call.cancel = (reason) => {
      call.reject(reason);
      if (this.#calls.delete(id)) this.#worker?.postMessage({ id, abort: true });
    };
    const abort = () => call.cancel(signal.reason);
    signal?.addEventListener("abort", abort);
    if (signal?.aborted) abort();
    else if (this.#failure) call.reject(this.#failure);
    else this.#calls.set(id, call);
    this.#ready.promise
      .then(() => this.#calls.has(id) && this.#worker.postMessage({ id, method, args }))
      .catch(call.reject);
    return call.promise.finally(() => {
      this.#calls.delete(id);
      signal?.removeEventListener("abort", abort);
    });
  }

  /** Frees the worker's memory. Calls under way, and later ones, reject with `reason`. */
  terminate(reason = workerError("was stopped")) {
    this.#failure ??= reason;
    this.#worker?.terminate();
    for (const call of this.#calls.values()) call.reject(this.#failure);
    this.#calls.clear();
    this.#ready.resolve();
  }

  #receive(message) {
    if (message.ready) return this.#ready.resolve();
    if (message.failure) return this.#die(`could not start: ${message.failure}`);
    const call = this.#calls.get(message.id);
    if (!call) return;
    if ("error" in message) return call.reject(Object.assign(new Error(), message.error));
    if ("value" in message) return call.resolve(message.value);
    try {
      call.onEvent?.(message.event);
    } catch (error) {
      call.cancel(error);
    }
  }

  #die(cause) {
    this.terminate(workerError(cause));
  }
}

// Runs in the worker, as text, so it may use nothing else of this file.
async function startInWorker(script) {
  try {
    await import(script);
    postMessage(self.onmessage ? { ready: true } : { failure: `${script} serves nothing` });
  } catch (error) {
    postMessage({ failure: String(error) });
  }
}

function workerError(cause) {
  return new DOMException(`The model's worker ${cause.replace(/\.$/, "")}.`, "UnknownError");
}
