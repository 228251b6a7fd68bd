"""A document as JSON and back. The file that it was read from is no part of that."""

import base64
import datetime
from typing import Any

from pagelm._core.errors import InputError
from pagelm._core.spans import Span

from .document import Document, Sheet
from .found_tables import FoundTables
from .packed_words import PackedWords
from .structure import Table

VERSION = 1
_PLAIN = ("text", "name", "notes", "page_starts", "headings", "margins")
_MOMENTS = {each.__name__: each for each in (datetime.datetime, datetime.date, datetime.time)}


def stored_document(document: Document) -> dict[str, Any]:
    is_found = isinstance(document.tables, FoundTables)  # They can be found again.
    return {
        "version": VERSION,
        **{name: getattr(document, name) for name in _PLAIN},
        "words": base64.b64encode(PackedWords.of(document.words).packed).decode(),
        "tables": None if is_found else [_stored_table(table) for table in document.tables],
        "sheets": [vars(sheet) for sheet in document.sheets],
        "attachments": [stored_document(each) for each in document.attachments],
        "messages": [stored_document(each) for each in document.messages],
        "unread": [(name, error.cause, error.advice) for name, error in document.unread],
    }


def restored_document(
    stored: dict[str, Any], original: bytes | None = None, password: str | None = None
) -> Document:
    if stored["version"] != VERSION:
        raise ValueError(f"it has version {stored['version']}")
    text, margins, tables = stored["text"], _spans(stored["margins"]), stored["tables"]
    words = PackedWords(base64.b64decode(stored["words"]))
    return Document(
        text,
        stored["name"],
        notes=tuple(stored["notes"]),
        page_starts=tuple(stored["page_starts"]),
        words=words,
        headings=_spans(stored["headings"]),
        margins=margins,
        tables=FoundTables(text, words, margins) if tables is None else tuple(map(_table, tables)),
        sheets=tuple(map(_sheet, stored["sheets"])),
        attachments=tuple(map(restored_document, stored["attachments"])),
        messages=tuple(map(restored_document, stored["messages"])),
        unread=tuple((name, InputError(why, advice=fix)) for name, why, fix in stored["unread"]),
        original=original,
        password=password,
    )


def _spans(stored: list[list[int]]) -> tuple[Span, ...]:
    return tuple(Span(*each) for each in stored)


def _stored_table(table: Table) -> tuple[Any, ...]:
    return table.heading, table.header, [*table.rows], [*table.wraps.items()]


def _table(stored: list[Any]) -> Table:
    heading, header, rows, wraps = stored
    return Table(
        Span(*heading) if heading else None,
        _spans(header),
        tuple(map(_spans, rows)),
        {Span(*cell): _spans(others) for cell, others in wraps},
    )


def _sheet(stored: dict[str, Any]) -> Sheet:
    rows = tuple(tuple(map(_cell, row)) for row in stored["rows"])
    return Sheet(stored["name"], rows, stored["hidden"])


def stored_cell(cell: object) -> dict[str, object]:
    """One that JSON has no type for."""
    if isinstance(cell, datetime.timedelta):
        return {"timedelta": cell.total_seconds()}
    if isinstance(cell, datetime.date | datetime.time):
        return {type(cell).__name__: cell.isoformat()}
    raise TypeError(f"A cell cannot be a {type(cell).__name__}.")


def _cell(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    ((kind, value),) = stored.items()
    if kind == "timedelta":
        return datetime.timedelta(seconds=value)
    return _MOMENTS[kind].fromisoformat(value)
