"""The plumbing between a page and a model's worker."""

WORKER = b"""
import { checkpoint, serve } from "./models/shared/worker-host.js";
import { inputTooLarge } from "./models/shared/errors.js";
let stopped = 0;
serve({
  count(to, { emit }) { for (let n = 1; n <= to; n++) emit(n); return "done"; },
  refuse() { throw inputTooLarge(9, 5); },
  async spin(_, { signal, emit }) {
    emit();
    try { for (;;) await checkpoint(signal); } finally { stopped += 1; }
  },
  stopped: () => stopped,
  die: () => new Promise(() => setTimeout(() => { throw new Error("Out of luck"); })),
});
"""
CALLS = """async () => {
  const { WorkerClient } = await import("./models/shared/worker-client.js");
  const start = (name) => new WorkerClient(new URL(name, location));
  const failure = (promise) => promise.catch((e) => [e.name, e.message, e.requested, e.quota]);
  const [worker, events, stop] = [start("test-worker.js"), [], new AbortController()];
  const seen = { events };
  seen.value = await worker.call("count", 3, { onEvent: (event) => events.push(event) });
  seen.refused = await failure(worker.call("refuse"));
  const spinning = worker.call("spin", null, { signal: stop.signal, onEvent: () => stop.abort() });
  seen.aborted = await failure(spinning);
  while (!(await worker.call("stopped")));
  seen.died = await failure(worker.call("die"));
  seen.later = await failure(worker.call("count", 1));
  seen.missing = await failure(start("missing.js").call("count"));
  seen.idle = await failure(start("models/shared/errors.js").call("count"));
  document.head.append(Object.assign(document.createElement("meta"),
    { httpEquiv: "Content-Security-Policy", content: "worker-src 'none'" }));
  seen.blocked = await failure(start("test-worker.js").call("count", 1));
  return seen;
}"""


def test_every_call_ends_with_a_value_or_a_clear_error(open_page, server, monkeypatch):
    monkeypatch.setitem(server.site, "test-worker.js", WORKER)
    seen = open_page(boot=False).page.evaluate(CALLS)

    assert (seen["events"], seen["value"]) == ([1, 2, 3], "done")
    assert seen["refused"] == ["QuotaExceededError", "The input is too large.", 9, 5]
    assert seen["aborted"][0] == "AbortError"
    assert "Out of luck" in seen["died"][1]
    assert seen["later"] == seen["died"]
    assert "could not start" in seen["missing"][1]
    assert "serves nothing" in seen["idle"][1]
    assert "was blocked" in seen["blocked"][1]
