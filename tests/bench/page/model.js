// The scripted LanguageModel that pagelm, the peer and raw JavaScript all talk to. Unlike the one
// in pagelm.testing it records nothing, so the time and memory measured are its caller's.
{
  const textOf = (input) =>
    typeof input === "string" ? input : (input ?? []).map((m) => textOf(m.content ?? m.value?.toString())).join("");

  const nextTask = () => scheduler.postTask(() => {});
  const until = (time) => new Promise((resolve) => setTimeout(resolve, time - performance.now()));

  globalThis.script = {
    /** Gives an array of chunks. An Error among them is thrown, and `null` stalls. */
    reply: (input) => ["ok"],
    /** "ready": all chunks are waiting. "task": one per task. A number: so many a second. */
    pace: "ready",
    fed: 0,
    liveSessions: 0,
    /** From now on, answer `text` in chunks of `size` characters. */
    answer(text, size, pace = "ready") {
      const chunks = text.match(new RegExp(`[^]{1,${size}}`, "g"));
      Object.assign(script, { reply: () => chunks, pace });
    },
  };

  class Session extends EventTarget {
    contextUsage = 0;
    contextWindow = 1e9;
    #live = true;

    constructor() {
      super();
      script.liveSessions++;
    }

    promptStreaming(input, { signal } = {}) {
      script.fed += textOf(input).length;
      const { pace } = script;
      const chunks = script.reply(input);
      const began = performance.now();
      let sent = 0;
      return new ReadableStream({
        start: (stream) => signal?.addEventListener("abort", () => stream.error(signal.reason)),
        async pull(stream) {
          if (pace === "task") await nextTask();
          // On a schedule of its own, as a model in another process is.
          const due = began + (sent * 1000) / pace;
          if (due > performance.now()) await until(due);
          const chunk = chunks[sent++];
          if (chunk === undefined) stream.close();
          else if (chunk instanceof DOMException) stream.error(chunk);
          else if (chunk === null) await new Promise(() => {});
          else stream.enqueue(chunk);
        },
      });
    }

    async prompt(input, options) {
      return (await Array.fromAsync(this.promptStreaming(input, options))).join("");
    }

    async measureContextUsage(input, { responseConstraint } = {}) {
      return Math.ceil(textOf(input).length / 4);
    }

    async clone() {
      return new Session();
    }

    destroy() {
      if (this.#live) script.liveSessions--;
      this.#live = false;
    }
  }

  globalThis.LanguageModel = {
    // Reading `tools` is how a browser shows that it has native tools.
    availability: async ({ tools } = {}) => "available",
    async create({ initialPrompts } = {}) {
      script.fed += textOf(initialPrompts).length;
      return new Session();
    },
  };
}
