// The gzipped files that `pagelm._site.image` makes.
import { siteUrl } from "./site.js";

const BLOCK = 512;

/** The response for an entry of the manifest, once all of it has arrived and matched its hash. */
export function download({ url, integrity }) {
  return fetch(siteUrl(url), { integrity }).catch(() => {
    throw new Error(`${siteUrl(url)} is missing, damaged or out of reach.`);
  });
}

/** How long an entry's download took, in milliseconds, however busy the page was meanwhile. */
export function transferTime({ url }) {
  const timing = performance.getEntriesByName(siteUrl(url)).at(-1);
  // Another origin does not reveal when its response started.
  return timing ? timing.responseEnd - (timing.responseStart || timing.startTime) : 0;
}

/** Fill `bytes`, which has the entry's `size`. Rejects if gzip's own checksum does not match. */
export async function unzip(response, bytes) {
  let filled = 0;
  const write = (chunk) => {
    bytes.set(chunk, filled);
    filled += chunk.length;
  };
  const unzipped = response.body.pipeThrough(new DecompressionStream("gzip"));
  await unzipped.pipeTo(new WritableStream({ write }));
  return bytes;
}

/** Gives a function that returns an entry's zipped bytes at once, as Python's `import` needs. */
export async function blockingDownloader(entry) {
  // A blocking request goes past the service worker, so its copy is read beforehand.
  const readKept = async () => (await caches.match(siteUrl(entry.url)))?.arrayBuffer();
  const kept = await readKept().catch(() => null); // Some frames may not use caches.
  return () => (kept ? new Uint8Array(kept) : downloadNow(entry));
}

function downloadNow({ url }) {
  const request = new XMLHttpRequest();
  request.open("GET", siteUrl(url), false);
  // A blocking request can only give text. In this charset a character's low byte is the byte.
  request.overrideMimeType("text/plain; charset=x-user-defined");
  request.send();
  if (request.status !== 200) throw new Error(`${siteUrl(url)} answered ${request.status}.`);
  return Uint8Array.from(request.responseText, (character) => character.charCodeAt(0));
}

/** Write out a tar of plain files. Python's tarfile would take longer than the rest of a start. */
export function untar(bytes, FS, folder) {
  const decoder = new TextDecoder();
  const made = new Set();
  for (let at = 0; bytes[at]; ) {
    const field = (start, length) =>
      decoder.decode(bytes.subarray(at + start, at + start + length)).split("\0", 1)[0];
    const path = [folder, field(345, 155), field(0, 100)].filter(Boolean).join("/");
    const size = parseInt(field(124, 12), 8);
    const parent = path.slice(0, path.lastIndexOf("/"));
    if (!made.has(parent)) FS.mkdirTree(parent);
    made.add(parent);
    FS.writeFile(path, bytes.subarray(at + BLOCK, at + BLOCK + size), { canOwn: true });
    at += BLOCK + Math.ceil(size / BLOCK) * BLOCK;
  }
}
