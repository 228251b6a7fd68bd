"""A batch from dropped files. The page gets its turn throughout."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pagelm import Document, InputError, read_document
from pagelm.ui._base.dom import paced, read_bytes
from pagelm.ui._base.explain import explain
from pagelm.ui._base.files import with_attachments

from .saved_batch import Batch, BatchHeader, Origin
from .tables import (
    DOCUMENT_COLUMNS,
    MAX_BYTES,
    WHOLE_WORKBOOK,
    Table,
    TableFile,
    check_size,
    is_table,
    is_workbook,
)


class DocumentRow(NamedTuple):
    name: str
    text: str
    origin: Origin
    notes: Sequence[str]


class DroppedFiles:
    """They stay in memory until the batch starts, so that a table can be read in another way."""

    def __init__(self, files: list[Any]) -> None:
        self.name = files[0].name if len(files) == 1 else f"{len(files):,} files"
        self.batch_id: str | None = None
        self.table = Table()  # what the last reading got, also if it failed
        self.at_fault: TableFile | None = None
        self.first_rows: dict[TableFile, int] = {}
        self._files = files
        self._suggested = ""  # the column to read, unless the user chooses another
        self._loaded: list[TableFile | list[DocumentRow]] = []

    @property
    def tables(self) -> list[TableFile]:
        return [each for each in self._loaded if isinstance(each, TableFile)]

    async def read(self, on_progress: Callable[[str, float], None], column: str | None) -> Batch:
        """Store the rows as the batch, in place of any that is stored, which reads `column`."""
        await self._load(on_progress)
        table = self.table = Table()
        origins: dict[int, Origin] = {}
        for loaded in self._loaded:
            if isinstance(loaded, TableFile):
                documents = await self._read_table(loaded, on_progress)
                if loaded.chosen.sheet == WHOLE_WORKBOOK:
                    origins[len(table) - 1] = {}
            else:
                documents = loaded
            for name, text, origin, notes in documents:
                origins[len(table)] = origin
                table.add(DOCUMENT_COLUMNS, (name, text))
                table.check_limits(name)
                table.notes += notes
        if not table:
            raise InputError(f"There are no rows in {self.name}.")
        self.at_fault = None
        from_tables = [index for index in range(len(table)) if index not in origins]
        suggested = table.wordiest_column(from_tables) if from_tables else "text"
        if column is None or column == self._suggested or column not in table.columns:
            column = suggested
        self._suggested = suggested
        header = BatchHeader(self.name, table.columns, len(table), column, table.notes)
        header.documents = len(origins)
        batch = Batch(header)
        await batch.create(table, origins, lambda fraction: on_progress("Storing", fraction))
        self.batch_id = header.id
        return batch

    async def _read_table(
        self, file: TableFile, on_progress: Callable[[str, float], None]
    ) -> list[DocumentRow]:
        """Add its rows. Among other files, a fault ends it with the failed row that is returned."""
        self.at_fault, self.first_rows[file] = file, len(self.table)
        try:
            async for fraction in paced(file.read_into(self.table)):
                on_progress(f"Reading {file.name}", fraction)
        except InputError as error:
            if len(self._files) == 1 or self.table.is_over_a_limit:
                raise
            file.findings.warning = explain(error)
            return [_failed_row(file.name, error)]
        return []

    async def _load(self, on_progress: Callable[[str, float], None]) -> None:
        size = 0
        for done, file in enumerate(self._files[len(self._loaded) :], len(self._loaded)):

            def report(fraction: float, done: int = done, name: str = file.name) -> None:
                on_progress(f"Reading {name}", (done + fraction) / len(self._files))

            report(0)
            self._loaded.append(loaded := await _opened(file, report))
            texts = [] if isinstance(loaded, TableFile) else [len(row.text) for row in loaded]
            check_size(size := size + (sum(texts) if texts else file.size))


async def _opened(file: Any, report: Callable[[float], None]) -> TableFile | list[DocumentRow]:
    """An e-mail's attachments follow it, each in a row of its own. A bad file is a failed row."""
    if is_table(file.name) and not is_workbook(file.name) and file.size <= MAX_BYTES:
        return TableFile(file.name, await read_bytes(file))
    try:
        document = await read_document(file, on_progress=report)
    except InputError as error:
        return [_failed_row(file.name, error)]
    if document.sheets:
        return TableFile(file.name, document)
    return [_row(*each) for each in with_attachments(document, file.name)]


def _failed_row(name: str, error: InputError) -> DocumentRow:
    return DocumentRow(name, "", {"error": explain(error)}, [explain(error)])


def _row(name: str, document: Document) -> DocumentRow:
    origin: Origin = {"pages": list(document.page_starts)} if document.page_starts else {}
    return DocumentRow(name, document.text, origin, [f"{name}: {n}" for n in document.notes])
