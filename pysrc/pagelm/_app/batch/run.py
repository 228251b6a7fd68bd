"""Runs the rows that wait, and updates those that await review as more rows are confirmed."""

import time
from collections import deque
from collections.abc import AsyncGenerator, Callable, Container, Iterable, Sequence
from contextlib import aclosing
from typing import Any

from pagelm import BatchResult, Extraction, Model, Span, UnavailableError
from pagelm._app.schema_editor.field_sets import Example
from pagelm._extraction.doubt import Evidence
from pagelm.ui._base.explain import explain
from pagelm.ui._base.html import plural

from .row_result import Outcome, RowResult, RowState
from .saved_batch import Batch
from .standing import MOST_EXAMPLES

# So many rows after the open one are updated before any that has never run.
_ROWS_AHEAD = 20


class Run:
    """Of the rows that have never run, it takes only those that are `admitted`.

    `upcoming` gives all rows in the order in which the user will come to them. Confirmations that
    arrive during a row count together, from the next row on.
    """

    def __init__(
        self,
        batch: Batch,
        model: Model,
        admitted: Container[int],
        upcoming: Callable[[], Iterable[int]],
        on_row: Callable[[], None],
    ) -> None:
        self._batch, self._model, self._admitted = batch, model, admitted
        self._upcoming, self._on_row = upcoming, on_row
        self._rows_left = 0
        self._ends: deque[float] = deque(maxlen=50)

    async def finish(self) -> None:
        while indices := self._plan(lesson := self._batch.lesson):
            examples, taken = await self._examples(), deque[int]()
            texts = self._texts(indices, lesson, taken)
            async with aclosing(texts), aclosing(self._results(texts, examples)) as results:
                async for result in results:
                    await self._record(taken.popleft(), {**_outcome(result), "lesson": lesson})

    def time_left(self) -> str:
        """From the latest rows. The first one is left out: it also reads the instructions."""
        if len(self._ends) < 2:
            return "Estimating the time left…"
        seconds = self._rows_left * (self._ends[-1] - self._ends[0]) / (len(self._ends) - 1)
        units = (("day", 86_400), ("hour", 3600), ("minute", 60))
        unit, length = next((each for each in units if seconds >= 1.5 * each[1]), ("second", 1))
        return f"About {plural(max(1, round(seconds / length)), unit)} left"

    def _plan(self, lesson: int) -> list[int]:
        standing = self._batch.standing
        outdated = [index for index in self._upcoming() if standing.is_outdated(index, lesson)]
        waiting = [index for index in standing.where(RowState.WAITING) if index in self._admitted]
        self._rows_left = len(outdated) + len(waiting)
        return [*outdated[:_ROWS_AHEAD], *waiting, *outdated[_ROWS_AHEAD:]]

    async def _examples(self) -> list[Example]:
        batch, known = self._batch, self._batch.example_documents
        rows = await _confirmed_rows(batch)
        batch.example_documents = {i: known.get(i) or await batch.document(i) for i in rows}
        confirmed = [(batch.example_documents[index], row.output) for index, row in rows.items()]
        return _with_texts([*batch.header.examples, *confirmed])

    async def _texts(
        self, indices: list[int], lesson: int, taken: deque[int]
    ) -> AsyncGenerator[str, None]:
        batch, standing = self._batch, self._batch.standing
        for index in indices:
            if batch.lesson != lesson:
                return
            if standing.states[index] != RowState.WAITING and not standing.is_outdated(
                index, lesson
            ):
                continue
            if (document := await batch.document(index)).strip():
                taken.append(index)
                yield document
            else:
                cause = (await batch.origin(index) or {}).get("error")
                error = cause or "The row has no text in this column."
                await self._record(index, {"error": error, "lesson": lesson})

    def _results(
        self, texts: AsyncGenerator[str, None], examples: list[Example]
    ) -> AsyncGenerator[Any, None]:
        model, shape = self._model, self._batch.shape

        async def lists() -> AsyncGenerator[Extraction[Any] | BatchResult, None]:
            async for text in texts:
                try:
                    yield await model.extract_all_with_evidence(
                        text, shape.schema, examples=examples
                    )
                except Exception as error:
                    yield BatchResult(0, error=error)

        if shape.each_record:
            return lists()
        return model.extract_many(texts, shape.schema, examples=examples)

    async def _record(self, index: int, outcome: Outcome) -> None:
        await self._batch.record(index, outcome)
        self._rows_left -= 1
        self._ends.append(time.monotonic())
        self._on_row()


async def examples_to_save(batch: Batch) -> list[Example]:
    """Saved fields describe one record. So each record of a list goes with its own lines."""
    confirmed: list[Example] = []
    for index, row in (await _confirmed_rows(batch)).items():
        text = await batch.text(index)
        if not batch.header.each_record:
            confirmed.append((text, row.output))
            continue
        for number, record in zip(row.kept_records(()), row.output, strict=True):
            confirmed.append((_lines_with(text, row.evidence((number,)).places), record))
    return _with_texts([*batch.header.examples, *confirmed[-MOST_EXAMPLES:]])


async def _confirmed_rows(batch: Batch) -> dict[int, RowResult]:
    rows = await batch.results(batch.standing.teaching)
    return {index: row for index, row in rows.items() if row.is_confirmed}


def _with_texts(examples: Iterable[Example]) -> list[Example]:
    return [(text, value) for text, value in examples if text.strip()]


def _lines_with(text: str, spans: Sequence[Span]) -> str:
    starts = dict.fromkeys(text.rfind("\n", 0, span.start) + 1 for span in spans)
    return "\n".join(text[start:].partition("\n")[0] for start in starts)


def _outcome(result: Extraction[Any] | BatchResult) -> Outcome:
    if isinstance(result, BatchResult) and result.error:
        if isinstance(result.error, UnavailableError):  # not this row's fault: the next would fail
            raise result.error
        return {"error": explain(result.error)}
    spans = Evidence.of(result.output, result.spans, {}).spans
    outcome: Outcome = {
        "output": result.output,
        "spans": {path: span and [*span] for path, span in spans.items()},
        "confidence": {path: each and round(each, 4) for path, each in result.confidence.items()},
    }
    if result.read and tuple(result.read) != ((0, len(result.text)),):
        outcome["read"] = [[*span] for span in result.read]
    if result.unused:
        outcome["unused"] = [[*span] for span in result.unused]
    return outcome
