// Streams a model from the network to storage, one part in memory at a time.
// Where storage is full or forbidden the model still runs, and is downloaded on each visit.

import { Draft } from "./cache.js";
import { downloadFailed } from "./errors.js";
import { checkMagic, MAGIC_BYTES } from "./magic.js";
import { get, refused } from "./requests.js";

const PART_BYTES = 32_000_000;
const SILENCE_MS = 60_000;
// Chromium allows little memory for blobs until some 20 seconds after its start.
const BLOB_ATTEMPTS = 40;
const BLOB_RETRY_MS = 1_000;

/** Shared by all who `join` it, and stopped when the last of them leaves. */
export class Download {
  #stop = new AbortController();
  #listeners = new Set();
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
    const draft = new Draft(model);
    const blobs = [];
    try {
      for await (const part of this.#parts(model)) {
        blobs.push((await draft.add(streamOf(part))) ?? (await inMemory(part, model.url, signal)));
      }
      const blob = await checkMagic(new Blob(blobs), model.name);
      signal.throwIfAborted();
      return { blob, draft };
    } catch (error) {
      await draft.abandon();
      throw error;
    }
  }

  /** Each part is an array of the network's chunks: joining them would block the page. */
  async *#parts({ name, url, size }) {
    // No deadline before the first byte: the site may be converting the model.
    const response = await get(url, { cache: "no-store", signal: this.#stop.signal });
    if (!response.ok) throw await refused(url, response);
    const encoded = response.headers.has("Content-Encoding");
    const total = (!encoded && Number(response.headers.get("Content-Length"))) || size;
    const part = [];
    let [received, handedOn, percent] = [0, 0, 0];
    for await (const chunk of chunks(response, url)) {
      part.push(chunk);
      const hadMagic = received >= MAGIC_BYTES;
      received += chunk.length;
      if (!hadMagic && received >= MAGIC_BYTES) {
        await checkMagic(new Blob(part.map((each) => each.subarray(0, MAGIC_BYTES))), name);
      }
      // The last per cent is for starting the model.
      const reached = total ? Math.min(99, Math.floor((100 * received) / total)) : 0;
      if (reached > percent) for (const listener of this.#listeners) listener(reached / 100);
      percent = reached;
      if (received - handedOn >= PART_BYTES) {
        handedOn = received;
        yield part.splice(0);
      }
    }
    if (part.length) yield part;
  }
}

async function* chunks(response, url) {
  const reader = response.body?.getReader();
  while (reader) {
    let timer;
    const silence = new Promise((_, reject) => (timer = setTimeout(reject, SILENCE_MS)));
    const { done, value } = await Promise.race([reader.read(), silence])
      .catch((error) => {
        throw downloadFailed(url, error ? "the connection broke" : "the server stopped sending");
      })
      .finally(() => clearTimeout(timer));
    if (done) return;
    yield value;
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
