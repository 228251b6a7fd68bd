"""Runs the rows of a batch that are waiting, and tells how long the rest will take."""

import time
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import aclosing

from pagelm import BatchResult, Model, Schema, UnavailableError
from pagelm._app.batch.tables import cell_text
from pagelm.ui._base.explain import explain
from pagelm.ui._base.html import plural
from pagelm.ui._base.records import evidence

from .saved_batch import CHUNK, Batch, Outcome, RowState


async def run_rows(batch: Batch, model: Model) -> AsyncGenerator[int, None]:
    """Yields each row's index once its outcome is stored."""
    schema = Schema(batch.header.schema)
    while (first := batch.states.find(RowState.WAITING)) >= 0:
        texts = {}
        for index, row in (await batch.rows(first // CHUNK)).items():
            if batch.states[index] == RowState.WAITING:
                if (text := cell_text(row.get(batch.header.column))).strip():
                    texts[index] = text
                else:
                    await batch.record(index, {"error": "The row has no text in this column."})
                    yield index
        indices = list(texts)
        async with aclosing(model.extract_many(texts.values(), schema)) as results:
            async for result in results:
                index = indices[result.index]
                await batch.record(index, _outcome(result, texts[index], schema))
                yield index


def _outcome(result: BatchResult, text: str, schema: Schema) -> Outcome:
    if isinstance(result.error, UnavailableError):  # not this row's fault, and the next would fail
        raise result.error
    if result.error:
        return {"error": explain(result.error)}
    spans = evidence(result.output, text, schema)
    return {"output": result.output, "not_in_text": [p for p in spans if spans[p] is None]}


class Pace:
    """The speed of the latest rows. The first one is left out: it also reads the instructions."""

    def __init__(self) -> None:
        self._ends: deque[float] = deque(maxlen=50)

    def tick(self) -> None:
        self._ends.append(time.monotonic())

    def time_left(self, rows: int) -> str:
        if len(self._ends) < 2:
            return "Estimating the time left…"
        seconds = rows * (self._ends[-1] - self._ends[0]) / (len(self._ends) - 1)
        units = (("day", 86_400), ("hour", 3600), ("minute", 60))
        unit, length = next((each for each in units if seconds >= 1.5 * each[1]), ("second", 1))
        return f"About {plural(max(1, round(seconds / length)), unit)} left"
