// The same model in wllama, asked for a record as its own documentation would.

let wllama;

globalThis.loadWllama = async (url) => {
  const { Wllama } = await import(new URL("wllama/index.js", location.href));
  const options = { suppressNativeLog: true };
  wllama = new Wllama({ default: new URL("wllama/wllama.wasm", location.href).href }, options);
  const blob = await (await fetch(url)).blob();
  const threads = Math.min(navigator.hardwareConcurrency, 8);
  await wllama.loadModel([blob], { n_ctx: 4096, n_threads: threads, n_gpu_layers: 0 });
};

globalThis.extractWithWllama = async (text, schema) => {
  const started = performance.now();
  const system = `Extract data from the text as JSON.\n${JSON.stringify(schema)}`;
  const { choices } = await wllama.createChatCompletion({
    messages: [
      { role: "system", content: system },
      { role: "user", content: text },
    ],
    response_format: { type: "json_schema", json_schema: { name: "record", schema } },
    temperature: 0,
    cache_prompt: true,
  });
  JSON.parse(choices[0].message.content);
  return performance.now() - started;
};
