"""Times `extract_all()` with the default open model, beside an earlier commit.

`python tests/bench/rows.py TABLES.jsonl`. Exits with 1 on a miss. The earlier commit takes minutes.
"""

import argparse
import base64
import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import check
from bench.extraction import served, tab_at

# The last commit in which the model wrote every row.
EARLIER = "5c9089c"
PAYMENT = {
    "type": "object",
    "properties": {
        "date": {"type": "string", "format": "date"},
        "description": {"type": "string"},
        "amount": {"type": "number"},
    },
    "required": ["date", "description", "amount"],
}
_IN_PAGE = """
import asyncio, base64, json, time, warnings, pagelm
warnings.simplefilter("ignore")
model = pagelm.get_model(backend="fallback", fallback=True, sampling="most-predictable")
await model.load()

async def timed(encoded, name, schema):
    document = await pagelm.read_document(base64.b64decode(encoded), name=name)
    began = time.perf_counter()
    rows = await model.extract_all(document, json.loads(schema))
    spent = 1000 * (time.perf_counter() - began)
    await asyncio.sleep(0.2)  # The last task is reported after it.
    return [spent, len(rows)]
"""
_WATCH = """() => {
  globalThis.longTasks = [];
  const observer = new PerformanceObserver((list) => longTasks.push(...list.getEntries()));
  observer.observe({ type: "longtask" });
}"""


def options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, help="as docs/accuracy.md describes it")
    parser.add_argument("--against", default=EARLIER, help="the commit to compare with")
    return parser.parse_args()


def job(data, name, schema):
    return [base64.b64encode(data).decode(), name, json.dumps(schema)]


def table(rows):
    lines = (
        f"{n % 28 + 1:02}/03/2026  Shop {n + rows:<14}{n * 1.37 + 1:8.2f}" for n in range(rows)
    )
    text = "\n".join(["Date        Description          Amount", *lines])
    return job(text.encode(), "table.txt", PAYMENT)


def measure(chosen):
    from playwright.sync_api import sync_playwright

    from bench.harness import Line
    from browsers import BLANK, running, site_server
    from pagelm._site.cache import cache_dir
    from pagelm._site.models import DEFAULT_MODEL, resolve

    cases = map(json.loads, chosen.tables.read_text("utf-8").splitlines())
    longest = max(cases, key=lambda case: len(case["expected"]))
    file = chosen.tables.parent / longest["file"]
    statement = job(file.read_bytes(), file.name, longest["schema"])
    with running(site_server()) as server, sync_playwright() as playwright:
        server.model = resolve(DEFAULT_MODEL, cache_dir() / "models")
        with tab_at(playwright, server.url, BLANK) as tab:
            tab.run(_IN_PAGE)
            ours, _ = tab.run("await timed(*job)", job=statement)
            tab.run("await timed(*job)", job=table(20))  # The model reads the schema once.
            tab.page.evaluate(_WATCH)
            (short, few), (long, many) = (
                tab.run("await timed(*job)", job=table(rows)) for rows in (200, 2000)
            )
            task = tab.page.evaluate("Math.max(0, ...longTasks.map((task) => task.duration))")
        assert (few, many) == (200, 2000)
        yield Line.ratio("A table of 2,000 rows", long, short, "200 rows", 3)
        found = f"{task:.0f} ms" if task else "none"
        yield Line("Tasks over 50 ms while its rows are copied", found, "", "", "none", not task)
        with served(chosen.against) as url, tab_at(playwright, url, "examples/pyodide.html") as tab:
            tab.run(_IN_PAGE)
            earlier, _ = tab.run("await timed(*job)", job=statement)
        work = f"A statement of {len(longest['expected'])} rows"
        yield Line.ratio(work, ours, earlier, chosen.against, 0.2)


def main():
    chosen = options()
    check.enter_venv(__file__)
    check.install_browser_if_missing()

    from bench.harness import print_table

    sys.exit(not print_table(measure(chosen)))


if __name__ == "__main__":
    main()
