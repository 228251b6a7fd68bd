// @ts-check
// Runs the page's decoder on native onnxruntime. Each line in is a request, and each line out its answer.

import fs from "node:fs";
import { createRequire } from "node:module";
import readline from "node:readline";
import { pathToFileURL } from "node:url";

const [folder, modules, file] = process.argv.slice(2);
const require = createRequire(`${modules}/`);
/** @param {string} name */
const from = (name) => import(pathToFileURL(`${folder}/${name}`).href);

const { Tensor, InferenceSession } = require("onnxruntime-node");
/** @param {ArrayBuffer} graph */
const create = (graph) => InferenceSession.create(Buffer.from(graph), { intraOpNumThreads: 1 });
Object.assign(globalThis, { self: globalThis, require, __dirname: folder });
const libraries = {
  ort: { Tensor, InferenceSession: { create } },
  xgrammar: require(`${folder}/xgrammar.cjs`),
  ...(await from("tokenizers.js")),
  ...(await from("jinja.js")),
};
const { readBundle } = await from("models/shared/bundle.js");
const { LanguageModel } = await from("models/language/onnx/language-model.js");
const model = await LanguageModel.load(libraries, await readBundle(await fs.openAsBlob(file)), 4096);

for await (const line of readline.createInterface({ input: process.stdin })) {
  /** @type {object[]} */
  const items = [];
  const request = { ...JSON.parse(line), temperature: 0, mostTokens: 400, reusePrefix: true };
  const listener = { emit: items.push.bind(items), pause() {} };
  const last = await model.quote(request, listener).catch((/** @type {Error} */ error) => ({ error: error.message }));
  console.log(JSON.stringify([...items, last]));
}
