// Streams a model from the network to storage, one part in memory at a time.
// Where storage is full or forbidden the model still runs, and is downloaded on each visit.

import { Draft } from "./cache.js";
import { downloadFailed } from "./errors.js";
import { checkMagic } from "./magic.js";
import { listedParts, partsOfFile } from "./transfer.js";

// Chromium allows little memory for blobs until some 20 seconds after its start.
const BLOB_ATTEMPTS = 40;
const BLOB_RETRY_MS = 1_000;

/** Shared by all who `join` it, and stopped when the last of them leaves. */
export class Download {
  #stop = new AbortController();
  #listeners = new Set();
  #percent = 0;
  #onEnd;
  #result;

  constructor(model, onEnd) {
    this.#onEnd = onEnd;
    this.#result = this.#run(model).finally(() => this.#end());
  }

  /** Gives `{blob, draft}`. The model is not cached until the draft is committed. */
  join(onProgress, signal) {
    return new Promise((resolve, reject) => {
      const leave = () => {
        reject(signal.reason);
        this.#listeners.delete(onProgress);
        if (this.#listeners.size === 0) this.#end();
      };
      this.#listeners.add(onProgress);
      signal?.addEventListener("abort", leave);
      this.#result.then(resolve, reject).finally(() => signal?.removeEventListener("abort", leave));
    });
  }

  #end() {
    if (this.#stop.signal.aborted) return;
    this.#stop.abort();
    this.#onEnd();
  }

  async #run(model) {
    const { signal } = this.#stop;
    // Not awaited, since Firefox asks the visitor. Only a page may ask, and not a worker.
    navigator.storage?.persist?.().catch(() => {});
    const draft = new Draft(model);
    const report = (bytes, total) => this.#report(bytes, total);
    const parts = model.parts
      ? listedParts(model.parts, draft, report, signal)
      : partsOfFile(model, report, signal);
    const store = async (part) =>
      (await draft.add(streamOf(part))) ?? inMemory(part, model.url, signal);
    const blobs = [];
    try {
      for await (const part of parts) blobs.push(part instanceof Blob ? part : await store(part));
      const blob = await checkMagic(new Blob(blobs), model.name);
      signal.throwIfAborted();
      return { blob, draft };
    } catch (error) {
      await draft.abandon();
      throw error;
    }
  }

  #report(bytes, total) {
    // The last per cent is for starting the model.
    const percent = total ? Math.min(99, Math.floor((100 * bytes) / total)) : 0;
    if (percent <= this.#percent) return;
    this.#percent = percent;
    for (const listener of this.#listeners) listener(percent / 100);
  }
}

async function inMemory(part, url, signal) {
  for (let attempt = 0; attempt < BLOB_ATTEMPTS; attempt++) {
    // Unlike `new Blob()`, this says at once when there is no room.
    const blob = await new Response(streamOf(part)).blob().catch(() => null);
    if (blob) return blob;
    await new Promise((resolve) => setTimeout(resolve, BLOB_RETRY_MS));
    signal.throwIfAborted();
  }
  throw downloadFailed(url, "the browser has no room for it, in storage or in memory");
}

function streamOf(part) {
  return new ReadableStream({
    start(controller) {
      for (const chunk of part) controller.enqueue(chunk);
      controller.close();
    },
  });
}
