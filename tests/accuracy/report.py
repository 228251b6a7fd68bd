"""The tables of figures. Each takes `{set: [(case, answer)]}`."""

from itertools import pairwise
from statistics import mean

from accuracy.scoring import fields, marks, public_marks
from pagelm._extraction.doubt import DOUBTFUL_BELOW

OUR_SETS = ("held-out", "tuning")
BINS = (0, 0.5, 0.7, 0.8, 0.9, 1.01)


def scored(name, answered):
    """For each field that counts: whether it is right, its confidence, and what was wrong."""
    for case, answer in answered:
        wanted, given = fields(case.expected), fields(answer["output"])
        for path, is_right in marks_of(name, case, answer).items():
            mistake = f"{case.name} {path}: {given.get(path)!r}, not {wanted.get(path)!r}"
            yield is_right, answer.get("confidence", {}).get(path), mistake


def print_extraction(sets):
    _head("Set", "Cases", "Fields right", "Surer half", "Wrong ones marked", "Right ones marked")
    for name, answered in sets.items():
        rows = list(scored(name, answered))
        ranked = sorted((row for row in rows if row[1] is not None), key=lambda row: -row[1])
        _row(
            name,
            len(answered),
            _share(is_right for is_right, *_ in rows),
            _share(is_right for is_right, *_ in ranked[: len(rows) // 2]),
            _share(sure < DOUBTFUL_BELOW for is_right, sure, _ in ranked if not is_right),
            _share(sure < DOUBTFUL_BELOW for is_right, sure, _ in ranked if is_right),
        )


def print_calibration(sets):
    values, empties = [], []
    for name, answered in sets.items():
        for case, answer in answered:
            right, given = marks_of(name, case, answer), fields(answer["output"])
            for path, sure in answer.get("confidence", {}).items():
                if sure is not None:  # A null that the label has too may have no mark.
                    rows = empties if given.get(path) is None else values
                    rows.append((right.get(path, True), sure))
    groups = {
        f"{low} to {min(high, 1)}": [row for row in values if low <= row[1] < high]
        for low, high in pairwise(BINS)
    }
    _head("Confidence", "Its mean", "Right")
    for title, rows in (groups | {"Any, for a field left empty": empties}).items():
        if rows:
            _row(title, f"{mean(sure for _, sure in rows):.0%}", _share(right for right, _ in rows))


def marks_of(name, case, answer):
    return (marks if name in OUR_SETS else public_marks)(case.expected, answer["output"])


def print_tools(answered):
    fitting = [(case.expected, answer["output"]) for case, answer in answered if case.expected]
    _head("The right tool", "A call when none fits")
    _row(
        _share(bool(call) and call["name"] == wanted["name"] for wanted, call in fitting),
        _share(bool(answer["output"]) for case, answer in answered if not case.expected),
    )


def print_mistakes(sets):
    for name, answered in sets.items():
        for is_right, confidence, mistake in scored(name, answered):
            if not is_right:
                print(f"{name}: {mistake}" + (f" ({confidence:.2f})" if confidence else ""))


def _share(verdicts):
    verdicts = list(verdicts)
    return f"{sum(verdicts)} of {len(verdicts)} ({mean(verdicts):.0%})" if verdicts else ""


def _head(*titles):
    print()
    _row(*titles)
    print("|---" * len(titles) + "|")


def _row(*cells):
    print("|", " | ".join(map(str, cells)), "|")
