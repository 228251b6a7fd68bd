// Runs a GGUF file in llama.cpp, through wllama.

import * as errors from "../../shared/errors.js";
import { threadCount } from "../../shared/worker-client.js";
import { controlTokensOf } from "./control-tokens.js";
import { compactGrammar } from "./grammar.js";

const WLLAMA = new URL("../../../wllama/", import.meta.url);

// llama.cpp keeps past prompts for reuse, with a limit that wllama cannot set and that is above
// all the memory it has. Starting afresh now and then is the only way to bound them.
const WORN_AFTER_TOKENS = 8192;

const TOKENS_AROUND_A_MESSAGE = 5;
// About one token each: up to seven letters, up to three capitals, or any other visible character.
const TOKEN = /[A-Z]?[a-z]{1,7}|[A-Z]{1,3}|\n| {2,8}| (?=\d)|[^ ]/g;

const LOAD_OPTIONS = {
  n_parallel: 1,
  // An abort takes effect between batches, and larger ones are no faster on a CPU.
  n_batch: 16,
  n_gpu_layers: 0,
  ctx_shift: false,
  warmup: false,
  prefill_assistant: false,
  default_template_kwargs: { enable_thinking: false },
};

export class Runner {
  window;
  #wllama;
  #controlTokens;
  #tokensComputed = 0;
  #crashed = false;

  /** Gives undefined if the file is not a model that can be run. */
  static async start({ blob, name }, mostWindow) {
    const options = { ...LOAD_OPTIONS, n_ctx: mostWindow, n_threads: threadCount() };
    const wllama = await startWorker(blob, name, options);
    // wllama reports success for a file that llama.cpp refused.
    const { n_ctx: window, n_ctx_train: trained } = wllama.getLoadedContextInfo();
    if (!window) return void (await wllama.exit());
    const runner = new Runner();
    runner.#wllama = wllama;
    runner.#controlTokens = await controlTokensOf(blob);
    runner.window = Math.min(window, trained || window);
    return runner;
  }

  get isSpent() {
    return this.#crashed || this.#tokensComputed > WORN_AFTER_TOKENS;
  }

  stop() {
    this.#wllama.exit();
  }

  /** wllama cannot count tokens. This is about a tenth too high for English prose. */
  async count({ messages }) {
    let tokens = 0;
    for (const { content } of messages) {
      // A small vocabulary spells other scripts byte by byte.
      const extraBytes = new TextEncoder().encode(content).length - content.length;
      const pieces = content.match(TOKEN)?.length ?? 0;
      tokens += TOKENS_AROUND_A_MESSAGE + pieces + Math.ceil(extraBytes / 2);
    }
    return tokens;
  }

  async generate(request, { signal, onChunk }) {
    const { schema } = request;
    const grammar = schema && (await compactGrammar(this.#wllama, schema));
    let begun = false;
    let finishReason;
    let usage;
    let read = 0;
    const onData = (chunk) => {
      begun = true;
      const [choice] = chunk.choices;
      const progress = chunk.prompt_progress;
      finishReason ??= choice?.finish_reason;
      usage ??= chunk.usage?.total_tokens;
      if (progress) read = progress.processed - progress.cache;
      else this.#tokensComputed += 1;
      onChunk(choice?.delta.content || { type: "progress" });
    };
    try {
      await this.#wllama.createChatCompletion({
        messages: request.messages.map(({ role, content }) => ({ role, content: this.#sealed(content) })),
        temperature: request.temperature,
        top_k: request.topK,
        grammar,
        max_tokens: request.mostTokens,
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
      this.#crashed = true;
      throw errors.crashed(error);
    } finally {
      this.#tokensComputed += read;
    }
    if (finishReason === "length") throw errors.truncated();
    return usage;
  }

  /** llama.cpp reads control tokens wherever they stand, so a document could end its own turn. */
  #sealed(text) {
    return text.replace(this.#controlTokens, (mark) => `${mark[0]}\u200b${mark.slice(1)}`);
  }
}

async function startWorker(blob, name, options) {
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
    await Promise.race([wllama.loadModel([blob], options), dead]);
    return wllama;
  } catch (cause) {
    await wllama.exit();
    throw errors.unusable(name, `could not be started: ${cause.message}`);
  }
}
