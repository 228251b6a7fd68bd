// The worker that runs a converted model. runner.js is its other half.

import { readBundle } from "../../shared/bundle.js";
import { downloadFailed } from "../../shared/errors.js";
import { loadRuntime, ONNX } from "../../shared/runtime.js";
import { checkpoint, oneAtATime, serve } from "../../shared/worker-host.js";
import { LanguageModel } from "./language-model.js";

const PAUSE_EVERY_MS = 50;

let model;

// An aborted request runs on until its next pause, and the next must wait for that.
const inTurn = oneAtATime((method, request, { signal, emit }) => {
  let due = 0;
  const pause = async () => {
    if (performance.now() < due) return;
    emit({ type: "progress" });
    await checkpoint(signal);
    due = performance.now() + PAUSE_EVERY_MS;
  };
  return model[method](request, { emit, pause });
});

serve({
  async load({ blob, threads, mostWindow }) {
    const [ort, { Tokenizer }, { Template }] = await Promise.all([
      loadRuntime(threads),
      ...["tokenizers.js", "jinja.js", "xgrammar.js"].map(library),
    ]);
    const libraries = { ort, Tokenizer, Template, xgrammar: globalThis.xgrammar };
    const members = await readBundle(blob).catch((error) => {
      throw new DOMException(error.message, "DataError");
    });
    model = await LanguageModel.load(libraries, members, mostWindow);
    return model.window;
  },

  count: ({ conversation, open }) => model.count(conversation, { open }),

  generate: (request, call) => inTurn("generate", request, call),

  quote: (request, call) => inTurn("quote", request, call),
});

function library(name) {
  const url = new URL(name, ONNX).href;
  return import(url).catch(() => {
    throw downloadFailed(url, "the site does not serve it");
  });
}
