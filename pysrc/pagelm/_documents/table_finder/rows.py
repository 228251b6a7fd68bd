"""Joins a block's lines into rows: a cell may wrap, and a heading may stand between rows."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import compress, count, pairwise
from statistics import median_low

from pagelm._core.spans import Span

from ..structure import Table
from .columns import Grid, Placed
from .lines import Chunk
from .steps import Steps

_NOTICEABLE = 0.15  # a difference between gaps, in lines
_EXACT = 0.08  # and one that the boxes of typed text can show
_UNFINISHED = re.compile(r"(?:[,&/-]| (?:and|or|of|the|for|und|et|de))\Z")
_USUAL_SPACING = -0.2
_CLOSE = 0.5
_MOST_HEADINGS = 2
_MOST_LINES_OF_A_ROW = 16
_LINES_LOOKED_AT = 200
_NARROWEST_THAT_WRAPS = 12  # characters
_FEWEST_ROWS_OF_WORDS = 3


class GuessedTable(Table):
    """Neither values nor spacing part its rows. Only their words show where they end."""


@dataclass
class _Row:
    lines: list[Placed]
    is_heading: bool = False
    kinds: set[str] = field(default_factory=set)

    def chunks(self, column: int) -> list[Chunk]:
        return [chunk for each in self.lines for chunk in each.cells.get(column, ())]

    def is_centred(self) -> bool:
        """Whether the middles of all its cells are level."""
        columns = {at for each in self.lines for at in each.cells}
        middles = [(cell[0].foot + cell[-1].foot) / 2 for cell in map(self.chunks, columns)]
        box = self.lines[0].line.words[0].box
        return max(middles) - min(middles) < _NOTICEABLE * (box.bottom - box.top)


def table_of(text: str, grid: Grid) -> Steps[Table | None]:
    joining = _Joining(grid)
    rows = yield from joining.rows()
    has_header = any(column.names for column in grid.columns)
    size = sum(not row.is_heading for row in rows)
    if size < (1 if has_header else 2 if joining.has_values else _FEWEST_ROWS_OF_WORDS):
        return None
    if size == 1 and len(rows) > 1 and not rows[-1].chunks(0):
        return None  # a page's foot, under lines of prose that have wide spaces
    wraps: dict[Span, tuple[Span, ...]] = {}

    def cell(chunks: list[Chunk], place: int) -> Span:
        first, *others = _stretches(text, chunks) or [Span(place, place)]
        if others:
            wraps[first] = tuple(others)
        return first

    cells = []
    for row in rows:
        span = row.lines[0].line.span
        if row.is_heading:
            chunks = [chunk for each in row.lines[0].cells.values() for chunk in each]
            whole = Span(min(c.start for c in chunks), max(c.end for c in chunks))
            cells.append((whole,) * len(grid.columns))
        else:
            cells.append(tuple(cell(row.chunks(at), span.start) for at in range(len(grid.columns))))
        for each in row.lines:
            each.line.is_taken = True
        yield
    header, uses = [], Counter(name.start for column in grid.columns for name in column.names)
    for column in grid.columns if has_header else ():
        # Several columns may begin with the same name, so a cell is known by its lowest line.
        stretches = _stretches(text, column.names) or [Span(*[grid.block.header[0].start] * 2)]
        own = [each for each in stretches if uses[each.start] < 2] or stretches[-1:]
        header.append(own[0])
        if others := tuple(each for each in stretches if each != own[0]):
            wraps[own[0]] = others
    title = grid.block.title
    for line in grid.block.header:
        line.is_taken = True
    heading = Span(title.chunks[0].start, title.chunks[-1].end) if title else None
    make = GuessedTable if joining.has_guessed else Table
    return make(heading, tuple(header), tuple(cells), wraps)


def _stretches(text: str, chunks: list[Chunk]) -> list[Span]:
    """Chunks with only white space between them are one stretch of the text."""
    found: list[Span] = []
    for chunk in sorted(chunks, key=lambda each: each.start):
        if found and not text[found[-1].end : chunk.start].strip():
            found[-1] = Span(found[-1].start, chunk.end)
        else:
            found.append(Span(chunk.start, chunk.end))
    return found


class _Joining:
    """Values do not wrap, so the lines that have them anchor the rows. The others are loose."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._columns = grid.columns
        self.has_values = any(column.kind != "text" for column in grid.columns)
        self.has_guessed = False
        lines = [each for each in grid.body[1:_LINES_LOOKED_AT] if not each.line.opens_page]
        gaps = sorted(each.line.gap for each in lines) or [0.0]
        lesser = gaps[: len(gaps) // 2 + 1]
        within = [each.line.gap for each in lines if 0 not in each.cells] or lesser
        # If rows are further apart than the lines of a cell, this tells one gap from the other.
        apart = median_low(within) + _NOTICEABLE
        full = [e.line for e in lines if len(e.cells) > 1 and 0 in e.cells]
        opening = [line.gap for line in full if not any(c.text[0].islower() for c in line.chunks)]
        self._apart = apart if sum(gap > apart for gap in opening) * 2 > len(opening) else None
        kinds = [found for each in lines if (found := self._kinds(each))]
        ends_in_numbers = sum(pair == ({"date"}, {"number"}) for pair in pairwise(kinds))
        self._has_numbers_last = ends_in_numbers * 10 > len(kinds)
        anchors = [each.line.gap for each in lines if len(each.cells) > 1]
        self._usual_gap = median_low(anchors or [0.0])
        self._furniture = {line.wording for line in grid.block.above[:-1]}

    def rows(self) -> Steps[list[_Row]]:
        rows: list[_Row] = []
        loose: list[Placed] = []
        last: _Row | None = None
        groups = yield from self._groups()
        below = self._grid.below[sum(map(len, groups)) - len(self._grid.body) :]
        for group in groups:
            yield
            each, kinds = group[0], {kind for one in group for kind in self._kinds(one)}
            is_alone = len(group) == 1
            if is_alone and not (kinds or self._opens_row_of_words(each, last)):
                if last and not self.has_values and len(each.cells) > 1:
                    last.lines += [*loose, each]
                    loose = []
                elif each.line.wording not in self._furniture:
                    loose.append(each)
            elif is_alone and last and last.kinds == {"date"} and kinds == {"number"}:
                last.lines += [*loose, each]
                last.kinds, loose = last.kinds | kinds, []
            else:
                row = _Row(group, kinds=kinds)
                rows += [*self._between(last, loose, row), row]
                last, loose = row, []
        self._between(last, loose + below, None)
        self.has_guessed = not self.has_values and self._apart is None and len(rows) < len(groups)
        return _with_second_dates_joined(rows)

    def _groups(self) -> Steps[list[list[Placed]]]:
        """The lines that their spacing shows to be one row together, and each other line alone."""
        body = self._grid.body
        if not all(each.line.words for each in body):
            return [[each] for each in body]
        spacing = self._spacing()
        is_apart = (e.line.gap >= spacing + _EXACT or e.line.opens_page for e in body[1:])
        edges = [0, *compress(count(1), is_apart), len(body)]
        groups: list[list[Placed]] = []
        touching = 0
        for group in (body[start:end] for start, end in pairwise(edges)):
            is_row = len(group) == 1 or self._is_one_row(group)
            groups += [group] if is_row else ([each] for each in group)
            touching += 0 if is_row else len(group)
            yield
        if len(edges) > 2 and touching * 2 <= len(body):
            return groups
        return (yield from self._centred_groups()) or [[each] for each in body]

    def _centred_groups(self) -> Steps[list[list[Placed]]]:
        """Rows that touch are still parted by their middles, if their cells are centred."""
        lines = self._grid.body + [each for each in self._grid.below if each.line.words]
        groups: list[list[Placed]] = []
        first, is_shown = 0, False
        while first < len(self._grid.body):
            runs = (lines[first : first + size] for size in range(1, _MOST_LINES_OF_A_ROW))
            row = next((r for r in map(_Row, runs) if self._is_whole(r) and r.is_centred()), None)
            groups.append(row.lines if row else [lines[first]])
            first += len(groups[-1])
            # Only centring puts a cell half a line down. Any table can have a line on either side.
            is_shown |= bool(row) and any("\n" in each.line.text for each in groups[-1])
            yield
        return groups if is_shown else []

    def _is_whole(self, row: _Row) -> bool:
        anchors = sum(bool(self._kinds(each)) for each in row.lines)
        return anchors == 1 if self.has_values else all(map(row.chunks, range(len(self._columns))))

    def _spacing(self) -> float:
        """The gap between the lines of a cell: the least between two lines of one column."""
        lines = self._grid.body[:_LINES_LOOKED_AT]
        gaps = [
            below.line.gap
            for above, below in pairwise(lines)
            if below.line.words
            and "\n" not in above.line.text
            and above.cells.keys() & below.cells.keys()
        ]
        return min(gaps, default=_USUAL_SPACING)

    def _is_one_row(self, group: list[Placed]) -> bool:
        anchors = [kinds for each in group if (kinds := self._kinds(each))]
        if len(anchors) > 1 or (self.has_values and not anchors) or any(e.spans for e in group):
            return False
        if group[0].line.opens_page and 0 not in group[0].cells:
            return False  # It may be the end of the last page's last row.
        row = _Row(group)
        first = pairwise(row.chunks(0))
        is_wrapped = all(not b.text[0].isupper() or self._wraps(a, b, 0) for a, b in first)
        return is_wrapped and bool(row.chunks(0)) and any(at for e in group for at in e.cells)

    def _kinds(self, each: Placed) -> set[str]:
        """The kinds of value that a line has in columns that are made for them."""
        if len(each.line.chunks) == 1 and (each.spans or each.line.chunks[0].kind != "number"):
            return set()
        valued = (at for at, chunks in each.cells.items() if any(c.is_value for c in chunks))
        found = {str(self._columns[at].kind) for at in valued} - {"text"}
        # Words such as "none" or "free" may stand for values.
        is_full = len(each.cells) == len(self._columns) and not each.spans
        return found or ({"number"} if self.has_values and is_full else set())

    def _opens_row_of_words(self, each: Placed, last: _Row | None) -> bool:
        if self.has_values or len(each.cells) < 2 or (last and 0 not in each.cells):
            return False
        if last is None or not self._grid.is_aligned:
            return True
        wrapped = {
            at: (own, chunks[0])
            for at, chunks in each.cells.items()
            if (own := last.chunks(at)) and self._wraps(own[-1], chunks[0], at)
        }
        for own, chunk in wrapped.values():
            is_open = own[0].text[0].isupper() and own[-1].text[-1] not in "?!"
            is_long = 0 in wrapped or own[-1].text.count(" ") > 3
            if is_open and is_long and chunk.text[0].islower():
                return False
        if each.cells[0][0].text[0].isupper() and 0 not in wrapped:
            return True
        is_close = self._apart is not None and each.line.gap <= self._apart
        return each.line.opens_page or not (wrapped and is_close)

    def _wraps(self, above: Chunk, chunk: Chunk, column: int) -> bool:
        """Whether the first word of `chunk` would not have fitted on the line above."""
        letter = (above.right - above.left) / len(above.text)
        needed = letter * (len(above.text) + len(chunk.text.split()[0]) + 2)
        room = self._columns[column].right - self._columns[column].left
        is_phrase = " " in above.text and room > letter * _NARROWEST_THAT_WRAPS
        return needed > room and (is_phrase or chunk.text[0].islower())

    def _between(self, above: _Row | None, loose: list[Placed], below: _Row | None) -> list[_Row]:
        """Gives loose lines to the rows on either side. What is left of them are headings."""
        rest: list[Placed] = []
        is_open = True
        for index, each in enumerate(loose):
            # What stands at the foot of a page does not end a row that goes on overleaf.
            is_open |= each.line.opens_page and not each.line.follows_header and below is not None
            is_open = bool(above and is_open and self._goes_on(above, loose[index:], below))
            (above.lines if above and is_open else rest).append(each)
        for first in range(len(rest)):
            if below and rest[first].line.words and self._leads(rest[first:], below):
                below.lines[:0], rest = rest[first:], rest[:first]
                break
        while below and rest and self._leads(rest[-1:], below):
            below.lines.insert(0, rest.pop())
        if rest and not above and (title := self._grid.block.title):
            self._furniture.add(title.wording)  # The sections have headings of their own.
        return [_Row([each], is_heading=True) for each in rest[-_MOST_HEADINGS:]]

    def _gap(self, each: Placed) -> float:
        return self._usual_gap if each.line.opens_page else each.line.gap

    def _is_set_off(self, loose: list[Placed], below: _Row | None) -> bool:
        """Whether the first of `loose` is further from the row above than from what follows."""
        gap = self._gap(loose[0])
        if below is None:
            return loose[0].spans or gap > max(self._usual_gap, 0) + _NOTICEABLE
        widest = max(map(self._gap, [*loose[1:], below.lines[0]]))
        return gap > widest + _NOTICEABLE or (
            gap >= max(widest, 1) and not loose[0].line.opens_page
        )

    def _goes_on(self, row: _Row, loose: list[Placed], below: _Row | None) -> bool:
        each, line = loose[0], loose[0].line
        at, (chunk, *_) = min(each.cells.items())
        own, column = row.chunks(at), self._columns[at]
        is_full = self._grid.is_aligned and any(self._wraps(last, chunk, at) for last in own[-1:])
        if is_full and chunk.text[0].islower() and line.gap < _CLOSE and not each.spans:
            return True
        if line.is_taken or line.text.endswith(":") or self._is_set_off(loose, below):
            return False
        if not self._grid.is_aligned:
            indent = line.indent - row.lines[0].line.indent
            return not each.spans and (indent > 0 or chunk.text[0].islower())
        if column.kind != "text":  # as a unit under its amount, or a year under its day
            return bool(own) and not each.spans and (at > 0 or len(each.cells) > 1)
        if below and (self._has_numbers_last or self._needs(below, loose)):
            return False
        if at > 0:
            return chunk.left > column.left - 2 * line.em or not each.spans
        indent = round((chunk.left - (own[0] if own else column).left) / line.em)
        following = loose[1] if loose[1:] else below.lines[0] if below else None
        if indent < 0 or (following and following.line.follows_header and not indent):
            return False
        is_close = line.gap < max(self._usual_gap, self._gap(following or each)) - _NOTICEABLE
        return indent > 0 or is_close or is_full or not chunk.text[0].isupper()

    def _needs(self, row: _Row, loose: list[Placed]) -> bool:
        """Whether a row lacks its words, or their beginning, without the lines above it."""
        at = min(loose[0].cells)
        if not (own := row.chunks(at)):
            typed = (i for i, column in enumerate(self._columns) if column.kind != "text")
            return len(loose) == 1 and all(c.is_value for index in typed for c in row.chunks(index))
        chunks = [*(chunk for each in loose for chunk in each.cells.get(at, ())), own[0]]
        return chunks[0].text[0].isupper() and all(
            _UNFINISHED.search(one.text)
            or (other.text[0].islower() and self._wraps(one, other, at))
            for one, other in pairwise(chunks)
        )

    def _leads(self, loose: list[Placed], row: _Row) -> bool:
        each, gap = loose[0], self._gap(row.lines[0])
        if self._columns[min(each.cells)].kind != "text" or each.spans or not self._grid.is_aligned:
            return False
        if each.line.text.endswith(":") or gap > max(self._usual_gap, 0) + _NOTICEABLE:
            return False
        return self._needs(row, loose) or (self._has_numbers_last and "date" not in row.kinds)


def _with_second_dates_joined(rows: list[_Row]) -> list[_Row]:
    """Where row after row has a date and no number, that date is on the second line of a record."""
    if sum(row.kinds == {"date"} for row in rows) * 3 < len(rows):
        return rows
    joined = rows[:1]
    for row in rows[1:]:
        if row.kinds == {"date"} and "number" in joined[-1].kinds:
            joined[-1].lines += row.lines
        else:
            joined.append(row)
    return joined
