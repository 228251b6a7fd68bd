"""Scores the invented cases: `python tests/accuracy/run.py SET [options of pagelm evaluate]`."""

import itertools
import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import check
from accuracy import held_out, label_cases, tuning
from accuracy.case import Case, choice, record


def to_classify(texts_by_label):
    schema = record(label=choice(*texts_by_label))
    return [
        Case(text, schema, text, {"label": label})
        for label, texts in texts_by_label.items()
        for text in texts
    ]


SETS = {
    "held-out": held_out.CASES,
    "tuning": tuning.CASES,
    "support": to_classify(label_cases.SUPPORT),
    "news": to_classify(label_cases.NEWS),
    "sentiment": to_classify(label_cases.SENTIMENT),
    "urgency": to_classify(label_cases.URGENCY),
}


def spellings(value):
    """Every value that a label with sets of spellings stands for."""
    if isinstance(value, dict):
        return [dict(zip(value, each, strict=True)) for each in spellings([*value.values()])]
    if isinstance(value, list):
        return [list(each) for each in itertools.product(*map(spellings, value))]
    return sorted(value, key=str) if isinstance(value, set) else [value]


def line_of(case):
    expected, *others = spellings(case.expected)
    question = {"id": case.name, "schema": case.schema, "text": case.text}
    return json.dumps(question | {"expected": expected, "also_right": others}) + "\n"


def main():
    if len(sys.argv) < 2 or sys.argv[1] not in SETS:
        sys.exit(f"{__doc__}\nThe sets are {', '.join(SETS)}.")
    check.enter_venv(__file__)
    check.install_browser_if_missing()
    from pagelm._site import cli

    with tempfile.TemporaryDirectory() as folder:
        cases = Path(folder, f"{sys.argv[1]}.jsonl")
        cases.write_text("".join(map(line_of, SETS[sys.argv[1]])), encoding="utf-8")
        cli.main(["evaluate", str(cases), *sys.argv[2:]])


if __name__ == "__main__":
    main()
