"""What a reader finds, and the text with its headings and tables that is made of it.

A block is a line of text or a table. An empty line parts paragraphs, and several count as one.
"""

import itertools
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from pagelm._core.spans import Span
from pagelm._documents.document import Document
from pagelm._documents.structure import Table

from .limits import check_length

_BREAK = re.compile(r"[\t\r\n]\s*")
_VALUE = re.compile(r"\D{0,4}\d[\d\W]*\D{0,4}")
_YEAR_OR_CODE = re.compile(r"(19|20)\d\d|[^\W\d]+ ?\d{1,2}")
_ROWS_SAMPLED = 20


class Heading(str):
    """A line that opens a section."""


class Caption(str):
    """A line that is the title of the next table alone."""


class Margin(str):
    """A line of a page's header or footer."""


class Merged(Enum):
    """A place that belongs to a neighbouring cell."""

    LEFT = "left"
    ABOVE = "above"


@dataclass
class Grid:
    """`header_rows` is how many rows the file marks as the header."""

    rows: list[list[str | Merged]]
    header_rows: int = 0


Block = str | Grid


class TableRow(NamedTuple):
    cells: list[list[Block] | Merged]
    holds_table: bool
    is_header: bool


def table_blocks(rows: Iterable[TableRow]) -> Iterator[Block]:
    """A table of Word or HTML, where many only lay the page out."""
    rows = list(rows)
    is_column = all(len(row.cells) < 2 for row in rows)
    for lays_out, group in itertools.groupby(rows, lambda row: is_column or _lays_out(row)):
        if lays_out:
            cells = (cell for row in group for cell in row.cells if isinstance(cell, list))
            yield from itertools.chain.from_iterable(cells)
            continue
        kept = list(group)
        header_rows = next((n for n, row in enumerate(kept) if not row.is_header), 0)
        yield Grid([[_cell_text(cell) for cell in row.cells] for row in kept], header_rows)


def header_end(rows: Sequence[Sequence[str | Merged]]) -> int:
    """How many rows are titles or the header, if names plainly stand over values. Otherwise 0."""
    sample = rows[:_ROWS_SAMPLED]
    first = next((n for n, row in enumerate(sample) if filled_cells(row) > 1), len(sample))
    end = first + 1
    if end < len(sample) and Merged.LEFT in sample[first] and not any(map(_is_value, sample[end])):
        end += 1
    if end >= len(sample) or any(_is_value(cell) for row in sample[first:end] for cell in row):
        return 0
    for column in itertools.zip_longest(*sample[end:], fillvalue=""):
        cells = [cell for cell in column if isinstance(cell, str) and cell]
        if sum(bool(_VALUE.fullmatch(cell[:40])) for cell in cells) * 2 > len(cells):
            return end
    return 0


def filled_cells(row: Sequence[str | Merged]) -> int:
    return sum(isinstance(cell, str) and bool(cell) for cell in row)


def row_text(cells: Iterable[str | Merged]) -> str:
    """One line, with a tab between cells. An empty cell keeps its place."""
    return "\t".join("" if isinstance(c, Merged) else _on_one_line(c) for c in cells).rstrip("\t")


def lines_of(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        yield from map(row_text, block.rows) if isinstance(block, Grid) else [block]


def compose(name: str, blocks: Iterable[Block], notes: Iterable[str] = ()) -> Document:
    text = _Text(name)
    headings: list[Span] = []
    margins: list[Span] = []
    tables: list[Table] = []
    caption: Span | None = None
    for block in blocks:
        if isinstance(block, Grid):
            table = _write_table(text, block, caption or (headings[-1] if headings else None))
            tables += [table] * bool(table.rows)
            caption = None
        elif span := text.add(block):
            marks = len(block) - len(block.lstrip().removeprefix("# "))
            title = Span(span.start + marks, span.end)
            if isinstance(block, Margin):
                margins.append(span)
            elif isinstance(block, Caption):
                caption = title
            elif isinstance(block, Heading):
                headings.append(title)
                caption = None
    return Document(
        "".join(text.parts),
        name,
        notes=tuple(dict.fromkeys(notes)),
        headings=tuple(headings),
        tables=tuple(tables),
        margins=tuple(margins),
    )


class _Text:
    def __init__(self, name: str) -> None:
        self.parts: list[str] = []
        self._name, self._length, self._between = name, 0, ""

    def add(self, line: str) -> Span | None:
        if not line.strip():
            self._between = self._between and "\n\n"
            return None
        start = self._length + len(self._between)
        self.parts += (self._between, line)
        self._length, self._between = start + len(line), "\n"
        check_length(self._name, self._length)
        return Span(start, self._length)


class _PackedRows(Sequence[tuple[Span, ...]]):
    """A million `Span`s would take seconds to come over from the worker, with the page frozen."""

    def __init__(self, width: int) -> None:
        self._size, self._edges = 2 * width, array("I")

    def append(self, row: Iterable[tuple[int, int]]) -> None:
        self._edges.extend(itertools.chain.from_iterable(row))

    def __len__(self) -> int:
        return len(self._edges) // self._size

    def __getitem__(self, index: Any) -> Any:
        if isinstance(place := range(len(self))[index], range):
            return tuple(self[number] for number in place)
        edges = self._edges[place * self._size : (place + 1) * self._size]
        return tuple(map(Span, edges[::2], edges[1::2]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))


def _write_table(text: _Text, grid: Grid, heading: Span | None) -> Table:
    """A cell that is merged down is written in each of its rows, so that a row stands alone."""
    width = max(map(len, grid.rows), default=0) or 1
    start = grid.header_rows or header_end(grid.rows)
    header: tuple[Span, ...] = ()
    rows, above = _PackedRows(width), [""] * width
    for number, row in enumerate(grid.rows):
        cells = [
            over if cell is Merged.ABOVE else "" if cell is Merged.LEFT else _on_one_line(cell)
            for cell, over in itertools.zip_longest(row, above, fillvalue="")
        ]
        above = cells
        if not filled_cells(row) or not (line := text.add("\t".join(cells).rstrip("\t"))):
            text.add("")
            continue
        spans: list[tuple[int, int]] = []
        at = line.start
        for cell, given in itertools.zip_longest(cells, row):
            is_shared = given is Merged.LEFT and spans
            spans.append(spans[-1] if is_shared else (at, at + len(cell)))
            at = min(at + len(cell) + 1, line.end)
        if number >= start:
            rows.append(spans)
        elif not header and number + 1 < start and filled_cells(row) == 1:
            heading = next(Span(*span) for span in spans if span[0] < span[1])
        else:  # Of two rows, the lower one names a column, unless it is empty there.
            pairs = zip(spans, header or spans, strict=True)
            header = tuple(Span(*(low if low[0] < low[1] else high)) for low, high in pairs)
    return Table(heading, header, rows)


def _lays_out(row: TableRow) -> bool:
    own = [cell for cell in row.cells if cell is not Merged.LEFT]
    blocks = [*filter(None, own[0])] if len(own) == 1 and isinstance(own[0], list) else []
    return row.holds_table or len(blocks) > 1 or any(isinstance(b, Heading) for b in blocks)


def _cell_text(cell: list[Block] | Merged) -> str | Merged:
    return cell if isinstance(cell, Merged) else _on_one_line("\n".join(lines_of(cell)))


def _on_one_line(text: str) -> str:
    return _BREAK.sub(" ", text.strip())


def _is_value(cell: str | Merged) -> bool:
    """A year or "Q1" may name a column."""
    is_short = isinstance(cell, str) and len(cell) <= 40
    return is_short and bool(_VALUE.fullmatch(str(cell))) and not _YEAR_OR_CODE.fullmatch(str(cell))
