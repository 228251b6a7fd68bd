"""What a reader knew of a document beyond its text, and the original that shows its pages."""

import secrets
from collections.abc import Iterable
from dataclasses import replace

from pagelm import Document
from pagelm._app.saved_state import ROWS

from .shelf import Shelf

DOCUMENTS = "documents"


async def store_document(shelf: Shelf, document: Document) -> int | None:
    """Gives the number to ask for it by, or None if it is nothing but text."""
    if not (document.words or document.tables or document.headings or document.original):
        return None
    number = secrets.randbits(48)
    alone = replace(document, attachments=())  # Each of those is a row of its own.
    await shelf.store({(ROWS, (DOCUMENTS, number)): alone.to_json()})
    if document.original:
        await shelf.originals.keep(number, document.original)
    return number


async def stored_document(
    shelf: Shelf, number: int, plain: Document, with_original: bool
) -> Document:
    key = (DOCUMENTS, number)
    if not (stored := (await shelf.read(ROWS, key)).get(key)):
        return plain
    original = await shelf.originals.fetch(number) if with_original else None
    return replace(Document.from_json(stored), name=plain.name, original=original)


async def forget_documents(shelf: Shelf, numbers: Iterable[int]) -> None:
    for number in numbers:
        await shelf.originals.forget(number)
        await shelf.store({(ROWS, (DOCUMENTS, number)): None})
