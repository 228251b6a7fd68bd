"""The rows of one sheet of a workbook."""

import datetime
import itertools
from collections.abc import Iterator
from dataclasses import replace

from pagelm import Document
from pagelm.ui._base import documents

from .grid import FIRST_LINES, WHOLE_WORKBOOK, Findings, ParsedRow, filled, rows_of
from .header import settle_header
from .table import DOCUMENT_COLUMNS, cell_text


def workbook_rows(book: Document, findings: Findings) -> Iterator[ParsedRow]:
    """Settles what `findings.used` leaves open."""
    chosen = findings.used
    sheets = {sheet.name: sheet.rows for sheet in book.sheets if sheet.rows}
    hidden = {sheet.name for sheet in book.sheets if sheet.hidden}
    findings.sheets = {name: f"{name} (hidden)" if name in hidden else name for name in sheets}
    findings.notes += book.notes
    if chosen.sheet == WHOLE_WORKBOOK:
        yield DOCUMENT_COLUMNS, (book.name, book.text)
        return
    name = chosen.sheet or max(sheets, key=lambda each: (each not in hidden, len(sheets[each])))
    if others := [each for each in sheets if each != name]:
        findings.notes.append(f"Only the sheet {name} is read, and not {', '.join(others)}.")

    def grid() -> Iterator[tuple[int, list[object]]]:
        return enumerate(([*map(_plain, row)] for row in sheets[name]), 1)

    first = dict(itertools.islice(((n, row) for n, row in grid() if filled(row)), FIRST_LINES))
    findings.first_lines = {n: ", ".join(map(cell_text, r[: filled(r)])) for n, r in first.items()}
    findings.used = replace(chosen, sheet=name)
    settle_header(first, findings)
    yield from rows_of(grid(), findings)


def _plain(cell: object) -> object:
    if isinstance(cell, datetime.date | datetime.time | datetime.timedelta):
        return documents.cell_text(cell)
    return "" if cell is None else cell
