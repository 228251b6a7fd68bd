import random
from types import SimpleNamespace

import pytest
from pydantic import BaseModel

from pagelm import Document, InputError, Schema, Span
from pagelm._app.batch import revisions
from pagelm._app.batch.review.open_row import OpenRow, UnfilledError, boxes_of
from pagelm._app.batch.row_result import RowResult, RowState
from pagelm._app.batch.shape import Shape


class Item(BaseModel):
    what: str
    price: float
    note: str | None


class Bill(BaseModel):
    total: float | None
    items: list[Item]


def item(what, price=1):
    return {"what": what, "price": price, "note": None}


def revised(row, revision):
    return RowResult(row.latest, revision(row.review))


def opened(result, text=""):
    shape = Shape(Schema(Bill))
    return OpenRow(SimpleNamespace(shape=shape), 0, Document(text), result, boxes_of(shape))


def test_the_least_sure_rows_come_first_and_an_unknown_confidence_is_neither_doubt_nor_sure():
    outcomes = {
        "waiting": {},
        "unchecked": {"output": {"a": 1}, "spans": {"/a": [0, 1]}, "confidence": {"/a": None}},
        "sure": {"output": {"a": 1}, "confidence": {"/a": 0.8}},
        "failed": {"error": "No."},
        "unsure": {"output": {"a": 1}, "confidence": {"/a": 0.79}},
        "invented": {"output": {"a": 1}, "spans": {"/a": None}, "confidence": {"/a": 0.9}},
        "incomplete": {"output": {"a": 1}, "confidence": {"/a": 1}, "unused": [[0, 5]]},
        "least sure": {"output": {"a": None}, "confidence": {"/a": 0.1}},
    }
    results = {name: RowResult(outcome, {}) for name, outcome in outcomes.items()}
    assert sorted(results, key=lambda name: results[name].rank) == [*outcomes][::-1]
    assert [each.state.label for each in results.values()] == [*[*outcomes][:4], *["to check"] * 4]


def test_a_correction_outlasts_the_outcome_that_it_corrected():
    review = {"corrections": {"/a": {"path": ["a"], "value": 2}}}
    later = RowResult({"output": {"a": 3, "a0": 4}, "confidence": {"/a": 0.1, "/a0": 1}}, review)
    assert (later.output, later.state) == ({"a": 2, "a0": 4}, RowState.CORRECTED)
    assert later.evidence(("a",)).lowest_confidence is None


@pytest.mark.parametrize("seed", range(30))
def test_a_list_is_what_the_user_has_made_of_it_whatever_runs_meanwhile(seed):
    chance = random.Random(seed)
    row = RowResult({"output": {"items": [item(what) for what in "abc"]}}, {})
    wanted, removed = dict(enumerate(row.output["items"])), set()
    for step in range(12):
        number = chance.choice([*wanted])
        record, action = ("items", number), chance.choice(["add", "remove", "correct"])
        if action == "add":
            number, revision = revisions.add_record(row, ("items",), None)
            wanted[number] = {}
        elif number in removed:
            continue
        elif action == "remove":
            revision = revisions.remove_record(row, record)
            removed.add(number) if number < 3 else wanted.pop(number)
        else:
            revision = revisions.correct(row, {"path": [*record, "price"], "value": step})
            wanted[number] = wanted[number] | {"price": step}
        row = revised(row, revision)
        if row.corrections:
            row = RowResult({"output": {"items": [item("other")]}}, row.review)
        else:  # All is undone, so runs count again.
            assert "pinned" not in row.review
            return
        assert row.output["items"] == [each for n, each in wanted.items() if n not in removed]


def test_a_removed_record_takes_its_doubts_along_and_can_be_restored():
    outcome = {"output": {"items": [item("a"), item("Sum")]}, "confidence": {"/items/1/what": 0.2}}
    row = RowResult(outcome, {})
    without = revised(row, revisions.remove_record(row, ("items", 1)))
    assert (without.output, without.state) == ({"items": [item("a")]}, RowState.CORRECTED)
    restored = revised(without, revisions.undo(("items", 1)))
    assert (restored.output, restored.state) == (row.output, RowState.TO_CHECK)


def test_a_row_that_another_tab_has_changed_is_not_confirmed_unseen():
    seen = RowResult({"output": {"total": 1}}, {})
    elsewhere = revised(seen, revisions.correct(seen, {"path": ["total"], "value": 2}))
    with pytest.raises(InputError, match="Another tab"):
        revised(elsewhere, revisions.confirm(seen, seen.output))


def test_empty_boxes_count_for_the_confirmation_alone():
    failed = opened(RowResult({"error": "No."}, {}))
    assert failed.completed() == {"total": None, "items": []}
    confirmed = revised(failed.result, revisions.confirm(failed.result, failed.completed()))
    retried = RowResult({"output": {"total": 5}}, revisions.unconfirm(confirmed.review))
    assert retried.output == {"total": 5}

    failed.take(revised(failed.result, revisions.add_record(failed.result, ("items",), None)[1]))
    with pytest.raises(UnfilledError) as unfilled:
        failed.completed()
    assert unfilled.value.path == ("items", 0, "price")


@pytest.mark.parametrize(
    ("text", "value", "shown"),
    [("12.50", 12.5, "12.50"), ("1.250,00 €", 1250, "1250.00"), ("7", 7, "7"), ("9.90", 3, "3")],
)
def test_an_amount_has_the_decimals_of_its_text(text, value, shown):
    outcome = {"output": {"total": value, "items": []}, "spans": {"/total": [0, len(text)]}}
    row = opened(RowResult(outcome, {}), text)
    assert row.text(0) == shown
    row.take(revised(row.result, revisions.correct(row.result, row.read(0, "8,20"))))
    assert (row.result.output["total"], row.text(0)) == (8.2, "8.20")


def test_unused_lines_count_until_each_is_added_or_dismissed():
    row = RowResult({"output": {"items": []}, "unused": [[0, 5], [6, 9]]}, {})
    row = revised(row, revisions.add_record(row, ("items",), Span(6, 9))[1])
    assert (row.unused, row.state) == ([(0, 5)], RowState.TO_CHECK)
    row = revised(row, revisions.dismiss(row.unused))
    assert row.state == RowState.CORRECTED
    assert revised(row, revisions.remove_record(row, ("items", 0))).unused == [(6, 9)]
