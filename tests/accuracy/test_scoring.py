"""The figures are only as good as the labels and the scoring. No model runs here."""

import json

from accuracy import held_out, tuning
from accuracy.case import BOOLEAN, INTEGER, TEXT, Case, many, nullable, record
from accuracy.report import tally
from pagelm import Schema

CASE = Case(
    "pets",
    record(owner=TEXT, age=nullable(INTEGER), insured=BOOLEAN, pets=many(TEXT)),
    "Ada Byron has a cat. Her sister has a dog.",
    {"owner": {"Ada", "Ada Byron"}, "age": None, "insured": False, "pets": ["cat"]},
)


def test_every_label_fits_its_schema_and_scores_full_marks():
    cases = [*tuning.CASES, *held_out.CASES]
    assert len({case.name for case in cases}) == len(cases)
    for case in cases:
        label = json.dumps(case.expected, default=min)
        assert Schema(case.schema).problems(json.loads(label)) == [], case.name
        assert tally(case, label)[1] == []


def test_invented_values_are_wrong_and_flagged_only_if_the_text_lacks_them():
    answer = {"owner": "ada  byron", "age": 36, "insured": 0, "pets": ["cat", "dog"]}
    counts, _ = tally(CASE, json.dumps(answer))
    assert (counts["valid"], counts["right"], counts["wrong"]) == (0, 2, 3)
    assert (counts["wrong flagged"], counts["right flagged"]) == (2, 0)


def test_an_unreadable_answer_earns_nothing_not_even_its_nulls():
    counts, _ = tally(CASE, "Sure!")
    assert (counts["valid"], counts["right"], counts["wrong"]) == (0, 0, 4)
