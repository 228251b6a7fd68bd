// The JavaScript side of pagelm's binding. It pumps streams, so that Python crosses the boundary
// once for all waiting chunks, and it makes every request abortable. Data crosses as JSON text.
// It imports nothing, because a page that has only the wheel loads it from a data: URL.

// The pump pauses here, or a model that never waits would keep Python from ever running.
const MOST_CHARACTERS = 65536;
const MOST_READS = 8192;
// Chunks that follow each other this closely are handed over together. A lone one does not wait.
const BURST_MS = 5;

/** Work that yields items and then a value. Python calls `ready`, `take` and, at last, `close`. */
class Operation {
  #controller = new AbortController();
  #items = [];
  #reads = 0;
  #characters = 0;
  #outcome = null;
  #session = null;
  #wakeReader = null;
  #wakePump = null;
  #takenAt = -Infinity;
  #timer = null;

  constructor(work) {
    (async () => work(this))().then(
      (value) => this.#end(value instanceof Session ? this.#hold(value) : { value }),
      (error) => this.#end({ error: describeError(error) }),
    );
  }

  get signal() {
    return this.#controller.signal;
  }

  push(item) {
    if (typeof item === "string" && typeof this.#items.at(-1) === "string") {
      this.#items[this.#items.length - 1] += item;
    } else {
      this.#items.push(item);
    }
    this.#characters += item?.length ?? 0;
    this.#offer();
  }

  /** A promise to wait for if Python has fallen behind, or else nothing. */
  backlog() {
    if (++this.#reads < MOST_READS && this.#characters < MOST_CHARACTERS) return null;
    this.#reads = 0;
    // With nothing to hand over, the pump gives way to the timers that end a stalled request.
    if (!this.#items.length) return new Promise((resolve) => setTimeout(resolve));
    return new Promise((resolve) => {
      this.#wakePump = resolve;
      this.#offer();
    });
  }

  ready() {
    return new Promise((resolve) => {
      this.#wakeReader = resolve;
      this.#offer();
    });
  }

  take() {
    const news = JSON.stringify({ items: this.#items, done: !!this.#outcome, ...this.#outcome });
    this.#items = [];
    this.#reads = this.#characters = 0;
    this.#takenAt = performance.now();
    this.#wakePump?.();
    this.#wakePump = null;
    return news;
  }

  /** Hands over the session that the work made. One that is not claimed is destroyed. */
  claim() {
    const session = this.#session;
    this.#session = null;
    return session;
  }

  close(error = { name: "AbortError", message: "The request was aborted." }) {
    // Aborting a create() that has finished would destroy its session.
    if (!this.#outcome) this.#controller.abort();
    this.claim()?.destroy();
    this.#end({ error });
    this.#wakePump?.();
  }

  #hold(session) {
    if (this.#outcome) session.destroy();
    else this.#session = session;
    return {};
  }

  #end(outcome) {
    this.#outcome ??= outcome;
    this.#offer();
  }

  #offer() {
    if (!this.#wakeReader || !(this.#items.length || this.#outcome)) return;
    const wake = () => {
      clearTimeout(this.#timer);
      this.#wakeReader();
      this.#wakeReader = this.#timer = null;
    };
    const early = this.#takenAt + BURST_MS - performance.now();
    if (early <= 0 || this.#outcome || this.#wakePump) wake();
    else this.#timer ??= setTimeout(wake, early);
  }
}

class Session {
  overflowed = false;
  #session;
  #latest = null;

  constructor(session) {
    this.#session = session;
    for (const event of ["contextoverflow", "quotaoverflow"]) {
      session.addEventListener?.(event, () => (this.overflowed = true));
    }
  }

  // The task APIs, and Chrome before the renaming, say "input" and "quota".
  get usage() {
    return finite(this.#session.contextUsage ?? this.#session.inputUsage);
  }

  get window() {
    return finite(this.#session.contextWindow ?? this.#session.inputQuota);
  }

  get canClone() {
    return typeof this.#session.clone === "function";
  }

  generate(constraint, messages, attachments) {
    return this.#start((operation) => {
      const options = { signal: operation.signal };
      if (constraint) {
        options.responseConstraint = JSON.parse(constraint);
        options.omitResponseConstraintInput = true;
      }
      return pump(this.#session.promptStreaming(input(messages, attachments), options), operation);
    });
  }

  /** Only pagelm's open model has this. Its items are tokens with their places in a text. */
  quote(request) {
    return this.#start((operation) => {
      const onChunk = (chunk) => operation.push("question" in chunk ? chunk : null);
      return this.#session.quote(JSON.parse(request), { signal: operation.signal, onChunk });
    });
  }

  perform(method, resultPath, messages) {
    return this.#start(async (operation) => {
      const result = await this.#session[method](input(messages), { signal: operation.signal });
      const path = JSON.parse(resultPath);
      if (!path.length) return pump(result, operation);
      const found = path.reduce((value, key) => value?.[key], result) ?? "";
      operation.push(typeof found === "string" ? found : JSON.stringify(found));
    });
  }

  measure(messages, attachments) {
    return this.#start(({ signal }) => {
      const measure = this.#session.measureContextUsage ?? this.#session.measureInputUsage;
      return measure?.call(this.#session, input(messages, attachments), { signal });
    });
  }

  clone() {
    return this.#start(async ({ signal }) => new Session(await this.#session.clone({ signal })));
  }

  destroy() {
    this.#latest?.close({ name: "InvalidStateError", message: "The session was destroyed." });
    try {
      this.#session.destroy();
    } catch {
      // It is gone already.
    }
  }

  #start(work) {
    return (this.#latest = new Operation(work));
  }
}

async function pump(stream, operation) {
  const reader = stream.getReader();
  const cancel = () => reader.cancel().catch(() => {});
  operation.signal.addEventListener("abort", cancel);
  let halfCharacter = "";
  while (!operation.signal.aborted) {
    const { done, value } = await reader.read();
    if (done) break;
    if (typeof value === "string") {
      // Python would not join the halves of a surrogate pair that arrive apart.
      const text = halfCharacter + value;
      halfCharacter = (text.charCodeAt(text.length - 1) & 0xfc00) === 0xd800 ? text.at(-1) : "";
      if (text !== halfCharacter) operation.push(halfCharacter ? text.slice(0, -1) : text);
    } else if (value?.type === "tool-call") {
      const { callId, callID, name, arguments: given } = value.value;
      operation.push({ id: String(callId ?? callID ?? ""), name: String(name), arguments: given ?? {} });
    } else {
      operation.push(value?.type === "text" ? value.value : null); // null is a sign of life
    }
    const backlog = operation.backlog();
    if (backlog) await backlog;
  }
}

// Not told by `document`, which PyScript lends to the workers of an isolated page.
export const inWorker = () => "WorkerGlobalScope" in globalThis;

export function obstacleTo(api) {
  const policy = globalThis.document?.permissionsPolicy ?? globalThis.document?.featurePolicy;
  const feature = "language-model";
  const denied = policy?.features().includes(feature) && !policy.allowsFeature(feature);
  if (globalThis[api]) return denied && api === "LanguageModel" ? "frame" : "";
  return isSecureContext ? "missing" : "insecure";
}

export const builtIn = (api) => globalThis[api];

export const isSource = (source) =>
  typeof source === "string" ? URL.canParse(source, location.href) : source === true || source instanceof Blob;

export const describe = (api) => new Operation(() => api.describe?.());

export const availability = (api, options) =>
  new Operation(() => api.availability(JSON.parse(options)));

export const readsTools = (api, options) => reads(api, options, "tools", []);

export const readsSamplingMode = (api, options) => reads(api, options, "samplingMode", undefined);

/** create() accepts options that it ignores, so watch whether the option is even read. */
function reads(api, options, name, value) {
  return new Operation(async () => {
    let read = false;
    const get = () => {
      read = true;
      return value;
    };
    // Not enumerable, or a polyfill that copies or logs its options would seem to read it.
    await api.availability(Object.defineProperty(JSON.parse(options), name, { get, enumerable: false }));
    return read;
  });
}

/** Its items are fractions of the download. */
export function create(api, options, messages, attachments) {
  return new Operation(async (operation) => {
    const prompts = revive(messages, attachments);
    const session = await api.create({
      ...JSON.parse(options),
      ...(prompts.length && { initialPrompts: prompts }),
      monitor: monitorOf(operation),
      signal: operation.signal,
    });
    return new Session(session);
  });
}

const monitorOf = (operation) => (events) =>
  events.addEventListener("downloadprogress", ({ loaded, total }) => operation.push(loaded / (total || 1)));

// These two are for embedding-model.js.
export const load = (model) =>
  new Operation(async (operation) => {
    await model.load({ monitor: monitorOf(operation), signal: operation.signal });
  });

export const embed = (model, texts) =>
  new Operation(({ signal }) => model.embed(JSON.parse(texts).map((text) => text.toWellFormed()), { signal }));

export const isAttachable = (source) =>
  source instanceof Blob ||
  source instanceof ArrayBuffer ||
  ArrayBuffer.isView(source) ||
  !!(source.toBlob ?? source.convertToBlob);

/** The browser's decoders say what an attachment is; its name and type can be wrong. */
export async function decode(source, type) {
  try {
    const blob = await toBlob(source, type);
    const bytes = new Uint8Array(await blob.arrayBuffer());
    const kind = await createImageBitmap(blob).then(
      (bitmap) => (bitmap.close(), "image"),
      () => new OfflineAudioContext(1, 1, 8000).decodeAudioData(bytes.slice().buffer).then(() => "audio"),
    );
    return { kind, bytes, type: blob.type.startsWith(`${kind}/`) ? blob.type : "" };
  } catch (error) {
    return { kind: "", reason: error.name };
  }
}

function toBlob(source, type) {
  if (source instanceof Blob) return source;
  if (source.convertToBlob) return source.convertToBlob();
  if (source.toBlob) return new Promise((resolve) => source.toBlob(resolve));
  return new Blob([source], { type });
}

function input(messages, attachments) {
  const prompts = revive(messages, attachments);
  const [{ role, content } = {}] = prompts;
  return prompts.length === 1 && role === "user" && typeof content === "string" ? content : prompts;
}

function revive(messages, attachments) {
  // Chromium answers nothing at all to a text that holds half of a surrogate pair.
  const whole = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
  const prompts = JSON.parse(messages, whole);
  for (const part of partsOf(prompts)) {
    const { type, value } = part;
    if (type === "image" || type === "audio") {
      part.value = new Blob([attachments[value.index]], { type: value.type });
    }
  }
  reviveTools(prompts);
  return prompts;
}

const partsOf = (prompts) => prompts.flatMap(({ content }) => (Array.isArray(content) ? content : []));

/** A worker lacks the browser's classes for these parts, so the relay does this again in the page. */
export function reviveTools(prompts) {
  for (const part of partsOf(prompts)) {
    const { type, value } = part;
    if (type === "tool-call") {
      part.value = instance("LanguageModelToolCall", value);
    } else if (type === "tool-response") {
      part.value = instance(value.result ? "LanguageModelToolSuccess" : "LanguageModelToolError", value);
    }
  }
}

function instance(name, given) {
  // It is `callID` up to Chromium 156 and `callId` after. Each ignores the other.
  const fields = { ...given, callId: given.callID };
  // A polyfill with tools need not define these classes.
  return globalThis[name] ? new globalThis[name](fields) : fields;
}

const finite = (number) => (Number.isFinite(number) ? number : 0);

export function describeError(error) {
  const { name = "Error", message = String(error), requested, quota, contextWindow } = error ?? {};
  return { name, message, requested, quota: quota ?? contextWindow };
}
