// One llama.cpp worker for one model, which answers one request at a time.

import * as errors from "./errors.js";
import { compactGrammar } from "./grammar.js";

const WLLAMA = new URL("../wllama/", import.meta.url);

const MAX_WINDOW = 4096;
const MAX_ANSWER_TOKENS = 2048;
const UNLOAD_AFTER_MS = 30_000;
// llama.cpp keeps past prompts for reuse, with a limit that wllama cannot set and that is above
// all the memory it has. Starting afresh now and then is the only way to bound them.
const RESTART_AFTER_TOKENS = 2 * MAX_WINDOW;

const LOAD_OPTIONS = {
  n_ctx: MAX_WINDOW,
  n_parallel: 1,
  // An abort takes effect between batches, and larger ones are no faster on a CPU.
  n_batch: 16,
  n_gpu_layers: 0,
  n_threads: threadCount(navigator.hardwareConcurrency),
  ctx_shift: false,
  warmup: false,
  prefill_assistant: false,
  default_template_kwargs: { enable_thinking: false },
};

export class Engine {
  window = MAX_WINDOW;
  #weights;
  #starting;
  #tokensComputed = 0;
  #queue = Promise.resolve();
  #waiting = new Set();
  #holders = 0;
  #idleTimer;

  constructor(weights) {
    this.#weights = weights;
  }

  async start() {
    const release = this.hold();
    this.#starting ??= this.#load().catch((error) => {
      this.#starting = undefined;
      throw error;
    });
    return this.#starting.finally(release);
  }

  /** Keeps the model in memory until the returned function is called. */
  hold() {
    this.#holders += 1;
    clearTimeout(this.#idleTimer);
    return () => {
      this.#holders -= 1;
      if (this.#holders === 0) this.#idleTimer = setTimeout(() => this.#stop(), UNLOAD_AFTER_MS);
    };
  }

  /** Runs `job` after those before it, and calls `onProgress` while they advance. */
  inTurn(onProgress, job) {
    this.#waiting.add(onProgress);
    const result = this.#queue.then(() => {
      this.#waiting.delete(onProgress);
      return job();
    });
    this.#queue = result.catch(() => {});
    return result;
  }

  /** Call only in turn. Gives `{text, usage}`, where `usage` counts prompt and answer. */
  async generate(request) {
    const { messages, schema, signal, onText, onProgress } = request;
    if (this.#tokensComputed > RESTART_AFTER_TOKENS) this.#stop();
    const wllama = await this.start();
    const grammar = schema && (await compactGrammar(wllama, schema));
    let text = "";
    let begun = false;
    let finishReason;
    let usage;
    let read = 0;
    const onData = (chunk) => {
      begun = true;
      const [choice] = chunk.choices;
      const delta = choice?.delta.content ?? "";
      const progress = chunk.prompt_progress;
      text += delta;
      finishReason ??= choice?.finish_reason;
      usage ??= chunk.usage?.total_tokens;
      if (progress) read = progress.processed - progress.cache;
      else this.#tokensComputed += 1;
      if (delta) onText(delta);
      else onProgress();
      for (const notify of this.#waiting) notify();
    };
    try {
      await wllama.createChatCompletion({
        messages,
        temperature: request.temperature,
        top_k: request.topK,
        grammar,
        max_tokens: MAX_ANSWER_TOKENS,
        cache_prompt: request.reusePrefix,
        stream: true,
        stream_options: { include_usage: true },
        return_progress: true,
        abortSignal: signal,
        onData,
      });
    } catch (error) {
      signal.throwIfAborted();
      const [, requested] = /\((\d+) tokens\) exceeds/.exec(error.message) ?? [];
      if (requested) throw errors.inputTooLarge(Number(requested), this.window);
      // wllama does not say why it refused a request; a grammar is the likely reason.
      if (schema && !begun) throw errors.constraintRefused();
      this.#stop();
      throw errors.crashed(error);
    } finally {
      this.#tokensComputed += read;
    }
    if (finishReason === "length") throw errors.truncated();
    return { text, usage };
  }

  async #load() {
    const { blob, name } = this.#weights;
    const wllama = await startWorker(blob, name);
    // wllama reports success for a file that llama.cpp refused.
    const { n_ctx: window, n_ctx_train: trained } = wllama.getLoadedContextInfo();
    if (!window) {
      await wllama.exit();
      await this.#weights.discard();
      throw errors.unusable(name, "is damaged, incomplete, or not a model that llama.cpp can run");
    }
    this.window = Math.min(window, trained || window);
    await this.#weights.keep();
    return wllama;
  }

  #stop() {
    this.#starting?.then((wllama) => wllama.exit());
    this.#starting = undefined;
    this.#tokensComputed = 0;
  }
}

async function startWorker(blob, name) {
  const script = new URL("index.js", WLLAMA).href;
  const { Wllama } = await import(script).catch(() => {
    throw errors.downloadFailed(script, "the site does not serve it");
  });
  // When its worker or its WebAssembly cannot start, wllama logs that and waits for ever.
  const { promise: dead, reject } = Promise.withResolvers();
  const watch = (entry) => {
    if (entry instanceof Event) reject(new Error(entry.message ?? "its worker was blocked"));
    else if (String(entry).startsWith("Aborted(")) reject(new Error(`wllama.wasm: ${entry}`));
  };
  const error = (...entries) => {
    watch(...entries);
    console.debug(...entries);
  };
  const logger = { debug() {}, log: watch, warn: watch, error };
  const wllama = new Wllama({ default: new URL("wllama.wasm", WLLAMA).href }, { logger });
  wllama.setCompat(null); // Otherwise it may fetch another build from a CDN.
  try {
    await Promise.race([wllama.loadModel([blob], LOAD_OPTIONS), dead]);
    return wllama;
  } catch (cause) {
    await wllama.exit();
    throw errors.unusable(name, `could not be started: ${cause.message}`);
  }
}

/** Half of the logical cores, since two threads on one core gain nothing, but two at least. */
function threadCount(cores = 1) {
  return Math.min(cores, 8, Math.max(2, Math.floor(cores / 2)));
}
