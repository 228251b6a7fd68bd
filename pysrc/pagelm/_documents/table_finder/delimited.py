"""Tables whose cells are parted by tabs, bars, semicolons or commas."""

import re
from collections import Counter

from pagelm._core.spans import Span

from ..structure import Table
from .blocks import MOST_LINES_BETWEEN_ROWS, title_above
from .lines import QUOTED_CELL, RULE, Line
from .shapes import is_year, kind_of, shape_of
from .steps import Steps

_MARKS = "\t|;,，"
_CELLS = {
    mark: re.compile(rf"(?:^|(?<=[{mark}]))(?:{QUOTED_CELL}(?=[{mark}]|$)|[^{mark}]*+)")
    for mark in _MARKS
}
_IN_A_NUMBER = re.compile(r"\d,\d{3}\b.*, |, .*\d,\d{3}\b")
_NOT_IN_A_NUMBER = re.compile(r"(?<!\d),|,(?!\d)")
_MOST_WORDS_IN_A_CELL = 4  # on average, where a space follows the mark as it does in prose
_LINES_LOOKED_AT = 30
_MOST_LINES_OF_A_HEADER = 3

_Row = tuple[Span, ...]


def delimited_tables(text: str, lines: list[Line]) -> Steps[list[Table]]:
    tables = []
    for mark in _MARKS:
        index = 0
        while index < len(lines):
            rows = yield from _run(text, lines, index, mark)
            sample = [lines[at] for at in list(rows)[:_LINES_LOOKED_AT]]
            # Commas are everywhere, so lines that have them must be most of the lines.
            is_dense = mark != "," or not rows or len(rows) * 5 > (max(rows) - index) * 3
            if rows and is_dense and _is_table(text, sample, mark):
                tables.append((yield from _table(text, lines, rows)))
                index = max(rows)
            index += 1
    return tables


def _run(text: str, lines: list[Line], first: int, mark: str) -> Steps[dict[int, _Row]]:
    """The cells of the line at `first`, and of those that go on from it, by the line's index."""
    yield
    if lines[first].is_taken or mark not in lines[first].text.strip():
        return {}
    rows = {first: _cells(lines[first], mark)}
    width, last = len(rows[first]), first
    for index in range(first + 1, len(lines)):
        line = lines[index]
        if line.is_taken or index - last > MOST_LINES_BETWEEN_ROWS:
            break
        cells = _cells(line, mark)
        # Empty cells at the end of a line are often left off.
        is_short = mark == "\t" and 1 < len(cells) < width
        if len(cells) == width or is_short:
            is_apart = last > first and (line.gap >= 1 or index > last + 1)
            if is_apart and _is_new_header(text, cells, rows[first], rows[last]):
                break
            if (
                mark == ","
                and last == first
                and ", " in lines[first].text
                and ", " not in line.text
            ):
                return {}  # a title with commas
            empty = Span(line.span.end, line.span.end)
            rows[index], last = cells + (empty,) * (width - len(cells)), index
        elif len(cells) > 1 and (last == first or line.gap):
            break
        if len(rows) == _LINES_LOOKED_AT and not _is_table(text, [lines[at] for at in rows], mark):
            break
        yield
    return rows if width > 1 else {}


def _cells(line: Line, mark: str) -> _Row:
    cells = []
    for match in _CELLS[mark].finditer(line.text):
        cell = match[0].strip()
        start = line.start + match.start() + len(match[0]) - len(match[0].lstrip())
        is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
        cells.append(Span(start + is_quoted, start + len(cell) - is_quoted))
    is_framed = mark == "|" and line.text.lstrip().startswith("|") and line.text.endswith("|")
    return tuple(cells[1:-1] if is_framed else cells)


def _is_table(text: str, lines: list[Line], mark: str) -> bool:
    if len(lines) < 2 or mark in "\t|":
        return len(lines) > 1
    if mark == "," and not all(_NOT_IN_A_NUMBER.search(line.text) for line in lines):
        numbers = (line.text for line in lines if not _NOT_IN_A_NUMBER.search(line.text))
        has_header = bool(_NOT_IN_A_NUMBER.search(lines[0].text)) and ", " not in lines[0].text
        return has_header or (
            all(" " not in each for each in numbers) and lines[0].text.count(",") > 1
        )
    if sum(len(line.chunks) > 1 for line in lines) * 2 > len(lines):
        return all(chunk.text.endswith(mark) for chunk in lines[-1].chunks[:-1])
    if sum(f"{mark} " in line.text for line in lines) * 2 <= len(lines):
        return mark != "，" or not any("。" in line.text for line in lines)
    if any(_has_values_among_words(text, _cells(line, mark), line) for line in lines[-2:]):
        return False
    words = sum(len(line.text.split()) for line in lines)
    cells = sum(line.text.count(mark) + 1 for line in lines)
    return len(lines) > 2 and words <= _MOST_WORDS_IN_A_CELL * cells


def _has_values_among_words(text: str, cells: _Row, line: Line) -> bool:
    """As "Tea, Jam & Co 2.80" has, whose comma parts nothing."""
    shape, said = shape_of(line.text), texts_of(text, cells)
    ends = ((shape[:1], said[0]), (shape[-1:], said[-1]))
    return any(
        kind not in ((), ("text",)) and kind_of(cell) == "text" for kind, cell in ends
    ) or bool(_IN_A_NUMBER.search(line.text))


def _is_new_header(text: str, cells: _Row, header: _Row, above: _Row) -> bool:
    return texts_of(text, cells) != texts_of(text, header) and names_columns(text, cells, [above])


def names_columns(text: str, first: _Row, others: list[_Row]) -> bool:
    """Whether a row has words, or years, where the others have values."""
    names = texts_of(text, first)
    if any(kind_of(name) in ("number", "date") and not is_year(name) for name in names):
        return False
    columns = zip(*(texts_of(text, row) for row in others), strict=True)
    for name, column in zip(names, columns, strict=False):
        values = Counter(kind_of(cell) != "text" and not is_year(cell) for cell in column if cell)
        years = sum(map(is_year, column)) * (not is_year(name))
        if name and 0 < values[True] + years >= values[False] - years:
            return True
    return False


def _table(text: str, lines: list[Line], cells: dict[int, _Row]) -> Steps[Table]:
    indexes = list(cells)
    first, last = indexes[0], indexes[-1]
    ruled = [at for at in indexes[1:3] if lines[at].gap == RULE]
    names = [first] if ruled == [first + 1] else []
    for count in range(1, 0 if names else min(_MOST_LINES_OF_A_HEADER + 1, len(indexes))):
        others = [cells[at] for at in indexes[count : count + _LINES_LOOKED_AT]]
        if not names_columns(text, cells[indexes[count - 1]], others):
            break
        # A line of units has nothing in its first cell. Any other line makes a title of the last.
        start, end = cells[indexes[count - 1]][0]
        names = [*names[: len(names) * (start == end)], indexes[count - 1]]
    repeated = {lines[at].wording for at in names}
    rows = []
    for index in range(names[-1] + 1 if names else first, last + 1):
        line = lines[index]
        if index not in cells and not line.is_margin:
            rows.append((line.span,) * len(cells[first]))
        elif index in cells and line.wording not in repeated:
            rows.append(cells[index])
            if names and sorted(line.wording) == sorted(lines[names[0]].wording):
                repeated = {line.wording}  # The columns have moved, and the header may come back.
        yield
    title = title_above(lines, names[0] if names else first)
    for line in lines[first : last + 1]:
        line.is_taken = True
    columns = list(zip(*(cells[at] for at in names), strict=True))
    wraps = {column[0]: column[1:] for column in columns if column[1:]}
    header = tuple(column[0] for column in columns)
    return Table(title.span if title else None, header, tuple(rows), wraps)


def texts_of(text: str, row: _Row) -> list[str]:
    return [text[start:end] for start, end in row]
