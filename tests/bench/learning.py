"""Times learning and a long document, with the default open model.

`python tests/bench/learning.py FOLDER OF PUBLIC SETS`. Exits with 1 on a miss.
"""

import json
import sys
from pathlib import Path
from statistics import mean

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import check

TIMED = """
started = time.monotonic()
await model.extract(text, schema, examples=examples[:count])
1000 * (time.monotonic() - started)
"""
PAGES = 20


def cases_in(file):
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


async def contract(folder):
    """The first one whose text is as long as twenty usual pages."""
    import pagelm

    for case in cases_in(folder / "contracts.jsonl"):
        if len(text := await pagelm.read_document(folder / case["file"])) > PAGES * 2500:
            return str(text), case["schema"]
    raise LookupError("No contract is long enough.")


def measure(folder):
    import asyncio

    from playwright.sync_api import sync_playwright

    from bench.extraction import PAGE, tab_at
    from bench.harness import Line
    from browsers import BLANK, running, site_server
    from pagelm._site.cache import cache_dir
    from pagelm._site.models import DEFAULT_MODEL, resolve

    long_text, long_schema = asyncio.run(contract(folder))
    receipts, shown = (cases_in(folder / f"receipts{n}.jsonl") for n in ("", "-examples"))
    pairs = [(each["text"], each["expected"]) for each in shown]
    pairs += [(f"{text}\nCOPY", value) for text, value in pairs]
    schema, texts = receipts[0]["schema"], [each["text"] for each in receipts[:21]]
    with running(site_server()) as server, sync_playwright() as playwright:
        server.model = resolve(DEFAULT_MODEL, cache_dir() / "models")
        with tab_at(playwright, server.url, BLANK) as tab:
            tab.run((PAGE / "extraction.py").read_text("utf-8"), examples=pairs)

            def timed(text, count=0, schema=schema):
                return tab.run(TIMED, text=text, schema=schema, count=count)

            tab.run("await load()")
            timed(texts[0])
            unaided = mean(map(timed, texts[1:6]))
            # The ranker is sure of an example's own text, so these two times are its alone.
            many, one_more = timed(pairs[0][0], 199), timed(pairs[0][0], 200)
            timed(pairs[0][0], 100)
            taught = mean(timed(text, 100) for text in texts[6:])
            long = timed(long_text, schema=long_schema)
            longest = tab.run("longest_task()")
    yield Line("Learning 199 examples", f"{many:,.0f} ms", "", "", "10 s", many < 10_000)
    yield Line("One more", f"{one_more:,.0f} ms", "", "", "1 s", one_more < 1000)
    yield Line.ratio("A receipt with 100 examples", taught, unaided, "without", 0.33)
    yield Line.ratio(f"A contract of {len(long_text):,} characters", long, unaided, "a receipt", 3)
    task = f"{longest:.0f} ms" if longest else "none"
    yield Line("Tasks over 50 ms meanwhile", task, "", "", "none", not longest)


def main():
    check.enter_venv(__file__)
    check.install_browser_if_missing()

    from bench.harness import print_table

    sys.exit(not print_table(measure(Path(sys.argv[1]))))


if __name__ == "__main__":
    main()
