// The page's half of the relay, through which its workers reach the browser's built-in models.
// relay-client.js is the other half. Neither imports anything, because a notebook has only their
// text. For the same reason `bridge`, which is bridge.js, is handed in.
//
// Each half holds a Web Lock while it lives. So a worker can list the relays, and each half learns
// of the other's end by waiting for its lock. They talk over a channel of their own.

const EVENTS = ["contextoverflow", "quotaoverflow"];
const FIGURES = ["contextUsage", "contextWindow", "inputUsage", "inputQuota"];
// A stream is read this far ahead of the worker, or a model that never waits would hold the page.
const MOST_READS = 8192;

/** For a notebook, whose worker was there first. It serves whoever knows the address. */
export function startRelay(bridge, address) {
  const current = holdAddress(
    () => address,
    (name) => new Visit(bridge, new BroadcastChannel(name), name, current()),
  );
}

/**
 * While the page is shown, holds a lock and hears a BroadcastChannel, both called `newName()`.
 * Gives a function that gives the present `{name, closed}`.
 */
export function holdAddress(newName, onMessage) {
  let current;
  const open = () => {
    const name = newName();
    const [door, closed] = [new BroadcastChannel(name), Promise.withResolvers()];
    door.onmessage = ({ data }) => onMessage(data);
    navigator.locks.request(name, () => closed.promise).catch(() => {}); // A sandbox has no locks.
    // A page that holds a lock is not kept for the Back button.
    addEventListener("pagehide", () => (door.close(), closed.resolve()), { once: true });
    current = { name, closed: closed.promise };
  };
  open();
  addEventListener("pageshow", ({ persisted }) => persisted && open());
  return () => current;
}

/** All that one worker has asked for. */
export class Visit {
  #bridge;
  #channel;
  #sessions = new Map();
  #requests = new Map();
  #lastSession = 0;
  #ended = false;

  constructor(bridge, channel, workerLock, relay) {
    this.#bridge = bridge;
    this.#channel = channel;
    channel.onmessage = ({ data }) => this.#receive(data);
    Promise.race([navigator.locks.request(workerLock, () => {}), relay.closed]).then(() => this.#end());
    channel.postMessage(relay.name);
  }

  #end() {
    this.#ended = true;
    this.#channel.close();
    for (const id of this.#requests.keys()) this.#abort(id);
    for (const id of this.#sessions.keys()) this.#destroy(id);
  }

  #post(message) {
    if (!this.#ended) this.#channel.postMessage(message);
  }

  async #receive({ id, kind, ...given }) {
    if (kind === "abort") return this.#abort(id);
    if (kind === "destroy") return this.#destroy(given.session);
    const request = this.#requests.get(id) ?? { id, stop: new AbortController(), ...given };
    this.#requests.set(id, request);
    const figures = () => figuresOf(this.#sessions.get(request.session));
    try {
      const value = await this.#answers[kind](request);
      this.#post({ id, value, figures: figures() });
      if (request.stream && !value.done) return;
    } catch (error) {
      this.#post({ id, error: this.#bridge.describeError(error), figures: figures() });
    }
    this.#requests.delete(id);
  }

  #answers = {
    obstacle: ({ api }) => this.#bridge.obstacleTo(api),

    decode: ({ source, type }) => this.#bridge.decode(source, type),

    availability: async ({ api, options, watched }) => {
      const read = [];
      for (const name of watched) {
        Object.defineProperty(options, name, { get: () => void read.push(name) });
      }
      return { availability: await globalThis[api].availability(options), read };
    },

    create: async ({ id, api, options, stop: { signal } }) => {
      if (options.initialPrompts) this.#bridge.reviveTools(options.initialPrompts);
      const monitor = (events) =>
        events.addEventListener("downloadprogress", ({ loaded, total }) =>
          this.#post({ id, progress: { loaded, total } }),
        );
      const create = () => globalThis[api].create({ ...options, monitor, signal });
      try {
        return this.#adopt(await create(), signal);
      } catch (error) {
        if (error.name !== "NotAllowedError" || !/gesture|activation/i.test(error.message)) throw error;
      }
      await askForClick(signal);
      return this.#adopt(await create(), signal);
    },

    clone: async ({ session, stop: { signal } }) =>
      this.#adopt(await this.#session(session).clone({ signal }), signal),

    call: ({ session, method, input, options, stop: { signal } }) => {
      if (Array.isArray(input)) this.#bridge.reviveTools(input);
      return this.#session(session)[method](input, { ...options, signal });
    },

    read: async (request) => {
      request.stream ??= new ReadAhead(await this.#answers.call(request), request.stop.signal);
      return request.stream.take();
    },
  };

  #adopt(session, signal) {
    if (signal.aborted) session.destroy();
    signal.throwIfAborted();
    const id = ++this.#lastSession;
    this.#sessions.set(id, session);
    for (const event of EVENTS) {
      session.addEventListener?.(event, () => this.#post({ session: id, event }));
    }
    return { session: id, methods: methodsOf(session), figures: figuresOf(session) };
  }

  #session(id) {
    if (this.#sessions.has(id)) return this.#sessions.get(id);
    throw new DOMException("The session has been destroyed.", "InvalidStateError");
  }

  #abort(id) {
    this.#requests.get(id)?.stop.abort();
    this.#requests.delete(id);
  }

  #destroy(id) {
    try {
      this.#sessions.get(id)?.destroy();
    } catch {
      // It is gone already.
    }
    this.#sessions.delete(id);
  }
}

/** Gathers a stream's chunks, so that one message carries all that are waiting. */
class ReadAhead {
  #chunks = [];
  #reads = 0;
  #outcome = null;
  #arrived = Promise.withResolvers();
  #taken = Promise.withResolvers();

  constructor(stream, signal) {
    const reader = stream.getReader();
    const cancel = () => reader.cancel().catch(() => {});
    if (signal.aborted) cancel();
    signal.addEventListener("abort", cancel);
    this.#pump(reader)
      .then(() => ({}), (error) => ({ error }))
      .then((outcome) => {
        this.#outcome = outcome;
        this.#arrived.resolve();
      });
  }

  /** What came before a failure is given before it. */
  async take() {
    await this.#arrived.promise;
    await nextTask(); // Chunks that are ready now arrive before it.
    const [chunks, outcome] = [this.#chunks.splice(0), this.#outcome];
    const failed = outcome && "error" in outcome;
    if (failed && !chunks.length) throw outcome.error;
    if (!outcome) this.#arrived = Promise.withResolvers();
    this.#reads = 0;
    this.#taken.resolve();
    this.#taken = Promise.withResolvers();
    return { chunks, done: !!outcome && !failed };
  }

  async #pump(reader) {
    const chunks = this.#chunks;
    for (let next; !(next = await reader.read()).done; ) {
      const chunk = next.value;
      if (typeof chunk !== "string") chunks.push(plain(chunk));
      else if (typeof chunks.at(-1) === "string") chunks[chunks.length - 1] += chunk;
      else chunks.push(chunk);
      if (++this.#reads === 1) this.#arrived.resolve();
      if (this.#reads >= MOST_READS) await this.#taken.promise;
    }
  }
}

// Not a timer, which a hidden tab would hold back for a second or more.
function nextTask() {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

/** The browser's own tool call cannot be posted. */
function plain(chunk) {
  if (chunk?.type !== "tool-call") return chunk;
  const { callId, callID, name, arguments: given } = chunk.value;
  return { type: chunk.type, value: { callId, callID, name, arguments: given } };
}

const figuresOf = (session) =>
  session && Object.fromEntries(FIGURES.map((name) => [name, session[name]]));

function methodsOf(object) {
  if (!object || object === EventTarget.prototype || object === Object.prototype) return [];
  const own = Object.entries(Object.getOwnPropertyDescriptors(object))
    .filter(([name, { value }]) => typeof value === "function" && name !== "constructor")
    .map(([name]) => name);
  return [...own, ...methodsOf(Object.getPrototypeOf(object))];
}

/** A download needs a click in the page, which a worker cannot ask for. */
async function askForClick(signal) {
  signal.throwIfAborted();
  const make = (tag, style, ...children) => {
    const element = document.createElement(tag);
    element.style.cssText = style;
    element.append(...children);
    return element;
  };
  const button = (label) => make("button", "font: inherit; padding: 6px 14px; margin-right: 8px", label);
  const [accept, decline] = [button("Download"), button("Not now")];
  const text = "This page needs one of the browser's AI models. It runs on this device, and the " +
    "download can be several gigabytes.";
  const box = make(
    "div",
    `all: initial; position: fixed; right: 16px; bottom: 16px; z-index: 2147483647; padding: 16px;
     max-width: min(320px, 100vw - 66px); font: 14px/1.4 system-ui, sans-serif; border-radius: 8px;
     color-scheme: light dark; color: CanvasText; background: Canvas; border: 1px solid GrayText;
     box-shadow: 0 4px 16px #0004`,
    make("p", "margin: 0 0 12px", text),
    accept,
    decline,
  );
  Object.assign(box, { role: "alertdialog", ariaLabel: "Download a model" });
  const host = make("div", "display: contents");
  host.attachShadow({ mode: "open" }).append(box);
  document.body.append(host);
  const answered = Promise.withResolvers();
  accept.onclick = answered.resolve;
  decline.onclick = () =>
    answered.reject(new DOMException("The visitor declined the download.", "NotAllowedError"));
  signal.addEventListener("abort", () => answered.reject(signal.reason));
  await answered.promise.finally(() => host.remove());
}
