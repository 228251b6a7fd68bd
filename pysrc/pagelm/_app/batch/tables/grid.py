"""How a grid of cells is understood, and the rows that come of it."""

import collections
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from .table import MAX_COLUMNS, cell_text, unused_name

NO_HEADER = 0
WHOLE_WORKBOOK = ""
FIRST_LINES = 30
# An amount or a date. A whole number is no sign of data: it may be a year that names a column.
_VALUE = re.compile(r"\W*+[0-9]++(?:[.,/:-][0-9]++)++\W*+")

# The names and the cells; or None for a row that is passed over, which takes time all the same.
ParsedRow = tuple[Sequence[str], Sequence[object]] | None
# Each row of cells, with the line on which it begins.
Grid = Iterable[tuple[int, Sequence[object]]]


@dataclass(frozen=True)
class Reading:
    """What the preview's controls hold. None leaves a choice to the reader, or does not apply."""

    encoding: str | None = None
    separator: str | None = None  # "" keeps each line whole
    quotes: bool | None = None  # whether quotes enclose cells
    header: int | None = None  # a line, counted from 1, or NO_HEADER
    sheet: str | None = None  # a name, or WHOLE_WORKBOOK


@dataclass
class Findings:
    """What the reader did with one file, for the preview to show.

    `first_lines` are those that could be the header, and `likely_header` is one that looks more
    like it than the line in use, or NO_HEADER if that line looks like data. It is offered, never
    applied.
    """

    used: Reading = field(default_factory=Reading)
    sheets: list[str] = field(default_factory=list)
    first_lines: dict[int, str] = field(default_factory=dict)
    likely_header: int | None = None
    notes: list[str] = field(default_factory=list)
    warning: str = ""
    quote_warning: str = ""

    @property
    def is_in_doubt(self) -> bool:
        return self.likely_header is not None or bool(self.warning or self.quote_warning)


def rows_of(grid: Grid, header: int, findings: Findings) -> Iterator[ParsedRow]:
    """The rows under line `header`. A cell that the header does not name gets a column anyway."""
    names: tuple[str, ...] = ()
    header_width = MAX_COLUMNS if header == NO_HEADER else 0
    above, empty, wide = 0, 0, list[int]()
    first_rows: dict[int, Sequence[object]] = {}
    for line, cells in grid:
        width = filled(cells)
        if width > MAX_COLUMNS:
            raise ValueError(f"it has more than the limit of {MAX_COLUMNS:,} columns")
        if width and line >= header and len(first_rows) < FIRST_LINES:
            first_rows[line] = cells
        if not width:
            empty += bool(header_width)
            yield None
        elif line < header:
            above += 1
        elif not header_width:
            names, header_width = _named(cells[:width]), len(cells)
            if _is_data(cells) and not above and findings.likely_header is None:
                findings.likely_header = NO_HEADER
        else:
            if width > header_width:
                wide.append(line)
            if width > len(names):
                names = _named([*names, *[""] * (width - len(names))])
            yield names, (*cells[: len(names)], *[""] * (len(names) - len(cells)))
    if header != NO_HEADER and not findings.likely_header:
        findings.likely_header = _fuller_header(first_rows) or findings.likely_header
    if above:
        findings.notes.append(f"{_counted(above, 'line')} above the header, and left out.")
    if empty:
        findings.notes.append(f"{_counted(empty, 'row')} empty, and left out.")
    if wide:
        others = f", and so do {len(wide) - 1:,} more" if wide[1:] else ""
        findings.warning = (
            f"Line {wide[0]:,} has more cells than the header{others}. "
            "They are kept, in columns of their own."
        )


def likely_header(widths: dict[int, int], header: int) -> int | None:
    """The first line as wide as the table, if line `header` is as narrow as a title."""
    later = [*widths.values()][len(widths) // 2 :]
    if header not in widths:
        return None
    usual = collections.Counter(later).most_common(1)[0][0]
    if widths[header] * 2 > usual:
        return None
    return next((line for line, width in widths.items() if line > header and width >= usual), None)


def _fuller_header(rows: dict[int, Sequence[object]]) -> int | None:
    """The first row as wide as the table, if it could name the columns that the header does not."""
    widths = [filled(cells) for cells in rows.values()]
    if len(widths) < 3:
        return None
    usual = collections.Counter(widths[len(widths) // 2 :]).most_common(1)[0][0]
    line = next(line for line, width in zip(rows, widths, strict=True) if width >= usual)
    return line if widths[0] < usual and not _is_data(rows[line]) else None


def _is_data(cells: Sequence[object]) -> bool:
    return any(_VALUE.fullmatch(cell_text(cell)[:40]) for cell in cells)


def filled(cells: Sequence[object]) -> int:
    """How many cells there are, up to the last that is not blank."""
    return next((n for n in range(len(cells), 0, -1) if str(cells[n - 1]).strip()), 0)


def _named(cells: Sequence[object]) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        names[unused_name(cell_text(cell).strip() or f"column {number}", names)] = None
    return tuple(names)


def _counted(count: int, noun: str) -> str:
    return f"1 {noun} was" if count == 1 else f"{count:,} {noun}s were"
