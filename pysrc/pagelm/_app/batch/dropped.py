"""Rows from dropped files, for a new batch or the end of one. The page gets its turn throughout."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any

from pagelm import InputError
from pagelm.ui._base.dom import paced
from pagelm.ui._base.explain import explain

from .opening import DocumentRow, Opener, Unlock, failed_row
from .saved_batch import Batch
from .saved_documents import forget_documents
from .saved_rows import BatchHeader, Origin
from .tables import DOCUMENT_COLUMNS, MAX_ROWS, WHOLE_WORKBOOK, Table, TableFile, check_size

OnProgress = Callable[[str, float], None]

# What a header says of the rows, and not of what is done with them.
_ABOUT_ROWS = ("name", "files", "size", "documents", "columns", "columns_read", "notes")


class DroppedFiles:
    """They stay in memory until they are run, so that a table can be read in another way."""

    def __init__(self, files: list[Any], batch: Batch, unlock: Unlock) -> None:
        self.name = files[0].name if len(files) == 1 else f"{len(files):,} files"
        self.batch = batch
        self.first = self.end = batch.header.size  # of their rows in the batch
        self.table = Table()  # what the last reading got, also if it failed
        self.at_fault: TableFile | None = None
        self.first_rows: dict[TableFile, int] = {}  # in `table`
        self._files = files
        self._before = {name: deepcopy(getattr(batch.header, name)) for name in _ABOUT_ROWS}
        self._opener = Opener(batch.shelf, unlock)
        self._suggested = ""  # the column to read, unless the user chooses another
        self._loaded: list[TableFile | list[DocumentRow]] = []

    @property
    def tables(self) -> list[TableFile]:
        return [each for each in self._loaded if isinstance(each, TableFile)]

    def can_be_read_into(self, batch: Batch | None) -> bool:
        """Whether `batch` is as they left it, and nothing has been made of their rows."""
        if not batch:
            return not self.end
        is_same = batch is self.batch and batch.header.size == self.end
        return is_same and not any(batch.standing.states[self.first :])

    async def read(self, on_progress: OnProgress) -> None:
        """Store their rows, in place of those that an earlier reading gave."""
        batch, read = self.batch, self.batch.header.columns_read
        chosen = read[-1][1] if read and read[-1][0] >= self.first else None
        if self.end > self.first:
            self.end = self.first
            await batch.cut_back(replace(batch.header, **self._before))
        await self._load(on_progress)
        origins = await self._read_rows(on_progress)
        header = self._header(origins, chosen)
        await batch.append(header, self.table, origins, lambda done: on_progress("Storing", done))
        self.end = header.size

    async def discard(self) -> None:
        """Delete what is stored of them, unless it has become rows."""
        if self.end == self.first:
            await forget_documents(self.batch.shelf, self._opener.stored)

    async def _load(self, on_progress: OnProgress) -> None:
        size, count = 0, len(self._files)
        for done, file in enumerate(self._files[len(self._loaded) :], len(self._loaded)):
            doing = f"Reading {done + 1:,} of {count:,}: " if count > 1 else "Reading "

            def report(fraction: float, done: int = done, doing: str = doing + file.name) -> None:
                on_progress(doing, (done + fraction) / count)

            report(0)
            self._loaded.append(loaded := await self._opener.open(file, report))
            texts = [] if isinstance(loaded, TableFile) else [len(row.text) for row in loaded]
            check_size(size := size + (sum(texts) if texts else file.size))

    async def _read_rows(self, on_progress: OnProgress) -> dict[int, Origin]:
        table = self.table = Table()
        origins: dict[int, Origin] = {}
        for loaded in self._loaded:
            if isinstance(loaded, TableFile):
                documents = await self._read_table(loaded, on_progress)
                if loaded.chosen.sheet == WHOLE_WORKBOOK and not documents:
                    origins[len(table) - 1] = {}
            else:
                documents = loaded
            for name, text, origin, notes in documents:
                origins[len(table)] = origin
                table.add(DOCUMENT_COLUMNS, (name, text))
                table.check_limits(name)
                table.notes += notes
        if self.first + len(table) > MAX_ROWS:
            raise InputError(
                f"With {self.name}, the batch goes past the limit of {MAX_ROWS:,} rows."
            )
        self.at_fault = None
        return origins

    async def _read_table(self, file: TableFile, on_progress: OnProgress) -> list[DocumentRow]:
        """Add its rows. Unless it is all there is, a fault ends it with the failed row returned."""
        self.at_fault, self.first_rows[file] = file, len(self.table)
        try:
            async for fraction in paced(file.read_into(self.table)):
                on_progress(f"Reading {file.name}", fraction)
        except InputError as error:
            is_all_there_is = len(self._files) == 1 and not self.first and self._files[0].size
            if is_all_there_is or self.table.is_over_a_limit:
                raise
            file.findings.warning = explain(error)
            return [failed_row(file.name, error)]
        return []

    def _header(self, origins: dict[int, Origin], chosen: str | None) -> BatchHeader:
        before, table = self.batch.header, self.table
        read, files = before.columns_read, before.files + len(self._files)
        from_tables = [index for index in range(len(table)) if index not in origins]
        if from_tables and not (read and read[-1][1] in table.row(from_tables[0])):
            suggested = table.wordiest_column(from_tables)
            if chosen is None or chosen == self._suggested or chosen not in table.columns:
                chosen = suggested
            read, self._suggested = [*read, (self.first, chosen)], suggested
        return replace(
            before,
            name=f"{files:,} files" if files > 1 else self.name,
            files=files,
            size=before.size + len(table),
            documents=before.documents + len(origins),
            columns=list(dict.fromkeys([*before.columns, *table.columns])),
            columns_read=read,
            notes=[*before.notes, *table.notes],
        )
