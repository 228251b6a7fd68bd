"""The tables of figures. Each takes `{set: [(case, answer)]}`."""

from itertools import pairwise
from statistics import mean, median

from accuracy.scoring import fields, marks, public_marks

OUR_SETS = ("held-out", "tuning")
DOUBTFUL_BELOW = 0.7
BINS = (0, 0.3, 0.5, 0.7, 0.9, 1.01)


def scored(name, answered):
    """For each field that counts: whether it is right, its confidence, and what was wrong."""
    for case, answer in answered:
        wanted, given = fields(case.expected), fields(answer["output"])
        for path, is_right in marks_of(name, case, answer).items():
            mistake = f"{case.name} {path}: {given.get(path)!r}, not {wanted.get(path)!r}"
            yield is_right, answer.get("confidence", {}).get(path), mistake


def print_extraction(sets):
    _head("Set", "Cases", "Fields right", "Surer half", "Wrong ones doubted", "Seconds a case")
    for name, answered in sets.items():
        rows = list(scored(name, answered))
        ranked = sorted((row for row in rows if row[1] is not None), key=lambda row: -row[1])
        _row(
            name,
            len(answered),
            _share(is_right for is_right, *_ in rows),
            _share(is_right for is_right, *_ in ranked[: len(rows) // 2]),
            _share(sure < DOUBTFUL_BELOW for is_right, sure, _ in ranked if not is_right),
            f"{median(answer['seconds'] for _, answer in answered):.1f}",
        )


def print_calibration(sets):
    """Of the values that were given. A null is seldom scored unless it is wrong."""
    rows = [
        (is_right, answer["confidence"][path])
        for name, answered in sets.items()
        for case, answer in answered
        for path, is_right in marks_of(name, case, answer).items()
        if fields(answer["output"]).get(path) is not None
        and answer.get("confidence", {}).get(path) is not None
    ]
    _head("Confidence", "Its mean", "Values right")
    for low, high in pairwise(BINS):
        if inside := [row for row in rows if low <= row[1] < high]:
            sure = mean(confidence for _, confidence in inside)
            _row(f"{low} to {min(high, 1)}", f"{sure:.0%}", _share(right for right, _ in inside))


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
