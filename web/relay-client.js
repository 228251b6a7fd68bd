// A worker's half of the relay, which relay.js explains. It gives objects that are shaped like the
// page's `LanguageModel`, `Summarizer` and the others. It imports nothing.

const LOOK_AGAIN_MS = 25;
// How far the greeting may trail an answer that the page sent by another channel.
const GRACE_MS = 250;
// A stream is asked for at most this often, so that a burst crosses in few messages.
const BURST_MS = 5;

let connection, searching;
const othersRelays = new Set();

/** Why this worker cannot use the page's `api`, in the words of bridge.js, or else "". */
export async function obstacleTo(api) {
  if (!isSecureContext) return "insecure";
  if (!connection?.isOpen) {
    await (searching ??= findOwnPage().finally(() => (searching = undefined)));
  }
  if (!connection?.isOpen) return connection ? "relay-gone" : "worker";
  const { usable } = connection;
  if (usable.has(api)) return "";
  const obstacle = await connection.ask({ kind: "obstacle", api }).catch(() => "relay-gone");
  if (!obstacle) usable.add(api);
  return obstacle;
}

export const builtIn = (api) => ({
  async availability(options = {}) {
    // bridge.js hides a getter in the options, to see whether the browser reads that option.
    const watched = Object.getOwnPropertyNames(options).filter(
      (name) => !Object.hasOwn({ ...options }, name),
    );
    const { availability, read } = await connection.ask({ kind: "availability", api, options, watched });
    for (const name of read) void options[name];
    return availability;
  },

  async create({ monitor, signal, ...options } = {}) {
    const [events, through] = [new EventTarget(), connection];
    monitor?.(events);
    const onProgress = (progress) =>
      events.dispatchEvent(Object.assign(new Event("downloadprogress"), progress));
    return new Session(through, await through.ask({ kind: "create", api, options }, signal, onProgress));
  },
});

/** As in bridge.js, for audio, which only a page can decode. Nothing if the page cannot be asked. */
export async function decode(source, type) {
  if (await obstacleTo("LanguageModel")) return undefined;
  return connection.ask({ kind: "decode", source, type }).catch(() => {});
}

/** Waits for the relay that was started with this address, and says whether it came in time. */
export async function connectTo(address, milliseconds) {
  const deadline = performance.now() + milliseconds;
  while (!(await heldLocks()).includes(address)) {
    if (performance.now() > deadline) return false;
    await new Promise((resolve) => setTimeout(resolve, LOOK_AGAIN_MS));
  }
  const found = await Connection.open((name) => {
    const channel = new BroadcastChannel(name);
    return [channel, knock(address, name)];
  });
  if (found) connection = Object.assign(found, { isAddressed: true });
  return !!found;
}

/** An insecure origin has no locks, and no built-in model either. */
export const canConnect = () => !!navigator.locks;

export const isAddressed = () => !!connection?.isOpen && connection.isAddressed;

async function heldLocks() {
  const { held = [] } = (await navigator.locks?.query().catch(() => {})) ?? {};
  return held.map(({ name }) => name);
}

/** Only our own page gets what we post, and it answers if it has a relay: see relay-workers.js. */
async function findOwnPage() {
  const relays = (await heldLocks()).filter(
    (name) => name.startsWith("pagelm-relay ") && !othersRelays.has(name),
  );
  // Another tab that is too busy to answer does not hold up our own page's answer.
  const someoneExpects = Promise.any(relays.map(async (relay) => (await expects(relay)) || Promise.reject()));
  if (!(await someoneExpects.catch(() => false)) || !globalThis.postMessage) return;
  const found = await Connection.open((name) => {
    const { port1, port2 } = new MessageChannel();
    postMessage({ pagelmWorker: name }, [port2]);
    const allAnswered = Promise.all(relays.map(expects));
    return [port1, allAnswered.then(() => new Promise((resolve) => setTimeout(resolve, GRACE_MS)))];
  });
  if (found) connection = found;
  else for (const relay of relays) othersRelays.add(relay);
}

/** Whether the relay's page has a worker that it does not serve yet. */
async function expects(relay) {
  const name = `pagelm-question ${crypto.randomUUID()}`;
  const [channel, answered] = [new BroadcastChannel(name), new AbortController()];
  const answer = new Promise((resolve) => (channel.onmessage = ({ data }) => resolve(data)));
  try {
    return await Promise.race([answer, knock(relay, name, answered.signal)]);
  } finally {
    answered.abort();
    channel.close();
  }
}

/** Gives the relay the name of a channel to answer on. Resolves when the relay has gone. */
function knock(relay, name, signal) {
  const door = new BroadcastChannel(relay);
  door.postMessage(name);
  door.close();
  return endOf(relay, signal);
}

const endOf = (relay, signal) => navigator.locks.request(relay, { signal }, () => {}).catch(() => {});

class Connection {
  isOpen = true;
  isAddressed = false;
  usable = new Set();
  sessions = new Map();
  #channel;
  #closed = Promise.withResolvers();
  #waiting = new Map();
  #lastId = 0;

  /** `call(name)` gives the channel that a relay will greet us on, and when to give up on that. */
  static async open(call) {
    const [opened, name] = [new Connection(), `pagelm-worker ${crypto.randomUUID()}`];
    await new Promise((held) => navigator.locks.request(name, () => (held(), opened.#closed.promise)));
    const [channel, givenUp] = call(name);
    opened.#channel = channel;
    const greeting = new Promise((resolve) => (channel.onmessage = ({ data }) => resolve(data)));
    const relay = await Promise.race([greeting, givenUp]);
    if (!relay) return opened.close();
    channel.onmessage = ({ data }) => opened.#receive(data);
    endOf(relay).then(() => opened.close());
    return opened;
  }

  close() {
    this.isOpen = false;
    this.#channel.close();
    this.#closed.resolve();
    for (const { reject } of this.#waiting.values()) reject(gone());
  }

  nextId() {
    return ++this.#lastId;
  }

  tell(message) {
    if (this.isOpen) this.#channel.postMessage(message);
  }

  async ask({ id = this.nextId(), ...request }, signal, onProgress) {
    if (!this.isOpen) throw gone();
    const waiting = { ...Promise.withResolvers(), onProgress, session: request.session };
    const abort = () => {
      this.tell({ id, kind: "abort" });
      this.#waiting.delete(id);
      waiting.reject(signal.reason);
    };
    signal?.throwIfAborted();
    this.tell({ id, ...request });
    signal?.addEventListener("abort", abort);
    this.#waiting.set(id, waiting);
    return waiting.promise.finally(() => {
      this.#waiting.delete(id);
      signal?.removeEventListener("abort", abort);
    });
  }

  #receive({ id, value, error, progress, figures, session, event }) {
    if (event) return this.sessions.get(session)?.dispatchEvent(new Event(event));
    const waiting = this.#waiting.get(id);
    // An abort may cross with the session that it was meant to prevent.
    if (!waiting) return value?.session && this.tell({ kind: "destroy", session: value.session });
    if (progress) return waiting.onProgress?.(progress);
    Object.assign(this.sessions.get(waiting.session) ?? {}, figures);
    if (error) waiting.reject(Object.assign(new Error(), error));
    else waiting.resolve(value);
  }
}

const gone = () => new DOMException("The page's relay has gone.", "InvalidStateError");

/** It has the methods that the page's session has, and no others. */
class Session extends EventTarget {
  #connection;
  #id;

  constructor(through, { session, methods, figures }) {
    super();
    [this.#connection, this.#id] = [through, session];
    through.sessions.set(session, Object.assign(this, figures));
    for (const method of methods.filter((name) => !(name in this))) {
      this[method] = (input, { signal, ...options } = {}) => {
        const request = { session, method, input, options };
        if (method.endsWith("Streaming")) return this.#stream(request, signal);
        return through.ask({ kind: "call", ...request }, signal);
      };
    }
    if (this.clone) {
      this.clone = async ({ signal } = {}) =>
        new Session(through, await through.ask({ kind: "clone", session }, signal));
    }
  }

  destroy() {
    this.#connection.sessions.delete(this.#id);
    this.#connection.tell({ kind: "destroy", session: this.#id });
  }

  #stream(request, signal) {
    const through = this.#connection;
    const [id, cancelled] = [through.nextId(), new AbortController()];
    const stop = AbortSignal.any([cancelled.signal, signal].filter(Boolean));
    // Between two reads nobody else would tell the page.
    const abort = () => through.tell({ id, kind: "abort" });
    stop.addEventListener("abort", abort);
    let askedAt = -Infinity;
    const pull = async (stream) => {
      const early = askedAt + BURST_MS - performance.now();
      if (early > 0) await new Promise((resolve) => setTimeout(resolve, early));
      askedAt = performance.now();
      const asked = through.ask({ id, kind: "read", ...request }, stop);
      request = { session: this.#id };
      const { chunks, done } = await asked.catch((error) => {
        stop.removeEventListener("abort", abort);
        throw error;
      });
      for (const chunk of chunks) stream.enqueue(chunk);
      if (!done) return;
      stop.removeEventListener("abort", abort);
      stream.close();
    };
    // Nothing is asked for while chunks wait, since a failure would discard them.
    return new ReadableStream({ pull, cancel: () => cancelled.abort() }, { highWaterMark: 0 });
  }
}
