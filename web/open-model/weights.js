// Where a model's bytes come from: a file, the browser's cache or the network.

import { deleteCached, readCached, writeCached } from "./cache.js";
import { downloadFailed, unusable } from "./errors.js";

const MANIFEST = new URL("../model.json", import.meta.url).href;
const MAGIC = "GGUF";
const SILENCE_MS = 60_000;
const LOOK_UP_MS = 3_000;

export class FileWeights {
  constructor(file) {
    this.blob = file;
    this.name = file.name ?? "The file";
  }

  async describe() {
    return { name: stem(this.name), size: this.blob.size };
  }

  async availability() {
    return "available";
  }

  async fetch() {
    await checkMagic(this.blob, this.name);
  }

  async keep() {}

  async discard() {}
}

export class RemoteWeights {
  blob;
  name;
  #find;
  #found;
  #download;

  static at(url) {
    const name = stem(new URL(url).pathname.split("/").pop()) || url;
    return new RemoteWeights(async () => ({ name, url, slot: url }));
  }

  static ofSite() {
    return new RemoteWeights(readManifest);
  }

  /** `find` gives `{name, url, size, slot}`, or null if there is no model. */
  constructor(find) {
    this.#find = find;
  }

  async describe() {
    const model = await this.#model();
    if (!model) return { name: null, size: null };
    const blob = this.blob ?? (await readCached(model));
    model.size ??= blob?.size ?? (await remoteSize(model.url));
    return { name: model.name, size: blob?.size ?? model.size };
  }

  async availability() {
    if (this.blob) return "available";
    if (this.#download) return "downloading";
    const model = await this.#model();
    if (!model) return "unavailable";
    return (await readCached(model)) ? "available" : "downloadable";
  }

  /** Sets `blob`. Concurrent callers share one download, which stops when the last one leaves. */
  async fetch(onProgress, signal) {
    const model = await this.#model();
    if (!model) throw unusable("This site", "has no open model. Serve or build it with --model");
    this.name = model.name;
    this.blob ??= await readCached(model);
    if (this.blob) return;
    signal?.throwIfAborted();
    const download = (this.#download ??= new Download(model, () => (this.#download = undefined)));
    this.blob = await download.join(onProgress, signal);
  }

  /** Called once the bytes have run as a model, so that nothing else enters the cache. */
  async keep() {
    const model = await this.#model();
    if (!(await readCached(model))) await writeCached(model, this.blob);
  }

  async discard() {
    this.blob = undefined;
    await deleteCached(await this.#model());
  }

  async #model() {
    return (this.#found ??= await this.#find());
  }
}

class Download {
  #stop = new AbortController();
  #listeners = new Set();
  #onEnd;
  #result;

  constructor(model, onEnd) {
    this.#onEnd = onEnd;
    this.#result = this.#run(model).finally(() => this.#end());
  }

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

  async #run({ name, url, size }) {
    // No deadline before the first byte: the site may be converting the model.
    const response = await get(url, { cache: "no-store", signal: this.#stop.signal });
    if (!response.ok) throw await refused(url, response);
    const encoded = response.headers.has("Content-Encoding");
    const total = (!encoded && Number(response.headers.get("Content-Length"))) || size;
    const parts = [];
    let received = 0;
    let percent = 0;
    for await (const chunk of chunks(response, url)) {
      // A blob, unlike an array, lets the browser move the bytes to disk.
      parts.push(new Blob([chunk]));
      const hadMagic = received >= MAGIC.length;
      received += chunk.length;
      if (!hadMagic && received >= MAGIC.length) await checkMagic(new Blob(parts), name);
      // The last per cent is for starting the model.
      const reached = total ? Math.min(99, Math.floor((100 * received) / total)) : 0;
      if (reached > percent) for (const listener of this.#listeners) listener(reached / 100);
      percent = reached;
    }
    return checkMagic(new Blob(parts), name);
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

async function readManifest() {
  const response = await get(MANIFEST, { cache: "no-cache" });
  if (response.status === 404) return null;
  if (!response.ok) throw await refused(MANIFEST, response);
  // Some hosts answer for a missing file with their front page.
  const manifest = await response.json().catch(() => null);
  if (manifest?.reason) throw unusable("This site's model", `is not ready. ${manifest.reason}`);
  if (!manifest?.url) return null;
  const url = new URL(manifest.url, MANIFEST).href;
  // With one slot for the site, its next model takes this one's place in the cache.
  return { name: manifest.name, size: manifest.size, url, slot: MANIFEST };
}

function get(url, options) {
  return fetch(url, options).catch(() => {
    const cause = "the server cannot be reached, or CORS or Content-Security-Policy forbids it";
    throw downloadFailed(url, cause);
  });
}

async function refused(url, response) {
  const explains = response.headers.get("Content-Type")?.startsWith("text/plain");
  const detail = explains ? (await response.text().catch(() => "")).trim().slice(0, 500) : "";
  return downloadFailed(url, `HTTP ${response.status}. ${detail}`.trim());
}

async function remoteSize(url) {
  const options = { method: "HEAD", signal: AbortSignal.timeout(LOOK_UP_MS) };
  const response = await fetch(url, options).catch(() => null);
  return (response?.ok && Number(response.headers.get("Content-Length"))) || null;
}

async function checkMagic(blob, name) {
  if ((await blob.slice(0, MAGIC.length).text()) === MAGIC) return blob;
  throw unusable(name, "is not a GGUF model. Name a .gguf file itself, not a page about it");
}

function stem(fileName) {
  return fileName.replace(/\.gguf$/i, "");
}
