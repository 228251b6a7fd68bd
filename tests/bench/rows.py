"""Times `extract_all()` on a table of 2,000 rows and one of 200, with the default open model.

`python tests/bench/rows.py`. Exits with 1 on a miss.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import check

_IN_PAGE = """
import asyncio, dataclasses, datetime, time, pagelm
model = pagelm.get_model(backend="fallback", fallback=True, sampling="most-predictable")
await model.load()
Payment = dataclasses.make_dataclass(
    "Payment", [("date", datetime.date), ("description", str), ("amount", float)]
)

async def timed(text):
    began = time.perf_counter()
    rows = await model.extract_all(text, Payment)
    spent = 1000 * (time.perf_counter() - began)
    await asyncio.sleep(0.2)  # The last task is reported after it.
    return [spent, len(rows)]
"""
_WATCH = """() => {
  globalThis.longTasks = [];
  const observer = new PerformanceObserver((list) => longTasks.push(...list.getEntries()));
  observer.observe({ type: "longtask" });
}"""


def timed(tab, rows):
    lines = (
        f"{n % 28 + 1:02}/03/2026  Shop {n + rows:<14}{n * 1.37 + 1:8.2f}" for n in range(rows)
    )
    text = "\n".join(["Date        Description          Amount", *lines])
    spent, found = tab.run("await timed(text)", text=text)
    assert found == rows
    return spent


def measure():
    from playwright.sync_api import sync_playwright

    from bench.harness import Line
    from browsers import BLANK, Tab, launch, running, site_server
    from pagelm._site.cache import cache_dir
    from pagelm._site.models import DEFAULT_MODEL, resolve

    with running(site_server()) as server, sync_playwright() as playwright:
        server.model = resolve(DEFAULT_MODEL, cache_dir() / "models")
        page = launch(playwright).new_page()
        page.set_default_timeout(0)
        page.goto(server.url + BLANK)
        tab = Tab(page, server.url)
        tab.run(_IN_PAGE)
        timed(tab, 20)  # The model reads the schema once.
        page.evaluate(_WATCH)
        short, long = timed(tab, 200), timed(tab, 2000)
        longest = page.evaluate("Math.max(0, ...longTasks.map((task) => task.duration))")
    yield Line.ratio("A table of 2,000 rows", long, short, "200 rows", 3)
    found = f"{longest:.0f} ms" if longest else "under 50 ms"
    yield Line("The page's longest task meanwhile", found, "", "", "50 ms", longest <= 50)


def main():
    check.enter_venv(__file__)
    check.install_browser_if_missing()

    from bench.harness import print_table

    sys.exit(not print_table(measure()))


if __name__ == "__main__":
    main()
