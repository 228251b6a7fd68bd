// Where a model's bytes come from: a file, the browser's cache or the network.

import { isBundle, MAGIC as BUNDLE_MAGIC } from "./bundle.js";
import { deleteCached, readCached, writeCached } from "./cache.js";
import { downloadFailed, unusable } from "./errors.js";
import { get, refused } from "./requests.js";
import { modelAt, siteEmbeddingModel, siteModel } from "./site-models.js";

const GGUF_MAGIC = "GGUF";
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
  #lack;
  #found;
  #download;

  static at(url) {
    const name = stem(new URL(url).pathname.split("/").pop()) || url;
    return new RemoteWeights(async () => (await modelAt(url)) ?? { name, url, slot: url });
  }

  static ofSite() {
    return new RemoteWeights(siteModel, "has no open model. Serve or build it with --model");
  }

  static ofSiteEmbedding() {
    const lack = "has no embedding model. Build it with --embedding-model";
    return new RemoteWeights(siteEmbeddingModel, lack);
  }

  /** `find` gives `{name, url, size, slot}`, or null if there is no model: then `lack` says why. */
  constructor(find, lack) {
    this.#find = find;
    this.#lack = lack;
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
    if (!model) throw unusable("This site", this.#lack);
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
      const hadMagic = received >= BUNDLE_MAGIC.length;
      received += chunk.length;
      if (!hadMagic && received >= BUNDLE_MAGIC.length) await checkMagic(new Blob(parts), name);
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

async function remoteSize(url) {
  const options = { method: "HEAD", signal: AbortSignal.timeout(LOOK_UP_MS) };
  const response = await fetch(url, options).catch(() => null);
  return (response?.ok && Number(response.headers.get("Content-Length"))) || null;
}

async function checkMagic(blob, name) {
  const isGguf = (await blob.slice(0, GGUF_MAGIC.length).text()) === GGUF_MAGIC;
  if (isGguf || (await isBundle(blob))) return blob;
  const advice = "Name the file itself, not a page about it";
  throw unusable(name, `is not a GGUF model or a .pagelm file. ${advice}`);
}

function stem(fileName) {
  return fileName.replace(/\.(gguf|pagelm)$/i, "");
}
