// Models in the browser's Cache API. Each `slot` holds one, the last that was put there.
// Where storage is full or forbidden a model still runs, and is downloaded on each visit.

const CACHE = "pagelm-models";
// Chrome's private windows refuse an entry of more than 256 MB.
const PART_BYTES = 100_000_000;
const ALL_PARTS = { ignoreSearch: true };

/** The model's bytes, if every part of them is there. */
export function readCached({ slot, url }) {
  return withCache(async (cache) => {
    const parts = [];
    for (;;) {
      const part = await cache.match(key(slot, url, parts.length));
      if (!part) return undefined;
      parts.push(await part.blob());
      if (parts.at(-1).size < PART_BYTES) return new Blob(parts);
    }
  });
}

export async function writeCached({ slot, url }, blob) {
  await deleteCached({ slot });
  const written = await withCache(async (cache) => {
    // The last part is short, or empty: that is how a reader knows it.
    for (let index = 0; index * PART_BYTES <= blob.size; index++) {
      const part = blob.slice(index * PART_BYTES, (index + 1) * PART_BYTES);
      await cache.put(key(slot, url, index), new Response(part));
    }
    return true;
  });
  if (!written) await deleteCached({ slot });
}

export function deleteCached({ slot }) {
  return withCache((cache) => cache.delete(key(slot), ALL_PARTS));
}

function key(slot, url, index) {
  return `/${CACHE}/${encodeURIComponent(slot)}?${new URLSearchParams({ url, index })}`;
}

async function withCache(use) {
  try {
    return await use(await caches.open(CACHE));
  } catch (error) {
    console.warn(`pagelm: the browser's model cache cannot be used: ${error.message}`);
  }
}
