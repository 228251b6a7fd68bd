import pytest

from pagelm import BatchResult, Extraction, OutputError, Schema, Span
from pagelm._app.batch import revisions
from pagelm._app.batch.exporting import results_of
from pagelm._app.batch.row_result import RowState
from pagelm._app.batch.run import Run, examples_to_save
from pagelm._app.batch.saved_batch import stored_batch
from pagelm._app.batch.shelf import Shelf

SCHEMA = {"type": "object", "properties": {"name": {"type": "string"}, "seen": {"type": "integer"}}}


class CountingModel:
    """Its answer says how many examples it has seen, and it is sure of it from the first on."""

    def __init__(self):
        self.asked, self.examples, self.fails, self.during = [], [], False, {}

    async def extract_many(self, texts, schema, examples):
        self.examples = examples
        async for text in texts:
            self.asked.append(text)
            if interruption := self.during.pop(text, None):
                await interruption()
            chance = 0.9 if examples else 0.5
            output = {"name": str(text), "seen": len(examples)}
            found = BatchResult(0, output, confidence={"/name": chance, "/seen": chance})
            yield BatchResult(0, error=OutputError("No.")) if self.fails else found

    async def extract_all_with_evidence(self, text, schema, examples):
        spans = {"/0/name": Span(5, 8), "/1/name": Span(13, 15)}
        return Extraction([{"name": "Ada"}, {"name": "Cy"}], spans, {}, text, unused=(Span(9, 12),))


@pytest.fixture
def model():
    return CountingModel()


async def run(batch, model, *, admitted=range(1000), order=None):
    model.asked = []
    await Run(batch, model, admitted, lambda: order or range(batch.header.size), lambda: 0).finish()


async def confirm(batch, index):
    row = await batch.result(index)
    await batch.review(index, revisions.confirm(row, row.output))


async def correct(batch, index, **values):
    for name, value in values.items():
        row = await batch.result(index)
        await batch.review(index, revisions.correct(row, {"path": [name], "value": value}))


async def outputs(batch):
    return [row.output for row in (await batch.results(range(batch.header.size))).values()]


async def test_a_confirmation_updates_the_other_rows_and_no_corrected_value(make_batch, model):
    await run(batch := await make_batch(SCHEMA, "abcd"), model)
    await correct(batch, 1, name="B")
    await correct(batch, 2, seen=7)
    assert batch.outdated == 0
    await confirm(batch, 1)
    assert batch.outdated == 3
    await run(batch, model, order=[2, 3, 0, 1])
    assert (model.asked, model.examples) == ([*"cda"], [("b", {"name": "B", "seen": 0})])
    assert [each["seen"] for each in await outputs(batch)] == [1, 0, 7, 1]
    await run(batch, model)
    assert model.asked == []


async def test_confirmations_during_a_row_count_together_from_the_next(make_batch, model):
    await run(batch := await make_batch(SCHEMA, "abcde"), model)
    await confirm(batch, 0)

    async def confirm_two():
        await confirm(batch, 1)  # the row that is being run
        await confirm(batch, 2)

    model.during["b"] = confirm_two
    await run(batch, model)
    assert model.asked == [*"bde"]
    assert [each["seen"] for each in await outputs(batch)] == [0, 0, 0, 3, 3]
    assert (await batch.result(1)).evidence(("seen",)).lowest_confidence == 0.5


async def test_an_update_runs_no_row_that_the_user_has_not_started(make_batch, model):
    await run(batch := await make_batch(SCHEMA, "abc"), model, admitted={0, 1})
    await confirm(batch, 0)
    await run(batch, model, admitted=())
    assert (model.asked, batch.standing.states[2]) == (["b"], RowState.WAITING)


async def test_a_run_that_fails_takes_no_values_away(make_batch, model):
    await run(batch := await make_batch(SCHEMA, "a"), model)
    batch.header.reruns, model.fails = 1, True
    await run(batch, model)
    row = await batch.result(0)
    assert (row.output, row.error, batch.outdated) == ({"name": "a", "seen": 0}, None, 0)
    assert row.later_error.startswith("No.")
    batch.header.reruns, model.fails = 2, False
    await run(batch, model)
    assert (await batch.result(0)).later_error is None


async def test_rows_confirmed_in_bulk_neither_teach_nor_count_as_a_gain(make_batch, model):
    await run(batch := await make_batch(SCHEMA, "abcde"), model)
    await batch.confirm_in_bulk(range(5))
    assert not batch.standing.in_bulk  # none is sure
    await correct(batch, 0, name="A")
    await confirm(batch, 0)
    await confirm(batch, 1)
    await run(batch, model)
    await batch.confirm_in_bulk([2, 3])
    assert (batch.standing.gain, batch.outdated) == ((2, 1), 0)
    assert [text for text, _ in await examples_to_save(batch)] == ["a", "b"]
    rows = (await results_of(batch, with_review=True)).rows()
    assert [row["review"] for row in rows] == [
        *["confirmed"] * 2,
        *["confirmed in bulk"] * 2,
        "sure",
    ]
    await batch.undo_in_bulk([2, 3])
    assert batch.standing.where(RowState.SURE) == [2, 3, 4]


async def test_the_latest_200_rows_teach_and_the_latest_ten_are_the_gain(make_batch, model):
    await run(batch := await make_batch(SCHEMA, map(str, range(203))), model)
    for index in range(202):
        await correct(batch, index, **({"name": "x"} if index in (191, 192, 201) else {}))
        await confirm(batch, index)
    await run(batch, model)
    assert [text for text, _ in model.examples] == [*map(str, range(2, 202))]
    assert batch.standing.gain == (10, 8)


async def test_a_full_store_loses_no_result(make_batch, model, shelf, database):
    batch = await make_batch(SCHEMA, "ab")
    database.is_full = True
    await run(batch, model)
    await correct(batch, 1, name="B")
    batch = await stored_batch(shelf, batch)
    assert "full" in str(shelf.fault)
    assert [row["name"] for row in (await results_of(batch, with_review=False)).rows()] == [*"aB"]
    database.is_full = False
    await shelf.try_again()
    after_a_reload = await stored_batch(Shelf(shelf.tables, shelf.originals), None)
    assert (shelf.fault, await outputs(after_a_reload)) == (None, await outputs(batch))


async def test_each_record_is_a_row_of_the_export_and_an_example_to_save(make_batch, model):
    batch = await make_batch(SCHEMA, ["Name\nAda\nBob\nCy"], each_record=True)
    await run(batch, model)
    assert batch.standing.states[0] == RowState.TO_CHECK
    rows = (await results_of(batch, with_review=False)).rows()
    assert [(row["name"], row.get("unused lines")) for row in rows] == [
        ("Ada", "Bob"),
        ("Cy", None),
    ]

    number, add = revisions.add_record(await batch.result(0), (), Span(9, 12))
    await batch.review(0, add)
    bob = {"path": [number, "name"], "value": "Bob"}
    await batch.review(0, revisions.correct(await batch.result(0), bob))
    await confirm(batch, 0)
    rows = (await results_of(batch, with_review=True)).rows()
    assert [(row["name"], row["corrected"]) for row in rows] == [
        ("Ada", ""),
        ("Bob", "added"),
        ("Cy", ""),
    ]
    examples = await examples_to_save(batch)
    assert examples == [(name, {"name": name}) for name in ("Ada", "Bob", "Cy")]
    assert all(Schema(SCHEMA).is_valid(value) for _, value in examples)
