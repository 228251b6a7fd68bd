"""The figures are only as good as the labels and the scoring. No model runs here."""

import json

from accuracy import held_out, tuning
from accuracy.scoring import marks, public_marks
from accuracy.sets import all_sets
from pagelm import Schema

LABEL = {"owner": {"Ada", "Ada Byron"}, "age": None, "insured": False, "pets": ["cat"]}


def test_every_label_fits_its_schema_and_scores_full_marks():
    cases = [*tuning.CASES, *held_out.CASES]
    assert len({case.name for case in cases}) == len(cases)
    for case in cases:
        label = json.loads(json.dumps(case.expected, default=min))
        assert Schema(case.schema).problems(label) == [], case.name
        assert all(marks(case.expected, label).values())


def test_invented_values_are_wrong():
    answer = {"owner": "ada  byron", "age": 36, "insured": 0, "pets": ["cat", "dog"]}
    right = {path for path, is_right in marks(LABEL, answer).items() if is_right}
    assert (right, len(marks(LABEL, answer))) == ({"/owner", "/pets/0"}, 5)


def test_an_unreadable_answer_earns_nothing_not_even_its_nulls():
    assert list(marks(LABEL, None).values()) == [False] * 4


def test_in_a_public_set_a_null_that_both_have_does_not_count():
    label = {"shop": "A. B", "total": 1.5, "city": None, "state": None}
    answer = {"shop": "ab", "total": 15, "city": None, "state": "Ohio"}
    assert public_marks(label, answer) == {"/shop": True, "/total": False, "/state": False}


def test_examples_are_never_scored(tmp_path):
    rows = [{"id": n, "text": f"text {n}", "expected": {}, "schema": {}} for n in range(12)]
    for name in ("receipts", "requests", "tools"):
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    cases = all_sets(tmp_path)["requests+examples"]
    assert [case.name for case in cases] == [0, 1]
    assert [text for text, _ in cases[0].examples] == [f"text {n}" for n in range(2, 12)]
