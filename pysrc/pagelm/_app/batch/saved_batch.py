"""The one batch that the app keeps: its rows, and an outcome for each row that has been tried.

Rows stay in IndexedDB and are read a chunk at a time, so memory holds one byte for each.
"""

import json
import uuid
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from enum import IntEnum
from typing import Any, TypedDict

from pagelm import StorageError
from pagelm._app.batch.tables import Table
from pagelm._app.saved_state import BATCHES, RESULTS, ROWS, database, stamped, unstamped

CHUNK = 100
_CHUNKS_AT_ONCE = 10
_KEY = "current"

BatchRow = dict[str, Any]


class RowState(IntEnum):
    WAITING = 0
    DONE = 1
    FAILED = 2


class Outcome(TypedDict, total=False):
    """An `output` with the paths of values that the text lacks, or an `error`."""

    output: Any
    not_in_text: list[str]
    error: str


@dataclass
class BatchHeader:
    """`schema` is fixed by the first run. `running` makes the next page go on with the batch."""

    name: str
    columns: list[str]
    size: int
    column: str
    notes: list[str]
    schema: Any = None
    running: bool = False
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


class Batch:
    def __init__(self, header: BatchHeader) -> None:
        self.header = header
        self.states = bytearray(header.size)

    @property
    def chunks(self) -> range:
        return range(-(-self.header.size // CHUNK))

    def count(self, state: RowState) -> int:
        return self.states.count(state)

    async def create(self, table: Table, on_progress: Callable[[float], None]) -> None:
        """The header goes last, so a batch that was cut short does not exist."""
        await database().write({(ROWS, (_KEY, ...)): None})
        try:
            for chunk in self.chunks:
                rows = map(table.row, self._indices(chunk))
                # A row that has every column leaves their names out.
                packed = [[*row.values()] if [*row] == self.header.columns else row for row in rows]
                await database().write({(ROWS, (_KEY, chunk)): json.dumps(packed)})
                on_progress(chunk / len(self.chunks))
            await self.save()
        except BaseException:
            await self.remove()
            raise

    async def save(self) -> None:
        await database().write({(BATCHES, _KEY): stamped(asdict(self.header))})

    async def rows(self, chunk: int) -> dict[int, BatchRow]:
        """The chunk's rows, by their index in the batch."""
        text = await database().get(ROWS, (_KEY, chunk))
        if text is None:
            raise StorageError("This batch is no longer stored. Reload the page.")
        return {
            index: row
            if isinstance(row, dict)
            else dict(zip(self.header.columns, row, strict=True))
            for index, row in zip(self._indices(chunk), json.loads(text), strict=True)
        }

    async def outcomes(self, *chunks: int) -> dict[int, Outcome]:
        stored = await database().read(RESULTS, *((str(chunk), ...) for chunk in chunks))
        return {int(key[1]): json.loads(text) for key, text in stored.items()}

    async def record(self, index: int, outcome: Outcome) -> None:
        await database().write({(RESULTS, (str(index // CHUNK), index)): json.dumps(outcome)})
        self.states[index] = _state(outcome)

    async def forget(self, *states: RowState) -> None:
        """Make the rows in `states` wait for their turn again."""
        for chunk in self.chunks:
            if chosen := [index for index in self._indices(chunk) if self.states[index] in states]:
                await database().write({(RESULTS, (str(chunk), i)): None for i in chosen})
                for index in chosen:
                    self.states[index] = RowState.WAITING

    async def remove(self) -> None:
        results: list[Any] = [(RESULTS, (str(chunk), ...)) for chunk in self.chunks]
        await database().write(dict.fromkeys([(BATCHES, _KEY), (ROWS, (_KEY, ...)), *results]))

    def _indices(self, chunk: int) -> range:
        return range(chunk * CHUNK, min((chunk + 1) * CHUNK, self.header.size))


async def stored_header() -> BatchHeader | None:
    text = await database().get(BATCHES, _KEY)
    return None if text is None else BatchHeader(**unstamped(text, "the batch"))


async def stored_batch() -> Batch | None:
    if not (header := await stored_header()):
        return None
    batch = Batch(header)
    if batch.header.schema is not None:
        for first in batch.chunks[::_CHUNKS_AT_ONCE]:
            outcomes = await batch.outcomes(*batch.chunks[first : first + _CHUNKS_AT_ONCE])
            for index, outcome in outcomes.items():
                batch.states[index] = _state(outcome)
    return batch


def _state(outcome: Outcome) -> RowState:
    return RowState.FAILED if "error" in outcome else RowState.DONE
