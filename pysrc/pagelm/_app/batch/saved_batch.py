"""The one batch that the app keeps: its rows, their outcomes and the user's reviews.

They stay in IndexedDB and are read as they are needed, so memory holds a few bytes for each row.
docs/app-storage.md describes the format.
"""

import json
import time
import uuid
from array import array
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, TypedDict

from pagelm import Schema, StorageError
from pagelm._app.saved_state import BATCHES, RESULTS, ROWS, database, stamped, unstamped
from pagelm.ui._base.schema_fields import field_names

from .row_result import Correction, FieldName, Outcome, RowResult, RowReview, RowState
from .tables import Table, cell_text

VERSION = 2
CHUNK = 100
_CHUNKS_AT_ONCE = 10
_CHUNKS_KEPT = 12
_KEY = "current"
_ORIGINS = "origins"

BatchRow = dict[str, Any]


class Origin(TypedDict, total=False):
    """Of a row that was a document: where its `pages` begin, or the `error` of reading it."""

    pages: list[int]
    error: str


@dataclass
class BatchHeader:
    """The first run fixes `schema` and `examples`. `running` makes the next page go on."""

    name: str
    columns: list[str]
    size: int
    column: str
    notes: list[str]
    schema: Any = None
    running: bool = False
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    # Version 1 lacks these, and the defaults are its migration.
    examples: list[tuple[str, Any]] = field(default_factory=list)
    documents: int = 0  # how many of the rows


class Batch:
    def __init__(self, header: BatchHeader) -> None:
        self.header = header
        self.states = bytearray(header.size)
        self.confirmed: dict[int, float] = {}  # by row, the time
        self._ranks = array("d", [RowResult({}, {}).rank]) * header.size
        self._order: list[int] | None = None
        self._chunks_read: dict[int, tuple[dict[int, BatchRow], dict[str, Origin]]] = {}

    @property
    def chunks(self) -> range:
        return range(-(-self.header.size // CHUNK))

    @property
    def has_begun(self) -> bool:
        return self.header.schema is not None

    @cached_property
    def schema(self) -> Schema:
        return Schema(self.header.schema)

    @cached_property
    def fields(self) -> list[FieldName]:
        return [*field_names(self.schema)] or [None]

    def count(self, state: RowState) -> int:
        return self.states.count(state)

    def where(self, *states: RowState) -> list[int]:
        return [index for index, state in enumerate(self.states) if state in states]

    def least_sure_first(self) -> list[int]:
        if self._order is None:
            self._order = sorted(range(self.header.size), key=self._ranks.__getitem__)
        return self._order

    async def create(
        self, table: Table, origins: Mapping[int, Origin], on_progress: Callable[[float], None]
    ) -> None:
        """The header goes last, so a batch that was cut short does not exist."""
        try:
            await self.remove()
            for chunk in self.chunks:
                indices = self._indices(chunk)
                rows = map(table.row, indices)
                # A row that has every column leaves their names out.
                packed = [[*row.values()] if [*row] == self.header.columns else row for row in rows]
                known = {index: origins[index] for index in indices if index in origins}
                await database().write(
                    {
                        (ROWS, (_KEY, chunk)): json.dumps(packed),
                        (ROWS, (_ORIGINS, chunk)): json.dumps(known) if known else None,
                    }
                )
                on_progress(chunk / len(self.chunks))
            await self.save()
        except BaseException:
            await self.remove()
            raise

    async def save(self) -> None:
        await database().write({(BATCHES, _KEY): stamped(asdict(self.header), VERSION)})
        database().announce("header")

    async def remove(self) -> None:
        rows = [(BATCHES, _KEY), (ROWS, (_KEY, ...)), (ROWS, (_ORIGINS, ...))]
        places: list[Any] = [*rows, *self._result_places()]
        await database().write(dict.fromkeys(places))

    async def start_over(self) -> None:
        """Discard all results. The new id keeps out what another tab still has in hand."""
        results: dict[Any, None] = dict.fromkeys(self._result_places())
        header = asdict(replace(self.header, schema=None, examples=[], id=uuid.uuid4().hex))
        await database().write({**results, (BATCHES, _KEY): stamped(header, VERSION)})

    async def rows(self, chunk: int) -> dict[int, BatchRow]:
        """The chunk's rows, by their index in the batch."""
        return (await self._chunk(chunk))[0]

    async def row(self, index: int) -> BatchRow:
        return (await self.rows(index // CHUNK))[index]

    async def text(self, index: int) -> str:
        return cell_text((await self.row(index)).get(await self.column_to_read(index)))

    async def column_to_read(self, index: int) -> str:
        return self.header.column if await self.origin(index) is None else "text"

    async def file_name(self, index: int) -> str:
        """Empty for a row of a table."""
        return "" if await self.origin(index) is None else str((await self.row(index))["file"])

    async def origin(self, index: int) -> Origin | None:
        return (await self._chunk(index // CHUNK))[1].get(str(index))

    async def results(self, indices: Iterable[int]) -> dict[int, RowResult]:
        indices = list(indices)
        keys = [(group, index) for index in indices for group in self._groups(index // CHUNK)]
        stored = await self._read_results(keys)
        return {index: stored.get(index, RowResult({}, {})) for index in indices}

    async def results_in(self, chunks: Iterable[int]) -> dict[int, RowResult]:
        """Only those of rows that have been tried or reviewed."""
        return await self._read_results([(g, ...) for chunk in chunks for g in self._groups(chunk)])

    async def refresh(self, indices: Iterable[int] | None = None) -> None:
        """Catch up with what is stored for some rows, or for all."""
        if indices is not None:
            for index, result in (await self.results(indices)).items():
                self._note(index, result)
            return
        for first in self.chunks[::_CHUNKS_AT_ONCE]:
            chunks = self.chunks[first : first + _CHUNKS_AT_ONCE]
            stored, untried = await self.results_in(chunks), RowResult({}, {})
            for index in range(first * CHUNK, self._indices(chunks[-1]).stop):
                if index in stored or self.states[index]:
                    self._note(index, stored.get(index, untried))

    async def record(self, index: int, outcome: Outcome) -> None:
        await database().write({(RESULTS, (str(index // CHUNK), index)): json.dumps(outcome)})
        database().announce(str(index))
        await self.refresh([index])

    async def run_again(self, indices: list[int]) -> None:
        """Make these rows wait for their turn. Until it comes, they keep their values."""
        for first in range(0, len(indices), CHUNK):
            outcomes: dict[int, Outcome] = {
                index: {**each.outcome, "again": True} if "output" in each.outcome else {}
                for index, each in (await self.results(indices[first : first + CHUNK])).items()
            }
            texts = {i: json.dumps(each) if each else None for i, each in outcomes.items()}
            await database().write({(RESULTS, (str(i // CHUNK), i)): texts[i] for i in texts})
            for index, outcome in outcomes.items():
                if index not in self.confirmed:
                    self._note(index, RowResult(outcome, {}))
        database().announce("rows")

    async def correct(self, index: int, path: str, correction: Correction | None) -> None:
        """None goes back to the model's value. Either way the row is no longer confirmed."""

        def revise(review: RowReview) -> RowReview:
            others = {p: each for p, each in review.get("corrections", {}).items() if p != path}
            return {"corrections": others | ({path: correction} if correction else {})}

        await self._review(index, revise)

    async def confirm(self, index: int, output: Any) -> None:
        await self._review(
            index, lambda review: {**review, "confirmed": {"output": output, "time": time.time()}}
        )

    async def unconfirm(self, index: int) -> None:
        await self._review(index, lambda review: {"corrections": review.get("corrections", {})})

    async def _review(self, index: int, revise: Callable[[RowReview], RowReview]) -> None:
        key = (self._groups(index // CHUNK)[1], index)
        await database().update(
            RESULTS, key, lambda old: json.dumps(revise(json.loads(old or "{}")))
        )
        await self.refresh([index])
        database().announce(str(index))

    def _note(self, index: int, result: RowResult) -> None:
        self.states[index] = result.state
        if (rank := result.rank) != self._ranks[index]:
            self._ranks[index], self._order = rank, None
        if result.is_confirmed:
            self.confirmed[index] = result.review["confirmed"]["time"]
        else:
            self.confirmed.pop(index, None)

    async def _read_results(self, keys: list[Any]) -> dict[int, RowResult]:
        outcomes: dict[int, Outcome] = {}
        reviews: dict[int, RowReview] = {}
        for key, text in (await database().read(RESULTS, *keys) if keys else {}).items():
            (outcomes if key[0].isdecimal() else reviews)[int(key[1])] = json.loads(text)
        return {
            i: RowResult(outcomes.get(i, {}), reviews.get(i, {})) for i in {*outcomes, *reviews}
        }

    async def _chunk(self, chunk: int) -> tuple[dict[int, BatchRow], dict[str, Origin]]:
        if (read := self._chunks_read.pop(chunk, None)) is None:
            stored = await database().read(ROWS, (_KEY, chunk), (_ORIGINS, chunk))
            packed, indices = json.loads(stored.get((_KEY, chunk), "[]")), self._indices(chunk)
            if len(packed) != len(indices):
                raise StorageError("This batch is no longer stored. Reload the page.")
            columns = self.header.columns
            rows = (
                r if isinstance(r, dict) else dict(zip(columns, r, strict=True)) for r in packed
            )
            origins = json.loads(stored.get((_ORIGINS, chunk), "{}"))
            read = dict(zip(indices, rows, strict=True)), origins
        self._chunks_read[chunk] = read
        if len(self._chunks_read) > _CHUNKS_KEPT:
            del self._chunks_read[next(iter(self._chunks_read))]
        return read

    def _groups(self, chunk: int) -> tuple[str, str]:
        """Those of a chunk's outcomes, and of its reviews."""
        return str(chunk), f"reviews/{self.header.id}/{chunk}"

    def _result_places(self) -> list[Any]:
        return [(RESULTS, (group, ...)) for chunk in self.chunks for group in self._groups(chunk)]

    def _indices(self, chunk: int) -> range:
        return range(chunk * CHUNK, min((chunk + 1) * CHUNK, self.header.size))


async def stored_header() -> BatchHeader | None:
    text = await database().get(BATCHES, _KEY)
    return None if text is None else BatchHeader(**unstamped(text, "the batch", VERSION))


async def stored_batch(known: Batch | None) -> Batch | None:
    """The batch as it is stored now: `known` brought up to date, if it still is the one."""
    if not (header := await stored_header()):
        return None
    batch = known if known and known.header.id == header.id else Batch(header)
    batch.header = header
    if batch.has_begun:
        await batch.refresh()
    return batch
