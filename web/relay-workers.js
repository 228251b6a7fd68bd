// Offers the relay to this page's own workers, and to no others.
//
// Every tab of an origin hears a BroadcastChannel, and only a worker's own postMessage() shows whose
// it is. So the relay listens to each `Worker` that the page starts, listens to or posts to. It
// listens first, so the page's own listeners do not see pagelm's one message.
import { holdAddress, Visit } from "./relay.js";

export function serveWorkers(bridge) {
  if (!navigator.locks) return; // An insecure origin, which has no built-in model either.
  let unserved = 0;
  // A worker asks this first, so that it posts nothing to a page that does not expect it.
  const current = holdAddress(
    () => `pagelm-relay ${crypto.randomUUID()}`,
    (name) => {
      const channel = new BroadcastChannel(name);
      channel.postMessage(unserved > 0);
      channel.close();
    },
  );
  onEachWorker(() => {
    unserved += 1;
    return (event) => {
      if (!event.data?.pagelmWorker) return;
      event.stopImmediatePropagation();
      const relay = current();
      unserved -= 1;
      relay.closed.then(() => (unserved += 1));
      new Visit(bridge, event.ports[0], event.data.pagelmWorker, relay);
    };
  });
}

/** `makeListener()` is called once for each, and gives the listener for its messages. */
function onEachWorker(makeListener) {
  const [{ prototype }, seen] = [Worker, new WeakSet()];
  const { addEventListener, postMessage } = prototype;
  const onmessage = Object.getOwnPropertyDescriptor(prototype, "onmessage");
  // The constructor is not enough: a library that was loaded earlier has already subclassed it.
  const noticing = (method) =>
    function (...given) {
      if (!seen.has(this)) addEventListener.call(this, "message", makeListener());
      seen.add(this);
      return method.apply(this, given);
    };
  prototype.addEventListener = noticing(addEventListener);
  prototype.postMessage = noticing(postMessage);
  if (onmessage?.set) {
    Object.defineProperty(prototype, "onmessage", { ...onmessage, set: noticing(onmessage.set) });
  }
  globalThis.Worker = new Proxy(Worker, {
    construct(...given) {
      const worker = Reflect.construct(...given);
      noticing(() => {}).call(worker);
      return worker;
    },
  });
}
