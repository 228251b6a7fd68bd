"""Scores extraction with a real model in the page: `python tests/accuracy/run.py`."""

import argparse
import hashlib
import json
import sys
import time
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import check

ROOT = Path(__file__).resolve().parents[2]
WORDING_FILES = ("prompting/extraction.py", "schema/describe/field_list.py", "schema/unstated.py")

IN_PAGE = """
import json, pagelm

model = pagelm.get_model(backend="fallback", fallback=True, sampling="most-predictable")
await model.load()

async def extract(text, schema):
    try:
        return json.dumps(await model.extract(text, schema))
    except pagelm.OutputError:
        return ""

async def plain(text, schema):
    outline = pagelm.Schema(schema).outline
    prompt = f"Extract data from this text. Reply with JSON only:\\n{outline}\\n\\nText: {text}"
    async with model.stream(prompt) as stream:
        async for _ in stream:
            if len(stream.text) > 1000:  # Several times the longest right answer.
                break
    return stream.text
"""


def options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="as for `pagelm serve`; its default if left out")
    parser.add_argument("--answers", type=Path, help="a file to keep answers in and resume from")
    parser.add_argument("--minutes", type=float, help="start no case after this long")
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
        tab.run(IN_PAGE)
        yield tab


def answer_key(model, method, case):
    """A kept answer counts only while the model, the case and the wording are the same."""
    wording = [(ROOT / "pysrc/pagelm/_core" / name).read_text("utf-8") for name in WORDING_FILES]
    parts = [model.name, method, case.text, case.schema, wording if method == "extract" else ""]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def main():
    chosen = options()
    check.enter_venv(__file__)
    check.install_browser_if_missing()

    from accuracy import held_out, tuning
    from accuracy.report import print_report
    from pagelm._site.cache import cache_dir
    from pagelm._site.models import DEFAULT_MODEL, resolve

    model = resolve(chosen.model or DEFAULT_MODEL, cache_dir() / "models")
    parts = {"held out": held_out.CASES, "tuning": tuning.CASES}
    jobs = {
        answer_key(model, method, case): (method, case)
        for method in ("extract", "plain")
        for cases in parts.values()
        for case in cases
    }
    resumes = chosen.answers and chosen.answers.exists()
    answers = json.loads(chosen.answers.read_bytes()) if resumes else {}
    deadline = time.monotonic() + 60 * (chosen.minutes or float("inf"))
    if waiting := [key for key in jobs if key not in answers]:
        with page_with(model) as tab:
            while waiting and time.monotonic() < deadline:
                method, case = jobs[key := waiting.pop(0)]
                source = f"await {method}(text, schema)"
                answers[key] = tab.run(source, text=case.text, schema=case.schema)
                print(f"{method}: {case.name} ({len(waiting)} to go)", file=sys.stderr)
                if chosen.answers:
                    chosen.answers.write_text(json.dumps(answers, indent=1), encoding="utf-8")
    by_case = {(method, case.name): answers.get(key) for key, (method, case) in jobs.items()}
    print_report(parts, by_case, mistakes=chosen.mistakes)
    if waiting:
        sys.exit(f"{len(waiting)} answers are still missing from this table.")


if __name__ == "__main__":
    main()
