// Where a model's bytes come from: a file, the browser's cache or the network.

import { isBundle } from "./bundle.js";
import { deleteCached, readCached } from "./cache.js";
import { Download } from "./download.js";
import { unusable } from "./errors.js";
import { checkMagic } from "./magic.js";
import { modelAt, siteEmbeddingModel, siteModel } from "./site-models.js";

const LOOK_UP_MS = 3_000;
// There a page can neither check a hash nor keep a model.
const INSECURE =
  "cannot be downloaded on an insecure origin. Serve the page over HTTPS or from localhost";

export class FileWeights {
  constructor(file) {
    this.blob = file;
    this.name = file.name ?? "The file";
  }

  async describe() {
    return { name: stem(this.name), size: this.blob.size, converted: await isBundle(this.blob) };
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
  #draft;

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

  /** `find` gives `{name, url, size, parts, slot}`, or null: then `lack` says why. */
  constructor(find, lack) {
    this.#find = find;
    this.#lack = lack;
  }

  async describe() {
    const model = await this.#model();
    if (!model) return { name: null, size: null };
    const blob = this.blob ?? (await readCached(model));
    // Asked about its own model's file, `pagelm serve` would begin to fetch it.
    model.size ??= blob?.size ?? (model.parts ? null : await remoteSize(model.url));
    const converted = blob ? await isBundle(blob) : /\.pagelm($|[?#])/i.test(model.url);
    return { name: model.name, size: blob?.size ?? model.size, converted };
  }

  async availability() {
    if (this.blob) return "available";
    if (this.#download) return "downloading";
    const model = isSecureContext && (await this.#model());
    if (!model) return "unavailable";
    return (await readCached(model)) ? "available" : "downloadable";
  }

  /** Sets `blob`. Concurrent callers share one download, which stops when the last one leaves. */
  async fetch(onProgress, signal) {
    const model = await this.#model();
    if (!model) throw unusable("This site", this.#lack);
    if (!isSecureContext) throw unusable("The model", INSECURE);
    this.name = model.name;
    const cached = this.blob ?? (await readCached(model));
    this.blob ??= cached; // A download may have ended meanwhile.
    if (this.blob) return;
    signal?.throwIfAborted();
    const download = (this.#download ??= new Download(model, () => (this.#download = undefined)));
    ({ blob: this.blob, draft: this.#draft } = await download.join(onProgress, signal));
  }

  /** Called once the bytes have run as a model, so that nothing else counts as cached. */
  async keep() {
    await this.#takeDraft()?.commit();
  }

  async discard() {
    this.blob = undefined;
    await this.#takeDraft()?.abandon();
    await deleteCached(await this.#model());
  }

  #takeDraft() {
    const draft = this.#draft;
    this.#draft = undefined;
    return draft;
  }

  async #model() {
    return (this.#found ??= await this.#find());
  }
}

async function remoteSize(url) {
  const options = { method: "HEAD", signal: AbortSignal.timeout(LOOK_UP_MS) };
  const response = await fetch(url, options).catch(() => null);
  return (response?.ok && Number(response.headers.get("Content-Length"))) || null;
}

function stem(fileName) {
  return fileName.replace(/\.(gguf|pagelm)$/i, "");
}
