// Runs an embedding bundle, as `_site/models/embedding.py` packs it.

import { Tokenizer } from "../../onnx/tokenizers.js";
import { readBundle } from "../shared/bundle.js";
import { loadRuntime } from "../shared/runtime.js";
import { checkpoint, oneAtATime, serve } from "../shared/worker-host.js";
import { POOLINGS, unitSum, windows } from "./vectors.js";

let model;

serve({
  async load({ blob, threads }) {
    const ort = await loadRuntime(threads);
    model = await open(ort, blob).catch((error) => {
      throw new DOMException(error.message ?? String(error), "DataError");
    });
  },

  async embed(texts, { signal, emit }) {
    for (const text of texts) emit(await embed(text, signal));
  },
});

async function open(ort, blob) {
  const members = await readBundle(blob);
  const json = (name) => new Response(members.get(name)).json();
  const settings = await json("pagelm-model.json");
  if (settings.kind !== "embedding") throw new Error("It is not an embedding model.");
  const tokenizer = new Tokenizer(await json("tokenizer.json"), await json("tokenizer_config.json"));
  const session = await ort.InferenceSession.create(await members.get("model.onnx").arrayBuffer());
  return { ...settings, ort, tokenizer, session };
}

async function embed(text, signal) {
  const { ids } = model.tokenizer.encode(model.lowercase ? text.toLowerCase() : text);
  const prefix = model.tokenizer.encode(model.prefix ?? "").ids.slice(1, -1);
  const parts = [];
  for (const window of windows(ids, model.window, prefix)) {
    await checkpoint(signal);
    parts.push({ vector: await read(window), weight: window.length });
  }
  return unitSum(parts);
}

// Never a batch: the graph rounds its activations by the largest in its whole input, so a text's
// vector would depend on its neighbours.
const read = oneAtATime(async (ids) => {
  const { ort, session, pooling } = model;
  const values = {
    input_ids: ids,
    attention_mask: ids.map(() => 1),
    token_type_ids: ids.map(() => 0),
  };
  const tensor = (name) => new ort.Tensor("int64", values[name], [1, ids.length]);
  const inputs = Object.fromEntries(session.inputNames.map((name) => [name, tensor(name)]));
  const { data, dims } = (await session.run(inputs))[session.outputNames[0]];
  const rows = ids.map((_, row) => data.subarray(row * dims[2], (row + 1) * dims[2]));
  return POOLINGS[pooling](rows);
});
