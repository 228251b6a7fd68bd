// What pagelm is measured against: raw JavaScript, and the peer. Each gives milliseconds.
import { browserAI } from "@browser-ai/core";
import { Output, jsonSchema, streamText } from "ai";

const timed = (work) => async (expected, ...rest) => {
  const began = performance.now();
  const result = await work(...rest);
  const elapsed = performance.now() - began;
  const text = typeof result === "string" ? result : JSON.stringify(result);
  if (text !== expected) throw new Error(`The baseline gave another answer: ${text.slice(0, 80)}`);
  return elapsed;
};

const model = browserAI();
const onError = ({ error }) => reportError(error);

async function join(chunks) {
  let text = "";
  for await (const chunk of chunks) text += chunk;
  return text;
}

globalThis.baselines = {
  rawText: timed(async () => join((await LanguageModel.create()).promptStreaming("Go"))),

  rawIntoPage: timed(async () => {
    const box = document.body.appendChild(document.createElement("p"));
    for await (const chunk of (await LanguageModel.create()).promptStreaming("Go")) box.append(chunk);
    box.remove();
    return box.textContent;
  }),

  peerText: timed(() => join(streamText({ model, prompt: "Go", onError }).textStream)),

  peerObject: timed(async (schema) => {
    const output = Output.object({ schema: jsonSchema(JSON.parse(schema)) });
    const result = streamText({ model, prompt: "Go", output, onError });
    for await (const _ of result.partialOutputStream);
    return result.output;
  }),

  async peerTurns(questions) {
    const messages = [];
    for (const content of questions) {
      messages.push({ role: "user", content });
      const answer = await streamText({ model, messages, onError }).text;
      messages.push({ role: "assistant", content: answer });
    }
  },
};
