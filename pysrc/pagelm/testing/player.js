// Plays the script that language_model_script() wrote, as the page's `LanguageModel`.

function install(script) {
  const sessions = new Set();
  const stalled = new Set();
  const tokens = (content) => Math.ceil(textOf(content).length / script.charactersPerToken);
  const size = (messages) => messages.reduce((sum, { content }) => sum + tokens(content), 0);
  const listed = (input) => (typeof input === "string" ? [{ role: "user", content: input }] : input);
  const destroyed = () =>
    new DOMException("The model execution session has been destroyed.", "InvalidStateError");

  const observed = (globalThis.scriptedModel = {
    requests: [],
    aborted: 0,
    get liveSessions() {
      return sessions.size;
    },
    release: () => stalled.forEach((resume) => resume()),
    destroySessions: () => sessions.forEach((session) => session.destroy()),
  });

  function textOf(content) {
    if (typeof content === "string") return content;
    return content.map(({ value }) => (typeof value === "string" ? value : JSON.stringify(value))).join("");
  }

  function requireRoom(requested) {
    if (requested <= script.window) return;
    const error = new Error("The input is too large.");
    throw Object.assign(error, { name: "QuotaExceededError", requested, quota: script.window });
  }

  function wait(piece, signal) {
    return new Promise((resolve) => {
      const resume = () => (stalled.delete(resume), resolve());
      signal.addEventListener("abort", resume);
      if (piece.kind === "Stall") stalled.add(resume);
      else setTimeout(resume, piece.seconds * 1000);
    });
  }

  class Session extends EventTarget {
    contextWindow = script.window;
    #life = new AbortController();
    #history;

    constructor(history) {
      super();
      requireRoom((this.contextUsage = size(history)));
      this.#history = history;
      sessions.add(this);
    }

    async clone() {
      this.#life.signal.throwIfAborted();
      return new Session(this.#history);
    }

    async measureContextUsage(input) {
      this.#life.signal.throwIfAborted();
      return size(listed(input));
    }

    destroy() {
      sessions.delete(this);
      this.#life.abort(destroyed());
    }

    async prompt(input, options) {
      let text = "";
      for await (const chunk of this.#play(listed(input), options)) text += chunk;
      return text;
    }

    promptStreaming(input, options) {
      const chunks = this.#play(listed(input), options);
      return new ReadableStream({
        async pull(stream) {
          const { done, value } = await chunks.next();
          done ? stream.close() : stream.enqueue(value);
        },
      });
    }

    async *#play(messages, { responseConstraint, signal } = {}) {
      const stop = AbortSignal.any([this.#life.signal, signal].filter(Boolean));
      stop.throwIfAborted();
      requireRoom(this.contextUsage + size(messages));
      let said = "";
      const countAbort = () => observed.aborted++;
      signal?.addEventListener("abort", countAbort);
      try {
        for (const piece of this.#replyTo(messages, responseConstraint)) {
          if (piece.kind === "Stall" || piece.kind === "Delay") await wait(piece, stop);
          stop.throwIfAborted();
          if (piece.kind === "Fail") throw new DOMException(piece.message, piece.name);
          if (piece.kind === "Call") {
            const value = { callID: piece.id, callId: piece.id, name: piece.name, arguments: piece.arguments };
            yield { type: "tool-call", value };
          } else if (typeof piece === "string") {
            said += piece;
            yield piece;
          }
        }
      } finally {
        signal?.removeEventListener("abort", countAbort);
      }
      this.#history = [...this.#history, ...messages, { role: "assistant", content: said }];
      this.contextUsage = size(this.#history);
    }

    #replyTo(messages, constraint = null) {
      if (JSON.stringify(constraint) === JSON.stringify(script.trial.constraint)) {
        return [script.trial.answer];
      }
      const system = this.#history.find(({ role }) => role === "system")?.content ?? "";
      const history = this.#history.filter(({ role }) => role !== "system");
      const text = messages.map(({ content }) => textOf(content)).join("\n");
      observed.requests.push({ system, history, messages, text, constraint });
      const reply = script.replies.shift() ?? script.lastResort;
      if (!reply) throw new Error(`The script has no reply left for "${text.slice(0, 80)}".`);
      return system.includes(script.promptedProtocol) ? reply.prompted : reply.plain;
    }
  }

  const model = {
    async availability(options = {}) {
      const kinds = ["text", ...script.modalities];
      if (script.tools && options.tools) kinds.push("tool-call", "tool-response");
      const wanted = [...(options.expectedInputs ?? []), ...(options.expectedOutputs ?? [])];
      return wanted.every(({ type }) => kinds.includes(type)) ? script.availability : "unavailable";
    },

    async create({ initialPrompts = [], monitor } = {}) {
      if (script.availability === "unavailable") {
        const message = "The device is not eligible for running on-device model.";
        throw new DOMException(message, "NotAllowedError");
      }
      const events = new EventTarget();
      monitor?.(events);
      for (const loaded of script.availability === "available" ? [] : [0, 0.5, 1]) {
        await new Promise((resolve) => setTimeout(resolve));
        events.dispatchEvent(new ProgressEvent("downloadprogress", { loaded, total: 1 }));
      }
      script.availability = "available";
      return new Session(initialPrompts);
    },
  };
  Object.defineProperty(globalThis, "LanguageModel", { value: model, configurable: true, writable: true });
}
