"""The rows about how long Python takes to start."""

import json
from pathlib import Path

from bench.harness import Line
from browsers import throttle
from pagelm._core import rpds_stand_in

_SCHEMA = '{"type": "object", "properties": {"n": {"type": "integer"}}}'
_OURS = f'import pagelm\nassert not pagelm.Schema({_SCHEMA}).is_valid({{"n": "1"}})\n'
# Stock jsonschema cannot be imported without rpds either.
_STOCK = f"""
open("rpds.py", "w").write({Path(rpds_stand_in.__file__).read_text(encoding="utf-8")!r})
import jsonschema
assert not jsonschema.Draft202012Validator({_SCHEMA}).is_valid({{"n": "1"}})
"""
_READY = 'import js\njs.document.documentElement.dataset.ready = ""'

_NOTE_READY = """
  globalThis.ready = new Promise((resolve) =>
    new MutationObserver(() => resolve(performance.now()))
      .observe(document, { subtree: true, attributeFilter: ["data-ready"] }));
"""
_SNAPSHOT_KEPT = """async () => {
  const { keptSnapshot } = await import("./snapshot.js");
  while (!(await keptSnapshot()));
}"""


def _add_pages(server):
    stock = "./" + next(
        n for n in server.site if n.startswith("static/") and n.endswith("/pyodide.mjs")
    )
    config = {"interpreter": stock, "packages": ["jsonschema"], "packages_cache": "passthrough"}
    pages = {
        "ours.html": f"""<script type="module">
            import {{ boot }} from "./pagelm.js";
            (await boot()).runPython({json.dumps(_OURS + _READY)});
        </script>""",
        "stock.html": f"""<script type="module">
            import {{ loadPyodide }} from "{stock}";
            const pyodide = await loadPyodide({{ packages: ["jsonschema"] }});
            pyodide.runPython({json.dumps(_STOCK + _READY)});
        </script>""",
        "stock-pyscript.html": f"""<script type="module" src="pyscript/core.js"></script>
            <script type="py" config='{json.dumps(config)}'>{_STOCK + _READY}</script>""",
    }
    server.site |= {name: f"<!doctype html>{html}".encode() for name, html in pages.items()}


def _visit(page, url):
    page.goto("about:blank")
    page.goto(url, wait_until="commit")
    return page.evaluate("ready")


def _returning(bench, ours, stock):
    _add_pages(bench.server)
    with bench.page() as page:
        page.add_init_script(_NOTE_READY)
        _visit(page, bench.server.url + ours)
        page.evaluate(_SNAPSHOT_KEPT)
        return bench.medians(
            lambda: _visit(page, bench.server.url + ours),
            lambda: _visit(page, bench.server.url + stock),
        )


def start(bench):
    times = _returning(bench, "ours.html", "stock.html")
    work = "Navigation to a first validation, returning visitor"
    yield Line.ratio(work, *times, "stock Pyodide", 0.25)


def app(bench):
    times = _returning(bench, "index.html", "stock-pyscript.html")
    yield Line.ratio("The app ready, through PyScript", *times, "stock PyScript", 0.4)


def first_visit(bench):
    _add_pages(bench.server)
    megabytes = {}

    def visit(name):
        with bench.page() as page:
            page.add_init_script(_NOTE_READY)
            throttle(page, megabits=20)
            elapsed = _visit(page, bench.server.url + name)
            sizes = "performance.getEntries().map((entry) => entry.transferSize ?? 0)"
            megabytes[name] = sum(page.evaluate(sizes)) / 1e6
            return elapsed

    times = bench.medians(lambda: visit("ours.html"), lambda: visit("stock.html"), warm_up=False)
    sizes = f"{megabytes['ours.html']:.1f} MB; stock {megabytes['stock.html']:.1f} MB"
    yield Line.ratio(f"First visit at 20 Mbit/s ({sizes})", *times, "stock Pyodide", 1)
