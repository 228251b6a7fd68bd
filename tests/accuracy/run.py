"""Scores a real model in the page: `python tests/accuracy/run.py [FOLDER OF PUBLIC SETS]`."""

import argparse
import json
import sys
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import check

LOAD = """
model = pagelm.get_model(backend="fallback", fallback=True, sampling="most-predictable")
await model.load()
None
"""


def options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="docs/accuracy.md describes its files")
    parser.add_argument("--sets", nargs="+", help="such as receipts, requests+examples or tools")
    parser.add_argument("--first", type=int, help="score only so many cases of each set")
    parser.add_argument("--examples", type=int, help="how many a set with examples has")
    parser.add_argument("--model", help="as for `pagelm serve`; its default if left out")
    parser.add_argument("--answers", type=Path, help="a file to keep answers in and resume from")
    parser.add_argument("--mistakes", action="store_true", help="list each wrong field")
    return parser.parse_args()


@contextmanager
def page_with(model):
    from playwright.sync_api import sync_playwright

    from browsers import BLANK, Tab, launch, running, site_server

    with running(site_server()) as server, sync_playwright() as playwright:
        server.model = model
        tab = Tab(launch(playwright).new_page(), server.url)
        tab.page.goto(server.url + BLANK)
        tab.run(Path(__file__).with_name("in_page.py").read_text(encoding="utf-8") + LOAD)
        yield tab


def answer_all(model, sets, file):
    """`{set: [(case, answer)]}`. Answers that `file` has are not asked for again."""
    answers = json.loads(file.read_bytes()) if file and file.exists() else {}
    keyed = {
        name: {f"{model.name} {name} {len(case.examples)} {case.name}": case for case in cases}
        for name, cases in sets.items()
    }
    waiting = [each for cases in keyed.values() for each in cases.items() if each[0] not in answers]
    if waiting:
        with page_with(model) as tab:
            for number, (key, case) in enumerate(waiting, 1):
                answers[key] = tab.run("await answer(model, **question)", question=case.question)
                print(f"{number} of {len(waiting)}: {key}", file=sys.stderr)
                if file:
                    file.write_text(json.dumps(answers, indent=1), encoding="utf-8")
    return {
        name: [(case, answers[key]) for key, case in cases.items()] for name, cases in keyed.items()
    }


def main():
    chosen = options()
    check.enter_venv(__file__)
    check.install_browser_if_missing()

    from accuracy import report
    from accuracy.sets import all_sets
    from pagelm._site.cache import cache_dir
    from pagelm._site.models import DEFAULT_MODEL, resolve

    known = all_sets(chosen.data, chosen.examples)
    if unknown := set(chosen.sets or ()) - set(known):
        sys.exit(f"There is no set {', '.join(unknown)}. There are: {', '.join(known)}.")
    sets = {name: known[name][: chosen.first] for name in chosen.sets or known}
    model = resolve(chosen.model or DEFAULT_MODEL, cache_dir() / "models")
    answered = answer_all(model, sets, chosen.answers)
    if tools := answered.pop("tools", None):
        report.print_tools(tools)
    if answered:
        report.print_extraction(answered)
        report.print_calibration(answered)
    if chosen.mistakes:
        report.print_mistakes(answered)


if __name__ == "__main__":
    main()
