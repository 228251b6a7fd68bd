"""The one batch that the app keeps: its rows, with their outcomes and the user's reviews."""

import functools
import json
import time
import uuid
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from pagelm import Document, Schema
from pagelm._app.saved_state import RESULTS, database

from . import migrations, revisions
from .originals import Originals
from .row_result import Outcome, RowResult, RowReview, RowState
from .saved_rows import CHUNK, HEADER, ROW_PLACES, BatchHeader, SavedRows
from .shape import Shape
from .shelf import Shelf
from .standing import Standing

_Stored = tuple[dict[str, Any], dict[str, Any]]  # an outcome and a review, of any version


class Batch(SavedRows):
    def __init__(self, shelf: Shelf, header: BatchHeader) -> None:
        super().__init__(shelf, header)
        self.standing = Standing()
        self.standing.resize(header.size)
        self.example_documents: dict[int, Document] = {}  # Each update needs them again.

    @property
    def has_begun(self) -> bool:
        return self.header.schema is not None

    @cached_property
    def shape(self) -> Shape:
        return Shape(Schema(self.header.schema), each_record=self.header.each_record)

    @property
    def column_to_choose(self) -> str | None:
        """The column that is read in the latest tables, until one of their rows has been run."""
        header = self.header
        if not header.columns_read or header.documents == header.size:
            return None
        first, column = header.columns_read[-1]
        is_untried = self.standing.states.count(RowState.WAITING, first) == header.size - first
        return column if not self.has_begun or (first and is_untried) else None

    @property
    def lesson(self) -> int:
        return self.standing.lesson(self.header.reruns)

    @property
    def outdated(self) -> int:
        """How many rows await review, and were run without the latest confirmations."""
        return self.standing.count_outdated(self.lesson)

    def take_header(self, header: BatchHeader) -> None:
        super().take_header(header)
        self.standing.resize(header.size)

    async def remove(self) -> None:
        self.shelf.let_go()
        await self.shelf.originals.forget_all()
        await self.shelf.store(dict.fromkeys([HEADER, *ROW_PLACES, *self._result_places()]))

    async def start_over(self) -> None:
        """Discard all results. The new id keeps out what another tab still has in hand."""
        header = replace(self.header, schema=None, examples=[], reruns=0, id=uuid.uuid4().hex)
        await self.shelf.store({**dict.fromkeys(self._result_places()), HEADER: header.stored()})
        self.shelf.let_go()

    async def result(self, index: int) -> RowResult:
        """As `results` gives it, and with each value's place, whichever version stored it."""
        outcome, review = (await self._read(self._keys([index]))).get(index, ({}, {}))
        if migrations.lacks_places(outcome):
            outcome = migrations.with_places(outcome, await self.text(index), self.shape.schema)
        return migrations.current_result(outcome, review)

    async def results(self, indices: Iterable[int]) -> dict[int, RowResult]:
        stored = await self._read(self._keys(indices := list(indices)))
        return {i: migrations.current_result(*stored.get(i, ({}, {}))) for i in indices}

    async def results_in(self, chunk: int) -> dict[int, RowResult]:
        """Only those of rows that have been tried or reviewed."""
        stored = await self._read([(group, ...) for group in self._groups(chunk)])
        return {index: migrations.current_result(*each) for index, each in stored.items()}

    async def refresh(self, indices: Iterable[int] | None = None) -> None:
        """Catch up with what is stored for some rows, or for all."""
        if indices is not None:
            for index, result in (await self.results(indices)).items():
                self.standing.note(index, result)
            return
        for chunk in self.chunks:
            stored = await self.results_in(chunk)
            for index in self.indices(chunk):
                if index in stored or self.standing.states[index]:
                    self.standing.note(index, stored.get(index, RowResult({}, {})))

    async def record(self, index: int, outcome: Outcome) -> None:
        """A run that fails takes no values away."""
        if "output" not in outcome and "output" in (earlier := (await self.result(index)).latest):
            outcome = earlier | outcome
        await self.shelf.keep({(RESULTS, self._keys([index])[0]): json.dumps(outcome)})
        await self._changed([index])

    async def forget_failures(self) -> list[int]:
        """Make the failed rows wait for their turn again, and give them."""
        failed = self.standing.where(RowState.FAILED)
        for some in _chunked(failed):
            await self.shelf.keep({(RESULTS, self._keys([index])[0]): None for index in some})
            await self._changed(some)
        return failed

    async def review(self, index: int, revision: revisions.Revision) -> None:
        latest = (await self.result(index)).latest

        def revise(text: str | None) -> str:
            return json.dumps(revision(migrations.current_review(json.loads(text or "{}"), latest)))

        await self.shelf.revise(RESULTS, self._keys([index])[1], revise)
        await self._changed([index])

    async def confirm_in_bulk(self, indices: list[int]) -> None:
        """Those of the rows of which the model is still sure."""
        now = time.time()

        def confirmed(row: RowResult) -> RowReview:
            return revisions.confirm(row, row.output, bulk=now)(row.review)

        await self._review_all(indices, RowState.SURE, confirmed)

    async def undo_in_bulk(self, indices: list[int]) -> None:
        state = RowState.CONFIRMED_IN_BULK
        await self._review_all(indices, state, lambda row: revisions.unconfirm(row.review))

    async def _review_all(
        self, indices: list[int], state: RowState, revised: Callable[[RowResult], RowReview]
    ) -> None:
        for some in _chunked(indices):
            await self.shelf.keep(
                {
                    (RESULTS, self._keys([index])[1]): json.dumps(revised(row))
                    for index, row in (await self.results(some)).items()
                    if row.state == state
                }
            )
            await self._changed(some)

    async def _changed(self, indices: list[int]) -> None:
        self.shelf.tables.announce(" ".join(map(str, indices)))
        await self.refresh(indices)

    async def _read(self, keys: list[Any]) -> dict[int, _Stored]:
        stored: dict[int, _Stored] = {}
        for (group, index), text in (await self.shelf.read(RESULTS, *keys)).items():
            outcome, review = stored.setdefault(int(index), ({}, {}))
            (outcome if group.isdecimal() else review).update(json.loads(text))
        return stored

    def _groups(self, chunk: int) -> tuple[str, str]:
        """Those of a chunk's outcomes, and of its reviews."""
        return str(chunk), f"reviews/{self.header.id}/{chunk}"

    def _keys(self, indices: Iterable[int]) -> list[tuple[str, int]]:
        return [(group, index) for index in indices for group in self._groups(index // CHUNK)]

    def _result_places(self) -> list[Any]:
        return [(RESULTS, (group, ...)) for chunk in self.chunks for group in self._groups(chunk)]


@functools.cache
def app_shelf() -> Shelf:
    return Shelf(database(), Originals())


async def stored_header() -> BatchHeader | None:
    text = await database().get(*HEADER)
    return None if text is None else BatchHeader.from_stored(text)


async def stored_batch(shelf: Shelf, known: Batch | None) -> Batch | None:
    """The batch as it is stored now: `known` brought up to date, if it still is the one."""
    table, key = HEADER
    stored = await shelf.tables.get(table, key)
    if known and stored and BatchHeader.from_stored(stored).id != known.header.id:
        shelf.let_go()
    if not (text := (await shelf.read(table, key)).get(key)):
        return None
    header = BatchHeader.from_stored(text)
    if header.stored() != text:  # An older release must not take what is written next for its own.
        await shelf.revise(table, key, lambda old: BatchHeader.from_stored(old or text).stored())
    batch = known if known and known.header.id == header.id else Batch(shelf, header)
    batch.take_header(header)
    if batch.has_begun:
        await batch.refresh()
    return batch


def _chunked(indices: list[int]) -> list[list[int]]:
    return [indices[first : first + CHUNK] for first in range(0, len(indices), CHUNK)]
