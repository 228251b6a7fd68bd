// A session is only its messages: the runner finds by itself the prefix that it has already read.

import { destroyed, inputTooLarge } from "../shared/errors.js";
import { alternating, messagesOf, readMessages } from "./messages.js";

// A small model rambles when it is sampled freely, and a record has one best answer.
const PROSE_TEMPERATURE = 0.3;
const CONSTRAINED_TEMPERATURE = 0;

let families = 0;

export class Session extends EventTarget {
  #scheduler;
  #settings;
  #messages;
  #usage;
  #calls = 0;
  #life = new AbortController();

  /** Its clones share its `family`, and with that the runner's memory of what they have read. */
  static async create(scheduler, settings, messages, signal) {
    const usage = await scheduler.count({ messages: alternating(messages), tools: settings.tools });
    return new Session(scheduler, { ...settings, family: ++families }, messages, signal, usage);
  }

  constructor(scheduler, settings, messages, signal, usage) {
    super();
    signal?.throwIfAborted();
    if (usage > scheduler.window) throw inputTooLarge(usage, scheduler.window);
    this.#scheduler = scheduler;
    this.#settings = settings;
    this.#messages = messages;
    this.#usage = usage;
    this.#life.signal.addEventListener("abort", scheduler.hold());
    signal?.addEventListener("abort", () => this.destroy(), { signal: this.#life.signal });
  }

  get contextUsage() {
    return this.#usage;
  }

  get contextWindow() {
    return this.#scheduler.window;
  }

  async measureContextUsage(input) {
    this.#life.signal.throwIfAborted();
    const [before, after] = await Promise.all([
      this.#scheduler.count(this.#conversation()),
      this.#scheduler.count(this.#conversation(readMessages(input)), { open: true }),
    ]);
    return after - before;
  }

  async clone({ signal } = {}) {
    this.#life.signal.throwIfAborted();
    return new Session(this.#scheduler, this.#settings, this.#messages, signal, this.#usage);
  }

  destroy() {
    this.#life.abort(destroyed());
  }

  async prompt(input, options) {
    let answer = "";
    const write = (chunk) => void (answer += typeof chunk === "string" ? chunk : "");
    // Safari's streams are not async iterables.
    await this.promptStreaming(input, options).pipeTo(new WritableStream({ write }));
    return answer;
  }

  /** Yields text, tool calls, and `{type: "progress"}` as a sign of life. */
  promptStreaming(input, options = {}) {
    const cancelled = new AbortController();
    const signals = [this.#life.signal, cancelled.signal, options.signal];
    const signal = AbortSignal.any(signals.filter(Boolean));
    signal.throwIfAborted();
    const added = readMessages(input);
    return new ReadableStream({
      start: (stream) => void this.#answer(added, options.responseConstraint, signal, stream),
      cancel: (reason) => cancelled.abort(reason),
    });
  }

  /** Answers questions about a text, as onnx/language-model.js describes. Nothing is remembered. */
  quote(request, { signal: given, onChunk }) {
    const signal = AbortSignal.any([this.#life.signal, given]);
    return this.#scheduler.inTurn(() => onChunk({ type: "progress" }), () => {
      signal.throwIfAborted();
      const all = { ...this.#settings, ...this.#conversation(), ...request, temperature: 0 };
      return this.#scheduler.run("quote", all, { signal, onChunk });
    });
  }

  async #answer(added, schema, signal, stream) {
    // The runner stops between batches; the caller need not wait for that.
    const fail = () => stream.error(signal.reason);
    signal.addEventListener("abort", fail);
    const said = [];
    const onChunk = (chunk) => {
      if (chunk.type === "tool-call") chunk.value.callID = `call_${++this.#calls}`;
      if (typeof chunk === "string" || chunk.type === "tool-call") said.push(chunk);
      if (!signal.aborted) stream.enqueue(chunk);
    };
    const { temperature = schema ? CONSTRAINED_TEMPERATURE : PROSE_TEMPERATURE } = this.#settings;
    try {
      await this.#scheduler.inTurn(() => onChunk({ type: "progress" }), async () => {
        signal.throwIfAborted();
        const request = { ...this.#settings, ...this.#conversation(added), schema, temperature };
        const counted = await this.#scheduler.run("generate", request, { signal, onChunk });
        const exchange = [...added, ...messagesOf("assistant", said)];
        const usage = counted ?? (await this.#scheduler.count(this.#conversation(exchange)));
        // As in Chrome, only a finished exchange stays in the session.
        signal.throwIfAborted();
        this.#messages = [...this.#messages, ...exchange];
        this.#usage = usage;
        stream.close();
      });
    } catch (error) {
      stream.error(error);
    } finally {
      signal.removeEventListener("abort", fail);
    }
  }

  #conversation(added = []) {
    return { messages: alternating([...this.#messages, ...added]), tools: this.#settings.tools };
  }
}
