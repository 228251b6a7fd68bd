"""How a grid of cells is understood, and the rows that come of it."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from .table import MAX_COLUMNS, cell_text, unused_name

NO_HEADER = 0
WHOLE_WORKBOOK = WHOLE_OBJECT = ""
FIRST_LINES = 30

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
    header_rows: int | None = None  # 1 or 2
    sheet: str | None = None  # a name, or WHOLE_WORKBOOK
    rows_in: str | None = None  # the list in a JSON object, or WHOLE_OBJECT


@dataclass
class Findings:
    """What the reader did with one file, for the preview to show.

    `first_lines` are those that could be the header, and `likely_header` is one that looks more
    like it than the line in use, or NO_HEADER if that line looks like data. It is offered, never
    applied. `sheets` has each one's label.
    """

    used: Reading = field(default_factory=Reading)
    sheets: dict[str, str] = field(default_factory=dict)
    lists: list[str] = field(default_factory=list)
    first_lines: dict[int, str] = field(default_factory=dict)
    likely_header: int | None = None
    notes: list[str] = field(default_factory=list)
    warning: str = ""
    quote_warning: str = ""

    @property
    def is_in_doubt(self) -> bool:
        return self.likely_header is not None or bool(self.warning or self.quote_warning)


def rows_of(grid: Grid, findings: Findings) -> Iterator[ParsedRow]:
    """The rows under the header. A cell that the header does not name gets a column anyway."""
    header, upper = findings.used.header or NO_HEADER, None
    names: tuple[str, ...] = ()
    header_width = MAX_COLUMNS if header == NO_HEADER else 0
    above, empty, wide = 0, 0, list[int]()
    for line, cells in grid:
        width = filled(cells)
        if width > MAX_COLUMNS:
            raise ValueError(f"it has more than the limit of {MAX_COLUMNS:,} columns")
        if not width:
            empty += bool(header_width)
            yield None
        elif line < header:
            above += 1
        elif not header_width and upper is None and findings.used.header_rows == 2:
            upper = cells
            findings.notes.append("Its header has two rows, whose names are joined.")
        elif not header_width:
            cells = cells if upper is None else _joined(upper, cells)
            names, header_width = _named(cells[: filled(cells)]), len(cells)
        else:
            if width > header_width:
                wide.append(line)
            if width > len(names):
                names = _named([*names, *[""] * (width - len(names))])
            yield names, (*cells[: len(names)], *[""] * (len(names) - len(cells)))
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


def filled(cells: Sequence[object]) -> int:
    """How many cells there are, up to the last that is not blank."""
    return next((n for n in range(len(cells), 0, -1) if str(cells[n - 1]).strip()), 0)


def _joined(upper: Sequence[object], lower: Sequence[object]) -> list[str]:
    """A name in the upper row reaches over the empty cells to its right, as a merged one does."""
    names, group = [], ""
    for pair in itertools.zip_longest(upper, lower):
        high, low = (cell_text(cell).strip() for cell in pair)
        name = high or (group if low else "")
        group = name if low and low != high else ""
        names.append(name if low == name else f"{name} {low}".strip())
    return names


def _named(cells: Sequence[object]) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        names[unused_name(cell_text(cell).strip() or f"column {number}", names)] = None
    return tuple(names)


def _counted(count: int, noun: str) -> str:
    return f"1 {noun} was" if count == 1 else f"{count:,} {noun}s were"
