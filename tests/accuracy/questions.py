"""Scores `ask()` in the page: `python tests/accuracy/questions.py FOLDER OF PUBLIC SETS`."""

import argparse
import collections
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import check
from accuracy.model_page import default_model_page

_ASK = """
answer = await model.ask(question, articles)
{"text": answer.text, "citations": [each.text for each in answer.citations]}
"""


def answer_to(tab, case):
    """The page must have `articles`."""
    return tab.run(_ASK, question=case["question"])


def marks(case, answer):
    """Letters and digits are compared, without case."""

    def holds(text):
        label, whole = (re.sub(r"[\W_]", "", each.lower()) for each in (case["expected"], text))
        return label in whole

    text = answer["text"]
    if case["expected"] is None:
        return {"unanswerable": True, "declined": text is None}
    is_right, is_quoted = holds(text or ""), (text or "").startswith("“")
    return {
        "answerable": True,
        "cited": any(map(holds, answer["citations"])),
        "right": is_right,
        "quoted": is_quoted,
        "quoted and right": is_quoted and is_right,
        "wrongly declined": text is None,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="it has questions.jsonl and articles.txt")
    parser.add_argument("--embeddings", action="store_true", help="load the embedding model too")
    options = parser.parse_args()
    check.enter_venv(__file__)

    from fitting.questions import halves

    counts = collections.Counter()
    with default_model_page() as tab:
        tab.run("None", articles=(options.data / "articles.txt").read_text(encoding="utf-8"))
        if options.embeddings:
            tab.run('await model.load(task="classify"); None')
        for case in halves(options.data)[1]:
            answer = answer_to(tab, case)
            counts.update(marks(case, answer))
            print(f"{case['question']} -> {answer['text']}", file=sys.stderr)
    print(dict(counts))


if __name__ == "__main__":
    main()
