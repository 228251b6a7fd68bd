// An open model that runs in the page, in the shape of Chrome's `LanguageModel`.

import { readMessages } from "./models/language/messages.js";
import { Scheduler } from "./models/language/scheduler.js";
import { Session } from "./models/language/session.js";
import { FileWeights, RemoteWeights } from "./models/shared/weights.js";

const TEMPERATURES = {
  "most-predictable": 0,
  predictable: 0.2,
  "slightly-predictable": 0.35,
  balanced: 0.5,
  "slightly-creative": 0.65,
  creative: 0.8,
  "most-creative": 1,
};

// Weights take hundreds of megabytes, so all who name one source share one running copy.
const modelsByUrl = new Map();
const modelsByFile = new WeakMap();

/** `source` is `true` for the site's model, the URL of a model's file, or a `File`. */
export function openModel(source) {
  if (source instanceof Blob) return shared(modelsByFile, source, () => new FileWeights(source));
  if (source === true) return shared(modelsByUrl, source, () => RemoteWeights.ofSite());
  const url = new URL(source, globalThis.WorkerGlobalScope ? location.href : document.baseURI).href;
  return shared(modelsByUrl, url, () => RemoteWeights.at(url));
}

export { siteChoices } from "./models/shared/site-models.js";

function shared(models, key, makeWeights) {
  if (!models.has(key)) models.set(key, new OpenModel(makeWeights()));
  return models.get(key);
}

class OpenModel {
  #weights;
  #scheduler;

  constructor(weights) {
    this.#weights = weights;
    this.#scheduler = new Scheduler(weights);
  }

  /** `{name, size, converted}`, known before a download. `size` is in bytes, or null if unknown. */
  describe() {
    return this.#weights.describe();
  }

  async availability(options = {}) {
    return (await this.#refusal(options)) ? "unavailable" : this.#weights.availability();
  }

  async create(options = {}) {
    const { initialPrompts = [], monitor, reusePrefix = true, samplingMode, signal } = options;
    const reason = await this.#refusal(options);
    if (reason) throw new DOMException(reason, "NotSupportedError");
    if (samplingMode !== undefined && !Object.hasOwn(TEMPERATURES, samplingMode)) {
      throw new TypeError(`samplingMode must be one of ${Object.keys(TEMPERATURES).join(", ")}.`);
    }
    await this.#scheduler.load({ monitor, signal });
    const { temperature = TEMPERATURES[samplingMode], topK, toolFormat } = options;
    const tools = toolFormat && options.tools?.length ? options.tools : undefined;
    const settings = { reusePrefix, temperature, topK, tools, toolFormat };
    return Session.create(this.#scheduler, settings, readMessages(initialPrompts), signal);
  }

  /** `toolFormat` comes from the model's profile in Python. Without one it has no calls of its own. */
  async #refusal({ expectedInputs = [], expectedOutputs = [], tools, toolFormat }) {
    const types = tools && toolFormat ? ["text", "tool-call", "tool-response"] : ["text"];
    const other = [...expectedInputs, ...expectedOutputs].find(({ type }) => !types.includes(type));
    if (other) return `The open model handles text only, not the ${other.type} modality.`;
    if (globalThis.WebAssembly?.validate(MEMORY64_MODULE)) return undefined;
    const runs = globalThis.WebAssembly && (await this.#weights.describe()).converted !== false;
    return runs ? undefined : "This open model needs 64-bit WebAssembly, which this browser lacks.";
  }
}

// The smallest module that declares a 64-bit memory, as wllama's does.
const MEMORY64_MODULE = new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0, 5, 3, 1, 4, 0]);
