"""The files that a visitor chooses or drops."""

import io
from collections.abc import Callable
from typing import Any

from pagelm import Document, InputError, read_document
from pagelm._browser.files import load_library
from pagelm._documents.decoding import UTF_8, open_text

DOCUMENT_FILES = "text/*,.md,.eml,.pdf,.docx,.xlsx,.htm,.html"
_MOST_CHARACTERS_IN_A_BOX = 5_000_000


async def read_for_a_box(file: Any, on_progress: Callable[[float], None] | None = None) -> Document:
    """The file's text, followed by that of an e-mail's attachments."""
    document = await read_document(file, on_progress=on_progress)
    if document.attachments:
        parts = with_attachments(document, file.name)
        texts = [document.text, *(f"# {name}\n\n{each.text}" for name, each in parts[1:])]
        notes = tuple(note for _, each in parts for note in each.notes)
        document = Document("\n\n".join(texts), document.name, notes=notes)
    if len(document) > _MOST_CHARACTERS_IN_A_BOX:
        raise InputError(
            f"{file.name} is over the limit of {_MOST_CHARACTERS_IN_A_BOX:,} characters.",
            advice="Split it up.",
        )
    return document


def with_attachments(document: Document, name: str) -> list[tuple[str, Document]]:
    """The document and all that came in it, each with the names that lead to it."""
    inner = (with_attachments(each, f"{name} / {each.name}") for each in document.attachments)
    return [(name, document), *(pair for pairs in inner for pair in pairs)]


def encoding_of(name: str, content: bytes) -> str:
    encoding = open_text(name, io.BytesIO(content)).encoding
    return "utf_8" if encoding == UTF_8 else encoding


async def load_workbook_library() -> None:
    await load_library("openpyxl")
