// The worker's side of worker-client.js.

/**
 * Answers each `call(name, args)` with `methods[name](args, {signal, emit})`.
 * Calls overlap wherever a method awaits; `oneAtATime` keeps apart those that must not.
 */
export function serve(methods) {
  const running = new Map();
  self.onmessage = async ({ data: { id, method, args, abort } }) => {
    if (abort) return running.get(id)?.abort();
    const controller = new AbortController();
    running.set(id, controller);
    const emit = (event) => postMessage({ id, event });
    try {
      postMessage({ id, value: await methods[method](args, { signal: controller.signal, emit }) });
    } catch (error) {
      postMessage({ id, error: described(error) });
    } finally {
      running.delete(id);
    }
  };
  self.onmessageerror = () => reportError(new Error("A call could not be read."));
}

/** `job`, made to wait until its earlier runs have ended. */
export function oneAtATime(job) {
  let last = Promise.resolve();
  return (...args) => {
    const result = last.then(() => job(...args));
    last = result.catch(() => {});
    return result;
  };
}

/** Lets waiting messages in, and throws if one was an abort. Awaiting a model's run does not. */
export async function checkpoint(signal) {
  const { port1, port2 } = new MessageChannel();
  await new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
  port1.close();
  signal.throwIfAborted();
}

// WebAssembly may throw a bare number.
function described(error) {
  const { name = "Error", message = String(error), requested, quota } = Object(error);
  return { name, message, requested, quota };
}
