"""What one dropped file is: a table, or documents that each become a row."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

from pagelm import Document, InputError, read_document
from pagelm.ui._base.documents import with_attachments
from pagelm.ui._base.dom import read_bytes
from pagelm.ui._base.explain import explain

from .saved_documents import store_document
from .saved_rows import Origin
from .shelf import Shelf
from .tables import MAX_BYTES, TableFile, is_table, is_workbook

# It makes attempts to read the named file, with the passwords that the user gives.
Unlock = Callable[[str, Callable[[str | None], Awaitable[Document]]], Awaitable[Document]]


class DocumentRow(NamedTuple):
    name: str
    text: str
    origin: Origin
    notes: Sequence[str]


class Opener:
    """A document's structure and original are stored at once, so memory holds only its text."""

    def __init__(self, shelf: Shelf, unlock: Unlock) -> None:
        self.stored: list[int] = []  # the documents' numbers
        self._shelf, self._unlock = shelf, unlock

    async def open(
        self, file: Any, report: Callable[[float], None]
    ) -> TableFile | list[DocumentRow]:
        """An e-mail's attachments follow it, each in a row. A bad file is a failed row."""
        try:
            if is_table(file.name) and not is_workbook(file.name) and file.size <= MAX_BYTES:
                return await TableFile.of_text(file.name, await read_bytes(file))
            document = await self._unlock(
                file.name,
                lambda password: read_document(file, password=password, on_progress=report),
            )
        except InputError as error:
            return [failed_row(file.name, error)]
        if document.sheets:
            return TableFile(file.name, document)
        return [await self._row(*each) for each in with_attachments(document, file.name)]

    async def _row(self, name: str, document: Document | InputError) -> DocumentRow:
        if isinstance(document, InputError):
            return failed_row(name, document)
        origin: Origin = {"pages": list(document.page_starts)} if document.page_starts else {}
        if (number := await store_document(self._shelf, document)) is not None:
            self.stored.append(number)
            origin["document"] = number
        return DocumentRow(name, document.text, origin, [f"{name}: {n}" for n in document.notes])


def failed_row(name: str, error: InputError) -> DocumentRow:
    return DocumentRow(name, "", {"error": explain(error)}, [explain(error)])
