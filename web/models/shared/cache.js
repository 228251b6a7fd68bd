// Models in the browser's Cache API. Each `slot` holds one, the last that was put there.
//
// A download writes its parts under an id of its own, so two tabs never mix theirs. It counts as
// cached only once a record names that id. A Web Lock marks the parts of a download that is still
// under way, which tells them from those of a tab that was closed.
//
// Parts that were checked by their hashes are the same whoever wrote them. So they share one id,
// and outlast their download for the next to go on from.

const CACHE = "pagelm-models";
const RECORD = "record";
const CHECKED = "checked";
const WHOLE_SLOT = { ignoreSearch: true };

/** The model's bytes, if every part of them is there. */
export function readCached(model) {
  return withCache(async (cache) => {
    const record = await readRecord(cache, model);
    if (!record) return undefined;
    const parts = [];
    while (parts.length < record.count) {
      const part = await cache.match(key(model, parts.length, record.id));
      if (!part) return undefined;
      parts.push(await part.blob());
    }
    return new Blob(parts);
  });
}

export function deleteCached(model) {
  return withCache((cache) => cache.delete(key(model), WHOLE_SLOT));
}

/** One download's parts. End it with `commit` or `abandon`. */
export class Draft {
  #model;
  #id;
  #count = 0;
  #unlock = Promise.withResolvers();
  #lock;
  #failed = false;

  constructor(model) {
    this.#model = model;
  }

  /** The next part as an earlier download left it, if `isSound(blob)`. It then counts as added. */
  async reuse(isSound) {
    if (this.#failed) return undefined;
    return withCache(async (cache) => {
      const part = await (await cache.match(key(this.#model, this.#count, CHECKED)))?.blob();
      if (!part || !(await isSound(part))) return undefined;
      if (!this.#id) await this.#begin(cache);
      this.#count += 1;
      return part;
    });
  }

  /** Gives the part as a blob that storage holds, or undefined if storage is full or forbidden. */
  async add(stream) {
    if (this.#failed) return undefined;
    const part = await withCache(async (cache) => {
      if (!this.#id) await this.#begin(cache);
      const name = key(this.#model, this.#count++, this.#id);
      await cache.put(name, new Response(stream));
      return (await cache.match(name)).blob();
    });
    this.#failed = !part;
    return part;
  }

  async commit() {
    if (!this.#failed) {
      const record = Response.json({ id: this.#id, count: this.#count });
      await withCache((cache) => cache.put(key(this.#model, RECORD), record));
    }
    await this.abandon();
  }

  /** Removes the parts, unless committed or checked. Blobs of removed parts can still be read. */
  async abandon() {
    if (!this.#id) return;
    this.#unlock.resolve();
    await withCache(async (cache) => {
      await this.#lock;
      // Storage that is too full for the whole model is needed for the visitor's own data.
      await sweep(cache, this.#model, { keepChecked: !this.#failed });
    });
  }

  async #begin(cache) {
    this.#id = this.#model.parts ? CHECKED : `${CACHE} ${crypto.randomUUID()}`;
    if (this.#id !== CHECKED) {
      await new Promise((held, refused) => {
        this.#lock = navigator.locks.request(this.#id, () => (held(), this.#unlock.promise));
        this.#lock.catch(refused);
      });
    }
    await sweep(cache, this.#model, { keepChecked: true }); // First, to make room.
  }
}

/** Leaves in the slot only this model's committed copy, and downloads that may yet end. */
async function sweep(cache, model, { keepChecked }) {
  // In this order, since a draft is locked before its first part and until after its record.
  const entries = await cache.keys(key(model), WHOLE_SLOT);
  const { held } = await navigator.locks.query();
  const record = await readRecord(cache, model);
  const wanted = new Set([...held.map(({ name }) => name), record?.id]);
  for (const entry of entries) {
    const { url, index, id } = Object.fromEntries(new URL(entry.url).searchParams);
    const isCurrent = url === model.url;
    let isWanted = id && wanted.has(id);
    if (index === RECORD) isWanted = isCurrent;
    if (id === CHECKED) isWanted = isCurrent && (isWanted || keepChecked);
    if (!isWanted) await cache.delete(entry);
  }
}

async function readRecord(cache, model) {
  return (await cache.match(key(model, RECORD)))?.json();
}

function key({ slot, url }, index, id) {
  const query = new URLSearchParams({ url, index, ...(id && { id }) });
  // With its origin, since a path cannot be resolved in a worker that came from a blob.
  return `${origin}/${CACHE}/${encodeURIComponent(slot)}?${query}`;
}

async function withCache(use) {
  try {
    return await use(await caches.open(CACHE));
  } catch (error) {
    console.warn(`pagelm: the browser's model cache cannot be used: ${error.message}`);
  }
}
