"""The rows about overhead. pagelm and its baseline are given the same scripted model."""

import json
from functools import partial

from bench.harness import PAGE, Line

_SECTION = """## Tides and the harbour

The ferry leaves at **high water**, and the `pilot` boards at the outer buoy. See the
[tide table](https://example.org/tides) before you plan a crossing, since a *spring tide* runs fast.

- Check the forecast
- Log the departure

```python
depth = chart + tide
```

"""
_ROW = {
    "type": "object",
    "properties": {
        "id": {"type": "integer"},
        "name": {"type": "string"},
        "note": {"type": "string"},
    },
    "required": ["id", "name", "note"],
}
_ROWS = {"type": "object", "properties": {"rows": {"type": "array", "items": _ROW}}}

_NEW_CHAT = """async (conversation) => {
  document.querySelector("pagelm-chat")?.remove();
  const chat = document.createElement("pagelm-chat");
  if (conversation) chat.setAttribute("conversation", conversation);
  const began = performance.now();
  document.body.append(chat);
  const shown = conversation ? "#history > *" : "#send:enabled";
  while (!chat.shadowRoot?.querySelector(shown)) await scheduler.postTask(() => {}, { delay: 1 });
  chat.offsetHeight;
  return performance.now() - began;
}"""
_ASK_CHAT = """async (expected) => {
  const chat = document.querySelector("pagelm-chat");
  chat.shadowRoot.getElementById("input").value = "Go";
  const observer = new PerformanceObserver((list) => longTasks.push(...list.getEntries()));
  observer.observe({ type: "longtask" });
  const began = performance.now();
  const { detail } = await new Promise((resolve) => {
    chat.addEventListener("pagelm-result", resolve);
    chat.addEventListener("pagelm-error", resolve);
    chat.shadowRoot.getElementById("send").click();
  });
  const elapsed = performance.now() - began;
  await new Promise((resolve) => setTimeout(resolve, 200)); // The last task is reported after it.
  observer.disconnect();
  if (detail.text !== expected) throw new Error(`The chat gave another answer: ${detail.message}`);
  return elapsed;
}"""
_MIXED_SCRIPT = """() => {
  let calls = 0;
  const everyOther = (...error) => (calls++ % 2 ? ["ok"] : ["o", new DOMException(...error)]);
  const call = { callID: "1", name: "add", arguments: { a: 1, b: 2 } };
  const replies = {
    tool: () => [{ type: "tool-call", value: call }],
    stall: () => ["o", null],
    permanent: () => [new DOMException("kErrorNonRetryableError", "UnknownError")],
    transient: () => everyOther("kErrorRetryableError", "UnknownError"),
    destroyed: () =>
      everyOther("The model execution session has been destroyed.", "InvalidStateError"),
  };
  script.reply = (input) => (Object.hasOwn(replies, input) ? replies[input]() : ['{"n":', "1}"]);
}"""


def _answer(tab, text, size, pace="ready"):
    tab.page.evaluate("(given) => script.answer(...given)", [text, size, pace])


def _baseline(tab, name, *arguments):
    return tab.page.evaluate(f"(given) => baselines.{name}(...given)", list(arguments))


def _job(tab, name, *arguments):
    return tab.run(f"await {name}(*given)", given=arguments)


def chunks(bench):
    text = "word" * 5000
    with bench.tab() as tab:
        _answer(tab, text, 4)
        ours, peer, raw = bench.medians(
            partial(_job, tab, "stream_text", text),
            partial(_baseline, tab, "peerText", text),
            partial(_baseline, tab, "rawText", text),
        )
    work = f"5,000 text chunks, all ready (raw JavaScript: {raw:.0f} ms)"
    yield Line.ratio(work, ours, peer, "peer", 0.25)


def relay(bench):
    text = "word" * 5000
    with bench.tab() as tab:
        worker = tab.start_worker()
        worker.run((PAGE / "jobs.py").read_text(encoding="utf-8"))
        for pace, arriving in (("ready", "all ready"), ("task", "one a task")):
            _answer(tab, text, 4, pace)
            sides = (partial(_job, side, "stream_text", text) for side in (worker, tab))
            work = f"5,000 text chunks through the relay to a worker, {arriving}"
            yield Line.ratio(work, *bench.medians(*sides), "main thread", 2)


def chat(bench):
    text = (_SECTION * 100)[:20_000].strip()
    with bench.tab() as tab:
        _answer(tab, text, 20, pace=100)
        tab.page.evaluate("globalThis.longTasks = []")

        def ask():
            tab.page.evaluate(_NEW_CHAT)
            return tab.page.evaluate(_ASK_CHAT, text)

        times = bench.medians(ask, partial(_baseline, tab, "rawIntoPage", text), warm_up=False)
        long_tasks = tab.page.evaluate("longTasks.map((task) => task.duration)")
    work = "100 chunks a second into `<pagelm-chat>`, 20 KB"
    yield Line.ratio(work, *times, "raw JavaScript", 1.02)
    found = f"{len(long_tasks)}, up to {max(long_tasks):.0f} ms" if long_tasks else "none"
    yield Line("Tasks over 50 ms in all those runs", found, "", "", "none", not long_tasks)


def _object_of(size):
    rows = []
    while len(text := json.dumps({"rows": rows}, separators=(",", ":"))) < size:
        rows.append({"id": len(rows), "name": f"Item {len(rows)}", "note": "Kept dry and cool."})
    return text


def partials(bench):
    large, small, schema = _object_of(18_000), _object_of(1_800), json.dumps(_ROWS)
    with bench.tab() as tab:

        def measure(side, name, text, pace):
            _answer(tab, text, 4, pace)
            return side(tab, name, text, schema)

        for pace, arriving in (("ready", "all ready"), ("task", "one a task")):
            ours, tenth, peer = bench.medians(
                partial(measure, _job, "stream_object", large, pace),
                partial(measure, _job, "stream_object", small, pace),
                partial(measure, _baseline, "peerObject", large, pace),
            )
            work = f"An 18 KB object with partial values, 4-character chunks, {arriving}"
            yield Line.ratio(work, ours, peer, "peer", 0.25)
            yield Line.ratio("The same, beside a tenth of the size", ours, tenth, "1.8 KB", 12)


def turns(bench):
    questions = [f"Question {n}: " + "what else should I know about tides? " * 5 for n in range(20)]
    with bench.tab() as tab:
        _answer(tab, "There are two a day, and they follow the moon. " * 4, 4)
        _job(tab, "take_turns", ["The first call also probes the model."])

        def fed(side, name):
            tab.page.evaluate("script.fed = 0")
            side(tab, name, questions)
            return tab.page.evaluate("script.fed")

        ours, peer = fed(_job, "take_turns"), fed(_baseline, "peerTurns")
    new = len("".join(questions))
    work = f"Text fed to the model over 20 turns (peer: {peer / new:.1f} x)"
    yield Line.ratio(work, ours, new, "the new text", 1.1, unit="characters")


def soak(bench):
    with bench.tab() as tab:
        tab.page.evaluate(_MIXED_SCRIPT)
        tab.run("pyodide_js._module.enable_pyproxy_allocation_tracing()")
        devtools = tab.page.context.new_cdp_session(tab.page)

        def census_after(calls):
            _job(tab, "mixed_calls", calls)
            for _ in range(2):  # Each side's collector frees objects of the other.
                devtools.send("HeapProfiler.collectGarbage")
                counts = _job(tab, "census")
            return counts | {"js": devtools.send("Runtime.getHeapUsage")["usedSize"]}

        before, after = census_after(200), census_after(2000)
    for name in ("sessions", "proxies"):
        work, more = f"Live {name} after 2,000 mixed calls", after[name] - before[name]
        yield Line(work, str(after[name]), f"warm: {before[name]}", f"{more:+}", "+0", more <= 0)
    for name, heap in (("python", "Python"), ("js", "JavaScript")):
        old, new = before[name] / 1e6, after[name] / 1e6
        figures = f"{new:.1f} MB", f"warm: {old:.1f} MB", f"{new - old:+.2f} MB"
        yield Line(f"{heap}'s heap after them", *figures, "+5 MB", new - old < 5)


def history(bench):
    with bench.tab() as tab:
        _answer(tab, _SECTION, 1000)
        for length in (2000, 200):
            stored = tab.run(
                "await take_turns(questions, id=name, store=pagelm.IndexedDBStore())",
                questions=[f"Question {n}" for n in range(length // 2)],
                name=str(length),
            )
            assert stored == length
        times = bench.medians(*(partial(tab.page.evaluate, _NEW_CHAT, n) for n in ("2000", "200")))
    yield Line.ratio("Opening and showing 2,000 messages", *times, "200 messages", 12)
