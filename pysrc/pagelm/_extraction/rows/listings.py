"""A document's tables as rows under their headings. Tables with one header are one listing."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from pagelm._core.spans import Span
from pagelm._documents.document import Document
from pagelm._documents.found_tables import FoundTables
from pagelm._documents.structure import Table
from pagelm._documents.table_finder import Steps
from pagelm._documents.table_finder.rows import GuessedTable
from pagelm._documents.table_finder.shapes import Kind, is_year, kind_of

from .fields import RowField
from .headers import parted_at_headers
from .wording import names_a_total

MOST_ROWS_AFTER_A_TOTAL = 8
_ROWS_LOOKED_AT = 60
LINE = re.compile(r"\S(?:[^\r\n\f]*\S)?")
_CONTINUED = re.compile(r"\W+(?:cont(?:inued|['’.]?d)?|fortsetzung|suite|vervolg)\W*\Z", re.I)


class Cell(NamedTuple):
    text: str = ""
    lines: tuple[Span, ...] = ()


class Headings(NamedTuple):
    """What a row stands under. Sections with digits, such as days, often lie within others."""

    latest: Cell = Cell()
    title: Cell = Cell()
    with_digits: Cell = Cell()
    without_digits: Cell = Cell()

    def under(self, heading: Cell) -> "Headings":
        if any(map(str.isdigit, heading.text)):
            return self._replace(latest=heading, with_digits=heading)
        return self._replace(latest=heading, without_digits=heading)


@dataclass(eq=False, slots=True)
class Row:
    cells: list[Cell]
    span: Span  # its whole lines
    headings: Headings
    opens_section: bool

    @property
    def labels(self) -> list[str]:
        """Its cells that have a total's word."""
        return [cell.text for cell in self.cells if names_a_total(cell.text)]


@dataclass(eq=False)
class Listing:
    names: list[Cell]
    header: Span | None  # its whole lines
    is_guessed: bool  # where its rows begin
    rows: list[Row] = field(default_factory=list)
    extents: list[Span] = field(default_factory=list)  # of each of its tables
    lone: list[Span] = field(default_factory=list)  # rows of one cell, taken for headings
    touching: list[Cell] = field(default_factory=list)  # headings on the line under a row

    @cached_property
    def sample(self) -> list[Row]:
        """Rows from all over, without the totals and what stands under the last of them."""
        ending = range(max(len(self.rows) - MOST_ROWS_AFTER_A_TOTAL, 1), len(self.rows))
        rows = self.rows[: next((at for at in ending if self.rows[at].labels), None)]
        rows = rows[:: len(rows) // _ROWS_LOOKED_AT + 1]
        return [row for row in rows if not row.labels] or rows

    @cached_property
    def kinds(self) -> list[Kind]:
        return _kinds(self.sample)

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """Columns of numbers side by side, of which nearly every row fills just one."""
        found: list[tuple[int, int]] = []
        for left in range(len(self.names) - 1):
            if {"text", "date"} & set(self.kinds[left : left + 2]):
                continue
            counts = Counter(
                sum(has_number(cell) for cell in row.cells[left : left + 2]) for row in self.sample
            )
            is_apart = not found or found[-1][1] != left
            if is_apart and counts[1] > 2 * counts[2] and counts[1] >= counts[0]:
                found.append((left, left + 1))
        return found

    @cached_property
    def may_begin_with_header(self) -> bool:
        """Nothing tells a header of words from a row of words, unless the row's words recur."""
        if self.header or len(self.rows) < 2:
            return False
        first = [cell.text for cell in self.rows[0].cells]
        pairs = (zip(first, row.cells, strict=True) for row in self.sample[1:])
        recurs = any(text == cell.text for each in pairs for text, cell in each)
        return not recurs and all(kind_of(text) == "text" or is_year(text) for text in first)

    @cached_property
    def has_sections(self) -> bool:
        return len({row.headings.latest.text for row in self.rows}) > 1

    @property
    def strays(self) -> list[Span]:
        """The headings that may as well be the last line of a cell."""
        first_wraps = any(row.cells[0].lines[1:] for row in self.sample)
        return [each.lines[0] for each in self.touching if first_wraps or each.text[0].islower()]

    @cached_property
    def counter(self) -> int | None:
        """The first column, if it only counts the rows."""
        texts = [row.cells[0].text.lstrip("0").rstrip(".") for row in self.rows[:8]]
        numbers = [int(text) for text in texts if text.isdecimal() and len(text) < 4]
        steps = {after - before for before, after in pairwise([0, *numbers])}
        return 0 if len(numbers) > 1 and steps in ({1}, {10}) else None

    @cached_property
    def ditto(self) -> int | None:
        """The first column, if a blank in it stands for the cell above."""
        filled = "".join("x" if row.cells[0].text else " " for row in self.rows).strip()
        is_dated = self.kinds[0] == "date" and " " in filled
        has_groups = self.kinds[:2] == ["text", "text"] and " " in filled
        return 0 if is_dated or has_groups else None


def has_number(cell: Cell) -> bool:
    return bool(re.search("[1-9]", cell.text))


def span_of(text: str, cell: Cell) -> Span | None:
    """Up to where another cell stands between its lines."""
    if not cell.lines:
        return None
    start, end = cell.lines[0]
    for line in cell.lines[1:]:
        if text[end : line.start].strip():
            break
        end = line.end
    return Span(start, end)


def cell_at(text: str, parts: Sequence[Span]) -> Cell:
    lines = [Span(*found.span()) for part in parts for found in LINE.finditer(text, *part)]
    if lines and text[lines[0].start - 1 : lines[0].start] == '"':  # a quoted cell is as it stands
        return Cell(text[lines[0].start : lines[-1].end].replace('""', '"'), tuple(lines))
    said = "\n".join(" ".join(text[start:end].split()) for start, end in lines)
    return Cell(re.sub(r"(?<=[^\W\d]-)\n(?=[a-z])", "", said).replace("\n", " "), tuple(lines))


def whole_lines(text: str, start: int, end: int) -> Span:
    while start and text[start - 1] not in "\r\n\f":
        start -= 1
    rest = re.compile(r"[^\r\n\f]*").match(text, end)
    return Span(start, rest.end() if rest else end)


def listings_in(text: str, fields: Sequence[RowField]) -> Steps[list[Listing]]:
    listings: dict[tuple[str, ...], Listing] = {}
    last: Listing | None = None
    for table in (yield from _tables(text, fields)):
        names = [cell_at(text, table.parts_of(cell)) for cell in table.header]
        own = Listing(names, _extent(text, names), isinstance(table, GuessedTable))
        yield from _add_rows(text, table, own, last)
        if not own.rows:
            continue
        own.names = names or [Cell()] * len(own.rows[0].cells)
        own.extents = [Span((own.header or own.rows[0].span).start, own.rows[-1].span.end)]
        # A table without a header goes on from the last one, if its columns are of the same kinds.
        is_bare = not names and not own.may_begin_with_header
        goes_on = is_bare and last and _are_alike(_kinds(last.rows[-20:]), _kinds(own.rows[:20]))
        key = tuple(name.text for name in names) or (str(own.extents),)
        last = last if last and goes_on else listings.setdefault(key, own)
        if last is not own:
            last.is_guessed |= own.is_guessed
            last.rows += own.rows
            last.extents += own.extents
            last.lone += own.lone
            last.touching += own.touching
    return list(listings.values())


def _tables(text: str, fields: Sequence[RowField]) -> Steps[list[Table]]:
    document = text if isinstance(text, Document) else Document(text)
    known = document.tables
    if not isinstance(known, FoundTables) and not known:
        known = FoundTables(text, document.words, document.margins)
    if isinstance(known, FoundTables):
        known = yield from known.finding()
    tables = []
    for table in known:
        tables += yield from parted_at_headers(text, table, fields)
    return tables


def _add_rows(text: str, table: Table, own: Listing, last: Listing | None) -> Steps[None]:
    title = _heading(text, [table.heading] if table.heading else [])
    headings = Headings(title=title).under(title)
    if last and not title.text:
        headings = last.rows[-1].headings
    names, opens = [name.text for name in own.names], True
    above: tuple[Span, ...] = ()
    for row in table.rows:
        cells = [cell_at(text, table.parts_of(cell)) for cell in row]
        filled = {cell for cell in cells if cell.text}
        is_lone = len(filled) == 1 and len(cells) > 1 and (cells[0].text or len(set(row)) == 1)
        if is_lone and (len(set(row)) == 1 or len(cells) > 2):
            own.lone += cells[0].lines[: len(set(row)) > 1]
            heading = filled.pop()
            if not opens and text.count("\n", own.rows[-1].span.end, heading.lines[0].start) == 1:
                own.touching.append(heading)
            headings, opens = headings.under(_heading(text, heading.lines)), True
        elif filled and [cell.text for cell in cells] != names:
            # A cell that is merged with the one above lies in an earlier line.
            lower = [cell for cell, span in zip(cells, row, strict=True) if span not in above]
            if span := _extent(text, lower) or _extent(text, cells):
                own.rows.append(Row(cells, span, headings, opens))
                opens = False
        above = row
        yield


def _heading(text: str, parts: Sequence[Span]) -> Cell:
    if len(parts) == 1:
        start, said = parts[0].start, text[slice(*parts[0])]
        bare = _CONTINUED.sub("", said).rstrip(": ")
        parts = [Span(start + len(bare) - len(bare.lstrip("# ")), start + len(bare))]
    return cell_at(text, parts)


def _extent(text: str, cells: Sequence[Cell]) -> Span | None:
    lines = [line for cell in cells for line in cell.lines]
    return whole_lines(text, min(lines).start, max(lines).end) if lines else None


def _kinds(rows: Sequence[Row]) -> list[Kind]:
    """An empty column is of the kind "dash"."""
    kinds: list[Kind] = []
    for column in zip(*(row.cells for row in rows), strict=True):
        counts = Counter(_kind(cell) for cell in column if cell.text)
        del counts["dash"]
        kinds.append(max(counts, key=lambda kind: (counts[kind], kind != "text"), default="dash"))
    return kinds


def _kind(cell: Cell) -> Kind:
    first = cell.text[: cell.lines[0].end - cell.lines[0].start]
    return "date" if cell.lines[1:] and kind_of(first) == "date" else kind_of(cell.text)


def _are_alike(ours: list[Kind], theirs: list[Kind]) -> bool:
    pairs = zip(ours, theirs, strict=False)
    return len(ours) == len(theirs) and all(a == b or "dash" in (a, b) for a, b in pairs)
