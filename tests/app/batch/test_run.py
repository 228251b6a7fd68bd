from types import SimpleNamespace

from pagelm import Schema, get_model
from pagelm._app.batch.row_result import RowState
from pagelm._app.batch.run import fitting, run_rows
from pagelm.testing import ScriptedModel


class UnstoredBatch:
    """A `Batch` keeps its rows in IndexedDB, which CPython lacks."""

    schema = Schema({"type": "object", "properties": {"name": {"type": "string"}}})

    def __init__(self, texts, examples):
        self.header = SimpleNamespace(examples=examples)
        self.states, self.confirmed, self.outcomes = [RowState.WAITING] * len(texts), {}, {}
        self._texts = texts

    async def text(self, index):
        return self._texts[index]

    async def results(self, indices):
        return {}

    async def record(self, index, outcome):
        self.outcomes[index] = outcome


async def test_the_latest_examples_that_fit_are_kept_in_their_order():
    model = get_model(backend=ScriptedModel(window=1000))
    await model.probe()
    first, long, third, last = [
        (text, {}) for text in ("a" * 700, "請" * 500, "c" * 700, "d" * 700)
    ]
    assert fitting([first, third, long, last], model) == [third, last]
    page = (f"Total{' ' * 150}12.50\n" * 50, {})
    assert fitting([page], model) == [page]


async def test_examples_never_make_a_row_too_long():
    model = get_model(backend=ScriptedModel(default={"name": "Ada"}, window=1000))
    await model.probe()
    batch = UnstoredBatch(["Ada " * 700], [("Bob " * 350, {"name": "Bob"})])
    told = []
    rows = run_rows(batch, model, [0], lambda *counts: told.append(counts))
    assert ([index async for index in rows], told) == ([0], [(1, 1), (1, 1)])
    assert batch.outcomes[0]["output"] == {"name": "Ada"}


async def test_more_examples_than_fit_are_tried_once_and_no_row_is_lost_to_them():
    script = ScriptedModel(default={"name": "Ada"}, window=1000)
    await (model := get_model(backend=script)).probe()
    batch = UnstoredBatch(["Ada", "Ada too"], [("Bob " * 150, {"name": "Bob"})] * 10)
    told = []
    rows = run_rows(batch, model, [0, 1], lambda *counts: told.append(counts))
    assert ([index async for index in rows], told) == ([0, 1], [(10, 10), (2, 10)])
    assert [each["output"] for each in batch.outcomes.values()] == [{"name": "Ada"}] * 2
