"""The table of figures."""

import json
from collections import Counter

from accuracy.scoring import fields, marks
from pagelm import Schema, locate

LABELS = {"extract": "`extract()`", "plain": "plain, `json.loads`"}
HEADER = """\
| Cases | Method | Valid | Right fields | Wrong values flagged | Right values flagged |
|---|---|---|---|---|---|"""


def tally(case, answer):
    """The counts for one answer, and its mistakes."""
    try:
        output = json.loads(answer)
    except ValueError:
        output = None
    counts = Counter(cases=1, valid=int(Schema(case.schema).is_valid(output)))
    wanted, given = fields(case.expected), fields(output)
    spans = locate(output, case.text, schema=case.schema)
    mistakes = []
    for path, is_right in marks(case.expected, output).items():
        verdict = "right" if is_right else "wrong"
        counts[verdict] += 1
        if given.get(path) is not None:
            counts[f"{verdict} values"] += 1
            counts[f"{verdict} flagged"] += path in spans and spans[path] is None
        if not is_right:
            mistakes.append(f"{case.name} {path}: {given.get(path)!r}, not {wanted.get(path)!r}")
    return counts, mistakes


def print_report(parts, answers, *, mistakes):
    print(HEADER)
    listed = []
    for part, cases in parts.items():
        for method, label in LABELS.items():
            total = Counter()
            for case in cases:
                if (answer := answers[method, case.name]) is not None:
                    counts, wrong = tally(case, answer)
                    total += counts
                    listed += wrong if method == "extract" else []
            if total:
                print(f"| {part} | {label} | {' | '.join(_figures(total))} |")
    if mistakes:
        print("", *listed, sep="\n")


def _figures(total):
    judged = total["right"] + total["wrong"]
    yield f"{total['valid']} of {total['cases']}"
    yield f"{total['right']} of {judged} ({total['right'] / judged:.0%})"
    for verdict in ("wrong", "right"):
        yield f"{total[f'{verdict} flagged']} of {total[f'{verdict} values']}"
