"""Scores classify() in the page: `python tests/accuracy/sorting.py FOLDER OF PUBLIC SETS`."""

import argparse
import json
import random
import sys
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import check

EXAMPLES_A_LABEL = 5
IN_PAGE = """
import time, pagelm
from pagelm.backends import Embedder
from pagelm.testing import ScriptedModel

class Absent(Embedder):
    async def availability(self):
        return "unavailable"

    async def embed(self, texts):
        raise NotImplementedError

def first_label(request):
    return {"label": request.constraint["properties"]["label"]["enum"][0]}

open_model = dict(backend="fallback", fallback=True, sampling="most-predictable")
options = {
    "embeddings": dict(backend=ScriptedModel(availability="unavailable")),
    "both": open_model,
    "language model": dict(open_model, embedder=Absent()),
    "routing": dict(backend=ScriptedModel(default=first_label)),
}
await pagelm.get_model().load(task="classify")

async def sort(loaded, texts, labels, examples):
    '''With a new model, so that the time covers the labels and the examples too.'''
    model, began = pagelm.get_model(**options[loaded]), time.perf_counter()
    verdicts = [vars(await model.classify(text, labels, examples=examples)) for text in texts]
    return verdicts, time.perf_counter() - began
"""


def options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has tickets.jsonl and tickets-examples.jsonl")
    parser.add_argument("--model", help="as for `pagelm serve`; its default if left out")
    parser.add_argument("--embedding-model", help="likewise")
    parser.add_argument(
        "--loaded",
        nargs="+",
        choices=["embeddings", "both", "language model"],
        default=["embeddings", "both", "language model"],
        help="which models to score with",
    )
    parser.add_argument("--sets", nargs="+", help="such as tickets, tickets+examples or urgency")
    parser.add_argument("--seed", type=int, help="draw the examples at random, not from the top")
    return parser.parse_args()


def read_tickets(file):
    """`{label: texts}`."""
    found = {}
    for line in file.read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        [(field, label)] = case["expected"].items()
        found = found or {each: [] for each in case["schema"]["properties"][field]["enum"]}
        found[label].append(case["text"])
    return found


def all_sets(folder, seed):
    """`{name: ({label: texts}, examples)}`."""
    from accuracy import sorting_cases as ours

    tickets, examples = read_tickets(folder / "tickets.jsonl"), []
    for label, texts in read_tickets(folder / "tickets-examples.jsonl").items():
        if seed is not None:
            random.Random(seed).shuffle(texts)
        examples += [(text, label) for text in texts[:EXAMPLES_A_LABEL]]
    return {
        "tickets": (tickets, []),
        "tickets+examples": (tickets, examples),
        "support": (ours.SUPPORT, []),
        "news": (ours.NEWS, []),
        "sentiment": (ours.SENTIMENT, []),
        "urgency": (ours.URGENCY, []),
    }


@contextmanager
def page_with(chosen):
    from playwright.sync_api import sync_playwright

    from browsers import BLANK, Tab, launch, running, site_server
    from pagelm._site import models
    from pagelm._site.cache import cache_dir

    folder = cache_dir() / "models"
    with running(site_server()) as server, sync_playwright() as playwright:
        server.model = models.resolve(chosen.model or models.DEFAULT_MODEL, folder)
        if chosen.embedding_model:
            server.embedding = models.resolve_embedding(chosen.embedding_model, folder)
        tab = Tab(launch(playwright).new_page(), server.url)
        tab.page.goto(server.url + BLANK)
        tab.run(IN_PAGE)
        if chosen.loaded != ["embeddings"]:
            tab.run("await pagelm.get_model(**open_model).load()\nNone")
        yield tab


def score(tab, loaded, cases, examples):
    """The cells of a row of the table."""
    texts = [text for each in cases.values() for text in each]
    truths = [label for label, each in cases.items() for _ in each]
    source = "await sort(loaded, texts, labels, examples)"
    verdicts, seconds = tab.run(
        source, loaded=loaded, texts=texts, labels=list(cases), examples=examples
    )
    right = [each["label"] == truth for each, truth in zip(verdicts, truths, strict=True)]
    confidences = [each["confidence"] for each in verdicts]
    sure = ["", ""]
    if None not in confidences:
        ranked = sorted(zip(confidences, right, strict=True), key=lambda pair: -pair[0])
        surer_half = [is_right for _, is_right in ranked[: len(ranked) // 2]]
        sure = [f"{fmean(confidences):.1%}", f"{fmean(surer_half):.0%}"]
    asked = sum(each["decided_by"] == "language model" for each in verdicts)
    return [f"{fmean(right):.1%}", *sure, f"{asked} of {len(texts)}", f"{len(texts) / seconds:.1f}"]


def print_routing(tab):
    """A text that is a label's own name is related to it, so only the labels can send it on."""
    from accuracy.sorting_cases import JUDGEMENT_LABELS, SUBJECT_LABELS

    source = """
        model = pagelm.get_model(**options["routing"])
        [(await model.classify(labels[0], labels)).decided_by for labels in sets]
    """
    for kind, sets in (("subjects", SUBJECT_LABELS), ("judgements", JUDGEMENT_LABELS)):
        asked = tab.run(source, sets=sets).count("language model")
        print(f"\nOf {len(sets)} sets of {kind}, {asked} go to the language model.")


def main():
    chosen = options()
    check.enter_venv(__file__)
    check.install_browser_if_missing()
    known = all_sets(chosen.data, chosen.seed)
    if unknown := set(chosen.sets or ()) - set(known):
        sys.exit(f"There is no set {', '.join(unknown)}. There are: {', '.join(known)}.")
    with page_with(chosen) as tab:
        print("| Set | Loaded | Right | Mean confidence | Surer half | Language model | A second |")
        print("|---" * 7 + "|")
        for name in chosen.sets or known:
            for loaded in chosen.loaded:
                cells = [name, loaded, *score(tab, loaded, *known[name])]
                print(f"| {' | '.join(cells)} |", flush=True)
        print_routing(tab)


if __name__ == "__main__":
    main()
