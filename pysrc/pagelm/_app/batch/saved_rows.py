"""A batch's input: its header, its rows, and the documents that some of them were.

They stay in IndexedDB and are read as they are needed. docs/storage-format.md has the format.
"""

import json
import uuid
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, TypedDict

from pagelm import Document, StorageError
from pagelm._app.saved_state import BATCHES, ROWS, stamped, unstamped

from .migrations import current_header
from .saved_documents import DOCUMENTS, stored_document
from .shelf import Shelf
from .tables import Table, cell_text

VERSION = 3
CHUNK = 100
HEADER = (BATCHES, "current")
_CELLS, _ORIGINS = "current", "origins"
ROW_PLACES = [(ROWS, (group, ...)) for group in (_CELLS, _ORIGINS, DOCUMENTS)]
_CHUNKS_KEPT = 12

BatchRow = dict[str, Any]


class Origin(TypedDict, total=False):
    """Of a row that was a file: where its `pages` begin, or the `error` of reading it."""

    pages: list[int]
    document: int  # the number under which its structure and its original are stored
    error: str


@dataclass
class BatchHeader:
    """The first run fixes `schema`, `examples` and `each_record`."""

    name: str = ""
    files: int = 0
    size: int = 0
    documents: int = 0  # how many of the rows
    columns: list[str] = field(default_factory=list)
    # Each is a row, and the column that is read from there on. Added tables may have their own.
    columns_read: list[tuple[int, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    schema: Any = None
    examples: list[tuple[str, Any]] = field(default_factory=list)
    each_record: bool = False
    reruns: int = 0  # how often the user has asked for all rows to be run again
    # The next page goes on with these: the waiting rows, and the update of the others.
    running: bool = False
    updating: bool = False
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def stored(self) -> str:
        return stamped(asdict(self), VERSION)

    @classmethod
    def from_stored(cls, text: str) -> "BatchHeader":
        return cls(**current_header(unstamped(text, "the batch", VERSION)))


class _Chunk(NamedTuple):
    rows: dict[int, BatchRow]
    origins: dict[int, Origin]


class SavedRows:
    def __init__(self, shelf: Shelf, header: BatchHeader) -> None:
        self.shelf, self.header = shelf, header
        self._chunks_read: dict[int, _Chunk] = {}

    @property
    def chunks(self) -> range:
        return range(-(-self.header.size // CHUNK))

    def indices(self, chunk: int) -> range:
        return range(chunk * CHUNK, min((chunk + 1) * CHUNK, self.header.size))

    def take_header(self, header: BatchHeader) -> None:
        self.header, self._chunks_read = header, {}

    async def save(self) -> None:
        await self.shelf.keep({HEADER: self.header.stored()})
        self.shelf.tables.announce("header")

    async def append(
        self,
        header: BatchHeader,
        table: Table,
        origins: Mapping[int, Origin],
        on_progress: Callable[[float], None],
    ) -> None:
        """Add rows. The new `header` goes last, so rows that were cut short do not exist."""
        first = self.header.size
        for start in range(first - first % CHUNK, header.size, CHUNK):
            chunk = start // CHUNK
            earlier = await self._chunk(chunk) if start < first else _Chunk({}, {})
            added = range(max(start, first), min(start + CHUNK, header.size))
            rows = [*earlier.rows.values(), *(table.row(index - first) for index in added)]
            # A row that has the first columns, in their order, leaves their names out.
            packed = [
                [*row.values()] if [*row] == header.columns[: len(row)] else row for row in rows
            ]
            known = earlier.origins | {i: origins[i - first] for i in added if i - first in origins}
            await self.shelf.store(
                {
                    (ROWS, (_CELLS, chunk)): json.dumps(packed),
                    (ROWS, (_ORIGINS, chunk)): json.dumps(known) if known else None,
                }
            )
            on_progress((added.stop - first) / len(table))
        self.take_header(header)
        await self.save()

    async def cut_back(self, header: BatchHeader) -> None:
        """Go back to an earlier `header`. With no rows left, there is no batch."""
        self.take_header(header)
        await self.shelf.keep({HEADER: header.stored() if header.size else None})

    async def rows(self, chunk: int) -> dict[int, BatchRow]:
        """The chunk's rows, by their index in the batch."""
        return (await self._chunk(chunk)).rows

    async def row(self, index: int) -> BatchRow:
        return (await self.rows(index // CHUNK))[index]

    async def origin(self, index: int) -> Origin | None:
        return (await self._chunk(index // CHUNK)).origins.get(index)

    async def column_to_read(self, index: int) -> str:
        if await self.origin(index) is not None:
            return "text"
        return next(name for first, name in reversed(self.header.columns_read) if first <= index)

    async def file_name(self, index: int) -> str:
        """Empty for a row of a table."""
        return "" if await self.origin(index) is None else str((await self.row(index))["file"])

    async def text(self, index: int) -> str:
        return cell_text((await self.row(index)).get(await self.column_to_read(index)))

    async def document(self, index: int, *, with_original: bool = False) -> Document:
        """The row's text, with all that its reader knew of it."""
        origin = await self.origin(index) or {}
        name, text = await self.file_name(index), await self.text(index)
        plain = Document(text, name, page_starts=tuple(origin.get("pages", ())))
        if "document" not in origin:
            return plain
        return await stored_document(self.shelf, origin["document"], plain, with_original)

    async def _chunk(self, chunk: int) -> _Chunk:
        kept, indices, columns = self._chunks_read, self.indices(chunk), self.header.columns
        if (read := kept.pop(chunk, None)) is None:
            stored = await self.shelf.read(ROWS, (_CELLS, chunk), (_ORIGINS, chunk))
            if len(packed := json.loads(stored.get((_CELLS, chunk), "[]"))) < len(indices):
                raise StorageError("This batch is no longer stored. Reload the page.")
            rows = (
                r if isinstance(r, dict) else dict(zip(columns, r, strict=False)) for r in packed
            )
            origins = json.loads(stored.get((_ORIGINS, chunk), "{}"))
            read = _Chunk(
                dict(zip(indices, rows, strict=False)),
                {index: origins[str(index)] for index in indices if str(index) in origins},
            )
        kept[chunk] = read
        if len(kept) > _CHUNKS_KEPT:
            del kept[next(iter(kept))]
        return read
