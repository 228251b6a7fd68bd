// A converted model, in the worker: from a request to the writers that answer it.

import { inputTooLarge } from "../../shared/errors.js";
import { decode } from "./decoding.js";
import { Grammars } from "./grammar.js";
import { JsonWriter } from "./json-writer.js";
import { Memories, Memory } from "./memory.js";
import { Network } from "./network.js";
import { ProseWriter } from "./prose-writer.js";
import { Cursor, Sources } from "./quoting.js";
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
    const requested = this.count(request, { open: true });
    if (requested >= this.window) throw inputTooLarge(requested, this.window);
    const prompt = this.#vocabulary.encodeChat(templateInput(request), { open: true });
    const matchers = [];
    const writerFor = async (schema, cursor, options) => {
      matchers.push(await this.#grammars.matcher(schema));
      const all = { ...this.#sampling(request), ...options };
      return new JsonWriter(this.#vocabulary, matchers.at(-1), cursor, all);
    };
    try {
      const branches = request.form
        ? await this.#formBranches(request.form, writerFor, emit)
        : [{ writer: await this.#writer(request, writerFor, emit), opening: [] }];
      shareOpening(prompt, branches);
      const memory = request.reusePrefix ? this.#memories.recall(request.family, prompt) : new Memory(this.#settings);
      const limit = Math.min(this.window, prompt.length + request.mostTokens);
      await decode(this.#network, memory, prompt, branches, { limit, pause });
    } finally {
      for (const matcher of matchers) matcher.dispose();
    }
  }

  #sampling({ temperature, topK }) {
    return { temperature, topK, stopTokens: this.#settings.stopTokens };
  }

  async #writer(request, writerFor, emit) {
    const anywhere = new Cursor(new Sources({}));
    if (request.schema) return writerFor(request.schema, anywhere, { onToken: (text) => text && emit(text) });
    const { tools, toolFormat } = request;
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
      onText: emit,
      onCall: (call) => emit({ type: "tool-call", value: call }),
    });
  }

  /** Each part of a form is answered as if it were the first, and reported with its probabilities. */
  async #formBranches({ parts, ...sources }, writerFor, emit) {
    const shared = new Sources(sources);
    const branches = [];
    for (const [part, { opening, schema, rule, mostNull }] of parts.entries()) {
      const report = (tokens) => {
        const { done, nullChance } = writer;
        emit({ type: "form-part", value: { part, tokens, done, nullChance } });
      };
      const onToken = (...token) => report(token.length ? [token] : []);
      const options = { lead: opening ? " " : "", mostNull, onToken };
      const writer = await writerFor(schema, new Cursor(shared, rule), options);
      branches.push({ writer, opening: this.#vocabulary.encode(opening) });
    }
    return branches;
  }
}

/** Moves to the prompt what all branches begin with. Each keeps a token, whose logits it needs. */
function shareOpening(prompt, branches) {
  if (!branches[0].opening.length) branches[0].opening.push(prompt.pop());
  const isShared = ({ opening }) => opening.length > 1 && opening[0] === branches[0].opening[0];
  while (branches.every(isShared)) prompt.push(branches.map(({ opening }) => opening.shift())[0]);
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
