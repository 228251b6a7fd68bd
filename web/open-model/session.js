// A session is only its messages: the engine finds by itself the prefix that it has already read.

import { constraintRefused, destroyed, inputTooLarge } from "./errors.js";
import { estimateTokens, readMessages } from "./messages.js";

// A small model rambles when it is sampled freely, and a record has one best answer.
const PROSE_TEMPERATURE = 0.3;
const CONSTRAINED_TEMPERATURE = 0;

export class Session extends EventTarget {
  #engine;
  #settings;
  #messages;
  #usage;
  #life = new AbortController();

  constructor(engine, settings, messages, signal, usage = estimateTokens(messages)) {
    super();
    signal?.throwIfAborted();
    if (usage > engine.window) throw inputTooLarge(usage, engine.window);
    this.#engine = engine;
    this.#settings = settings;
    this.#messages = messages;
    this.#usage = usage;
    this.#life.signal.addEventListener("abort", engine.hold());
    signal?.addEventListener("abort", () => this.destroy(), { signal: this.#life.signal });
  }

  get contextUsage() {
    return this.#usage;
  }

  get contextWindow() {
    return this.#engine.window;
  }

  async measureContextUsage(input, options = {}) {
    this.#life.signal.throwIfAborted();
    // A constraint takes no room, but reading it is how a probe learns that it is understood.
    readConstraint(options);
    return estimateTokens(readMessages(input, { first: true }));
  }

  async clone({ signal } = {}) {
    this.#life.signal.throwIfAborted();
    return new Session(this.#engine, this.#settings, this.#messages, signal, this.#usage);
  }

  destroy() {
    this.#life.abort(destroyed());
  }

  async prompt(input, options) {
    let answer = "";
    for await (const chunk of this.promptStreaming(input, options)) {
      if (typeof chunk === "string") answer += chunk;
    }
    return answer;
  }

  /** Yields text, and `{type: "progress"}` for as long as the engine works without any. */
  promptStreaming(input, options = {}) {
    const cancelled = new AbortController();
    const signals = [this.#life.signal, cancelled.signal, options.signal];
    const signal = AbortSignal.any(signals.filter(Boolean));
    signal.throwIfAborted();
    const added = readMessages(input, { first: this.#messages.length === 0 });
    const schema = readConstraint(options);
    return new ReadableStream({
      start: (stream) => void this.#answer(added, schema, signal, stream),
      cancel: (reason) => cancelled.abort(reason),
    });
  }

  async #answer(added, schema, signal, stream) {
    // The engine stops between batches; the caller need not wait for that.
    const fail = () => stream.error(signal.reason);
    signal.addEventListener("abort", fail);
    const send = (chunk) => signal.aborted || stream.enqueue(chunk);
    const onProgress = () => send({ type: "progress" });
    const { reusePrefix, temperature, topK } = this.#settings;
    try {
      await this.#engine.inTurn(onProgress, async () => {
        signal.throwIfAborted();
        const messages = [...this.#messages, ...added];
        const { text, usage } = await this.#engine.generate({
          messages,
          schema,
          temperature: temperature ?? (schema ? CONSTRAINED_TEMPERATURE : PROSE_TEMPERATURE),
          topK,
          reusePrefix,
          signal,
          onText: send,
          onProgress,
        });
        // As in Chrome, only a finished exchange stays in the session.
        signal.throwIfAborted();
        const answer = readMessages([{ role: "assistant", content: text }], { first: false });
        this.#messages = [...messages, ...answer];
        this.#usage = usage;
        stream.close();
      });
    } catch (error) {
      stream.error(error);
    } finally {
      signal.removeEventListener("abort", fail);
    }
  }
}

function readConstraint({ responseConstraint }) {
  if (responseConstraint instanceof RegExp) throw constraintRefused();
  return responseConstraint;
}
