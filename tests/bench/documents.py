"""The rows about reading files."""

import base64

from bench.harness import Line
from browsers import BLANK, Tab
from sample_files import long_pdf

_WATCH = """() => {
  globalThis.longTasks = [];
  const observer = new PerformanceObserver((list) => longTasks.push(...list.getEntries()));
  observer.observe({ type: "longtask" });
}"""
_READ = """
began = time.perf_counter()
document = await pagelm.read_document(data, name="long.pdf")
seconds = time.perf_counter() - began
await asyncio.sleep(0.2)  # The last task is reported after it.
[seconds, len(document.page_starts)]
"""


def long_pdfs(bench):
    """One run each, in a fresh page, with the start of the worker and the fetch of PDFium."""
    for pages in (100, 1000):
        with bench.page() as page:
            page.goto(bench.server.url + BLANK)
            tab = Tab(page, bench.server.url)
            tab.run(
                "import asyncio, base64, time, pagelm\ndata = base64.b64decode(encoded)",
                encoded=base64.b64encode(long_pdf(pages)).decode(),
            )
            page.evaluate(_WATCH)
            seconds, read = tab.run(_READ)
            longest = page.evaluate("Math.max(0, ...longTasks.map((task) => task.duration))")
        assert read == pages
        work = f"The page's longest task while {pages:,} pages of PDF are read, in {seconds:.1f} s"
        found = f"{longest:.0f} ms" if longest else "under 50 ms"
        yield Line(work, found, "", "", "50 ms", longest <= 50)
