"""Measure pagelm beside its baselines, and print a Markdown table. Exits with 1 on a miss."""

import argparse
import os
import platform
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import check


def main():
    check.enter_venv(__file__)
    check.install_browser_if_missing()
    measure()


def measure():
    from playwright.sync_api import sync_playwright

    from bench import documents, open_model, starting, streaming
    from bench.harness import Bench, print_table
    from browsers import launch, running, site_server

    every_row = (
        *(starting.start, starting.app, starting.first_visit),
        *(streaming.chunks, streaming.relay, streaming.chat, streaming.partials, streaming.turns),
        documents.long_pdfs,
        *(open_model.open_chat, open_model.open_extract, streaming.soak, streaming.history),
    )
    rows = {row.__name__.replace("_", "-"): row for row in every_row}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(rows)}")
    parser.add_argument("--repeats", type=int, default=5, help="runs behind each median")
    options = parser.parse_args()
    if unknown := set(options.rows) - rows.keys():
        parser.error(f"no row is named {unknown.pop()}; choose from {', '.join(rows)}")
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")

    with running(site_server()) as server, sync_playwright() as playwright:
        bench = Bench(launch(playwright), server, options.repeats)
        print(f"Chromium {bench.browser.version}, {os.cpu_count()} cores, {platform.platform()}\n")
        lines = (line for name in options.rows or rows for line in rows[name](bench))
        sys.exit(not print_table(lines))


if __name__ == "__main__":
    main()
