// The two ways in which a model's bytes arrive. Each gives parts as arrays of chunks, since
// joining them would block the page, and calls `onProgress(bytes, total)` along the way.

import { downloadFailed } from "./errors.js";
import { checkMagic, MAGIC_BYTES } from "./magic.js";
import { get, refused } from "./requests.js";

const PART_BYTES = 24_000_000;
const SILENCE_MS = 60_000;

/** One file, of which nothing is known beforehand. */
export async function* partsOfFile({ name, url, size }, onProgress, signal) {
  const response = await open(url, signal);
  const encoded = response.headers.has("Content-Encoding");
  const total = (!encoded && Number(response.headers.get("Content-Length"))) || size;
  const part = [];
  let [received, handedOn] = [0, 0];
  for await (const chunk of chunks(response, url)) {
    part.push(chunk);
    const hadMagic = received >= MAGIC_BYTES;
    received += chunk.length;
    if (!hadMagic && received >= MAGIC_BYTES) {
      await checkMagic(new Blob(part.map((each) => each.subarray(0, MAGIC_BYTES))), name);
    }
    onProgress(received, total);
    if (received - handedOn >= PART_BYTES) {
      handedOn = received;
      yield part.splice(0);
    }
  }
  if (part.length) yield part;
}

/** A site's model, by its list of parts. Gives the blob instead where `draft` has a sound one. */
export async function* listedParts(listUrl, draft, onProgress, signal) {
  const parts = await readList(listUrl, signal);
  const total = parts.reduce((sum, { size }) => sum + size, 0);
  let done = 0;
  for (const part of parts) {
    const download = () => downloadPart(part, (bytes) => onProgress(done + bytes, total), signal);
    const kept = await draft.reuse(async (blob) => matches(await blob.arrayBuffer(), part));
    signal.throwIfAborted();
    // A second try, because a long download over a poor link seldom goes without one fault.
    yield kept ?? (await download().catch(download));
    done += part.size;
    onProgress(done, total);
  }
}

async function readList(url, signal) {
  const response = await open(url, signal);
  return response
    .json()
    .then((parts) => parts.map((part) => ({ ...part, url: new URL(part.url, url).href })))
    .catch(() => {
      throw downloadFailed(url, "it did not arrive as a list of the model's parts");
    });
}

async function downloadPart(part, onProgress, signal) {
  const damaged = downloadFailed(part.url, "it is damaged, and does not match its hash");
  const bytes = new Uint8Array(part.size);
  const received = [];
  let filled = 0;
  for await (const chunk of chunks(await open(part.url, signal), part.url)) {
    if (filled + chunk.length > part.size) throw damaged;
    bytes.set(chunk, filled);
    received.push(chunk);
    onProgress((filled += chunk.length));
  }
  if (!(await matches(bytes, part))) throw damaged;
  return received;
}

async function matches(bytes, { sha256 }) {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("") === sha256;
}

/** There is no deadline before the first byte: the site may be converting the model. */
async function open(url, signal) {
  const response = await get(url, { cache: "no-store", signal });
  if (!response.ok) throw await refused(url, response);
  return response;
}

async function* chunks(response, url) {
  const reader = response.body?.getReader();
  try {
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
  } finally {
    reader?.cancel().catch(() => {});
  }
}
