// A converted model, in the worker: from a request to the writers that answer it.

import { inputTooLarge } from "../../shared/errors.js";
import { decode } from "./decoding.js";
import { Grammars } from "./grammar.js";
import { JsonWriter } from "./json-writer.js";
import { Memories, Memory } from "./memory.js";
import { Network } from "./network.js";
import { chanceOf, ProseWriter } from "./prose-writer.js";
import { Cursor, Sources } from "./quoting.js";
import { sum } from "./sampling.js";
import { Vocabulary } from "./vocabulary.js";

export class LanguageModel {
  window;
  #settings;
  #vocabulary;
  #network;
  #grammars;
  #memories;

  static async load({ ort, xgrammar, ...libraries }, members, mostWindow) {
    const json = async (name) => JSON.parse(await members.get(name).text());
    const model = new LanguageModel();
    const settings = (model.#settings = await json("pagelm-model.json"));
    if (settings.kind !== "language") throw new Error("It is not a language model.");
    const [definition, config] = [await json("tokenizer.json"), await json("tokenizer_config.json")];
    model.window = Math.min(mostWindow, settings.trainedWindow);
    model.#vocabulary = new Vocabulary(libraries, definition, config);
    model.#network = await Network.load(ort, settings, members);
    model.#grammars = await Grammars.load(xgrammar);
    model.#memories = new Memories(settings);
    return model;
  }

  count(conversation, options) {
    return this.#vocabulary.count(templateInput(conversation), options);
  }

  /** `emit` gets the chunks of the Prompt API's stream, and `pause` is awaited between layers. */
  async generate(request, { emit, pause }) {
    const opening = this.#prompt(request);
    await this.#decode(request, pause, async (writerFor) => [{ opening, writer: await this.#writer(request, writerFor, { emit, pause }) }]);
  }

  /**
   * Reads `before` and the `passages` once, and answers each of the `questions` unseen by the others.
   * An answer goes on from its question's `opening`. `emit` gets each token with the index of its
   * question. Gives how many tokens were read, and for each question the model's wish for null.
   */
  async quote(request, { emit, pause }) {
    const { messages, before, passages, questions } = request;
    const content = before + passages.map(({ text }) => text).join("\n\n");
    const prompt = this.#prompt({ messages: [...messages, { role: "user", content }] });
    const [sources, writers] = [new Sources(request), []];
    const read = await this.#decode(request, pause, async (writerFor) => {
      const branches = [];
      for (const [question, { opening, schema, rule, mostNull }] of questions.entries()) {
        const onToken = (text, choice) => emit({ question, text, ...choice });
        writers.push(await writerFor(schema, new Cursor(sources, rule), { lead: opening ? " " : "", mostNull, onToken }));
        branches.push({ opening: [...prompt, ...this.#vocabulary.encode(opening)], writer: writers.at(-1) });
      }
      return branches;
    });
    return { read, nullChances: writers.map(({ nullChance }) => nullChance ?? 0) };
  }

  #prompt(conversation) {
    const requested = this.count(conversation, { open: true });
    if (requested >= this.window) throw inputTooLarge(requested, this.window);
    return this.#vocabulary.encodeChat(templateInput(conversation), { open: true });
  }

  /** Runs the branches that `plan` gives, and says how many tokens had to be read for them. */
  async #decode(request, pause, plan) {
    const matchers = [];
    const writerFor = async (schema, cursor, options) => {
      matchers.push(await this.#grammars.matcher(schema));
      return new JsonWriter(this.#vocabulary, matchers.at(-1), cursor, { ...this.#sampling(request), ...options });
    };
    try {
      const branches = await plan(writerFor);
      const prompt = takeSharedOpening(branches);
      const memory = request.reusePrefix ? this.#memories.recall(request.family, prompt) : new Memory(this.#settings);
      const read = prompt.length - memory.rows.length + sum(branches, ({ opening }) => opening.length);
      const limit = Math.min(this.window, prompt.length + request.mostTokens);
      await decode(this.#network, memory, prompt, branches, { limit, pause });
      return read;
    } finally {
      for (const matcher of matchers) matcher.dispose();
    }
  }

  #sampling({ temperature, topK }) {
    return { temperature, topK, stopTokens: this.#settings.stopTokens };
  }

  async #writer(request, writerFor, { emit, pause }) {
    const anywhere = new Cursor(new Sources({}));
    if (request.schema) return writerFor(request.schema, anywhere, { onToken: (text) => text && emit(text) });
    const { messages, tools, toolFormat } = request;
    const beginCall = (onToken) => {
      const options = { lead: "\n", temperature: 0, onToken };
      // Arguments are validated in any case, so a schema that XGrammar refuses need not end the call.
      const loose = () => tools.map(({ name }) => ({ name, inputSchema: { type: "object" } }));
      return writerFor(callSchema(tools), anywhere, options).catch(() => writerFor(callSchema(loose()), anywhere, options));
    };
    return new ProseWriter(this.#vocabulary, {
      ...this.#sampling(request),
      toolFormat: tools && toolFormat,
      beginCall,
      isLater: messages.some(({ role }) => role === "assistant"),
      chanceAlone: messages.at(-1).role === "user" ? (token) => this.#chanceAlone(token, request, pause) : undefined,
      onText: emit,
      onCall: (call) => emit({ type: "tool-call", value: call }),
    });
  }

  /** How likely the answer would be to begin with `token`, without the turns before the last message. */
  async #chanceAlone(token, request, pause) {
    const messages = request.messages.filter(({ role }, at, all) => role === "system" || at === all.length - 1);
    const writer = { done: true, forced: () => [], draft: () => [], choose: (logits) => (writer.chance = chanceOf(token, logits)) };
    // In a memory of its own, so that the conversation need not be read again.
    const alone = { ...request, messages, family: "alone" };
    await this.#decode(alone, pause, async () => [{ opening: this.#prompt(alone), writer }]);
    return writer.chance;
  }
}

/** Takes off what all branches begin with. Each keeps a token, whose logits it needs. */
function takeSharedOpening(branches) {
  const [{ opening: first }] = branches;
  const length = first.findIndex((token, at) => branches.some(({ opening }) => at === opening.length - 1 || opening[at] !== token));
  for (const branch of branches) branch.opening = branch.opening.slice(length);
  return first.slice(0, length);
}

function templateInput({ messages, tools }) {
  const declared = ({ name, description, inputSchema }) => ({
    type: "function",
    function: { name, description, parameters: inputSchema },
  });
  return { messages, tools: tools?.map(declared) };
}

function callSchema(tools) {
  const $defs = {};
  const anyOf = tools.map(({ name, inputSchema }, index) => {
    // Its references start from itself, which is no longer the root.
    const moved = (key, value) => (key === "$ref" && /^#/.test(value) ? `#/$defs/t${index}${value.slice(1)}` : value);
    $defs[`t${index}`] = JSON.parse(JSON.stringify(inputSchema), moved);
    const properties = { name: { const: name }, arguments: { $ref: `#/$defs/t${index}` } };
    return { type: "object", properties, required: ["name", "arguments"] };
  });
  return { anyOf, $defs };
}
