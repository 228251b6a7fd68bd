"""Columns of prose, which are read one after the other. A table's columns are left as rows."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from .lines import Cell, Line

_FEWEST_LINES = 3
# A line of prose has at least this many letters. One of Chinese or Japanese counts for two.
_FEWEST_LETTERS = 16
_MOST_GUTTERS_TRIED = 8
# In ems: a gap that parts paragraphs, and one that ends a column.
_PARAGRAPH_GAP, _END_GAP = 1.9, 4.5
_LAST_WORD = re.compile(r"[^\W\d]{4,}[.?!]")


def blocks_of(lines: list[Line], from_the_right: bool) -> Iterator[list[Line]]:
    """The lines in blocks, in reading order. Each column of prose is a block."""
    if not lines:
        return
    has_prose = any(_goes_on(cell) and _is_long(cell) for line in lines for cell in line.cells)
    for gutter in _gutters(lines, from_the_right) if has_prose else ():
        if found := _columns_at(lines, gutter):
            start, stop = found
            sides = _sides(lines[start:stop], gutter)[:: -1 if from_the_right else 1]
            for part in (lines[:start], *sides, lines[stop:]):
                yield from blocks_of(part, from_the_right)
            return
    yield lines


def _gutters(lines: list[Line], from_the_right: bool) -> list[float]:
    """Places just before an edge at which several long lines begin, and just after most end."""
    long = [cell for line in lines for cell in line.cells if _is_long(cell)]
    if len(long) <= _FEWEST_LINES:
        return []
    ahead = -1 if from_the_right else 1
    extents = [sorted((ahead * cell[0].left, ahead * cell[-1].right)) for cell in long]
    step = 0.4 * median(cell[0].size for cell in long)
    limit = min((start + end) / 2 for start, end in extents)
    starts = Counter(round(start - step) for start, _ in extents if start > limit)
    gutters: list[float] = [x for x, count in starts.most_common(_MOST_GUTTERS_TRIED) if count > 1]
    # Beside a table, prose has only its own ends to show where it stops.
    far = max(
        ahead * edge for line in lines for edge in (line.cells[0][0].left, line.cells[-1][-1].right)
    )
    ends = [end for start, end in extents if start < limit and end - start < 1.5 * (far - end)]
    if len(ends) > _FEWEST_LINES:
        gutters.append(max(ends) + step)
    return [ahead * x for x in sorted(gutters)]


def _columns_at(lines: list[Line], gutter: float) -> tuple[int, int] | None:
    """Where the first stretch of lines starts and stops that has prose on both sides."""
    for stretch in _stretches(lines, gutter):
        paragraphs = _split(lines, stretch, _PARAGRAPH_GAP)
        for is_rows, group in groupby(paragraphs, lambda each: _is_rows(lines, each, gutter)):
            parts = list(group)
            # A title or a footer in two parts is no part of the columns.
            while parts and not _is_beside(lines, parts[0], gutter):
                del parts[0]
            while parts and len(parts[-1]) == 1 and _is_short_row(lines[parts[-1][0]], gutter):
                del parts[-1]
            if is_rows or not parts:
                continue
            start, stop = parts[0].start, parts[-1].stop
            while stop > start and _is_short_row(lines[stop - 1], gutter):
                stop -= 1
            sides = _sides(lines[start:stop], gutter)
            if (_are_prose(*sides) or _flow_apart(*sides)) and not _are_cells(sides):
                return start, stop
    return None


def _stretches(lines: list[Line], gutter: float) -> Iterator[range]:
    def crosses(at: int) -> bool:
        return any(cell[0].left < gutter < cell[-1].right for cell in lines[at].cells)

    for is_crossed, group in groupby(range(len(lines)), crosses):
        places = list(group)
        if not is_crossed and len(places) >= _FEWEST_LINES:
            yield from _split(lines, range(places[0], places[-1] + 1), _END_GAP)


def _split(lines: list[Line], stretch: range, gap: float) -> list[range]:
    cuts = [at for at in stretch[1:] if _gap(lines[at - 1], lines[at]) > gap]
    return [range(*each) for each in pairwise([stretch.start, *cuts, stretch.stop])]


def _gap(above: Line, below: Line) -> float:
    return (below.baseline - above.baseline) / max(above.size, below.size)


def _sides(lines: list[Line], gutter: float) -> list[list[Line]]:
    sides: list[list[Line]] = [[], []]
    for line in lines:
        for is_right, group in groupby(line.cells, lambda cell: cell[0].left > gutter):
            cells = list(group)
            sides[is_right].append(Line(cells, cells[0][0].baseline, cells[0][0].size))
    return sides


def _is_beside(lines: list[Line], part: range, gutter: float) -> bool:
    """Whether there is more than a title on one side, or a label on each."""
    left, right = _sides(lines[part.start : part.stop], gutter)
    return len(part) > 1 or all(side and _is_long(side[0].cells[0]) for side in (left, right))


def _is_rows(lines: list[Line], part: range, gutter: float) -> bool:
    return len(part) > 1 and sum(_is_short_row(lines[at], gutter) for at in part) > len(part) * 0.6


def _is_short_row(line: Line, gutter: float) -> bool:
    """It has something on both sides, and is no line of prose on either."""
    is_on_both = line.cells[0][0].left < gutter < line.cells[-1][0].left
    return is_on_both and not any(map(_is_long, line.cells))


def _is_long(cell: Cell) -> bool:
    text = "".join([word.text for word in cell])
    if not text.isascii():
        text += "".join(each for each in text if "\u2e80" <= each <= "\ud7a3")
    return len(text) >= _FEWEST_LETTERS and sum(map(str.isalpha, text)) > 0.6 * len(text)


def _are_prose(left: list[Line], right: list[Line]) -> bool:
    """Both fill columns of a like width, and their sentences run on from line to line."""
    widths = []
    for side in (left, right):
        long = [found for line in side if (found := next(filter(_is_long, line.cells), None))]
        short = sum(len(line.cells) - sum(map(_is_long, line.cells)) for line in side)
        if len(long) < max(_FEWEST_LINES - (side is right), 0.6 * len(side), 1.5 * short):
            return False
        lengths = sorted(cell[-1].right - cell[0].left for cell in long)
        widths.append(lengths[len(lengths) * 3 // 4])
        if median(lengths) < 0.75 * widths[-1] or not _runs_on(long):
            return False
    return max(widths) < 2.5 * min(widths)


def _goes_on(cell: Cell) -> bool:
    """Whether it may begin within a sentence."""
    start = cell[0].text[0]
    return start.isalpha() and not start.isupper()


def _runs_on(lines: list[Cell]) -> bool:
    """Lines begin within a sentence, or sentences within a line, which also tells German."""
    begun = sum(map(_goes_on, lines[1:]))
    ended = sum(any(_LAST_WORD.fullmatch(word.text) for word in line[:-1]) for line in lines)
    return 3 * begun >= len(lines) - 1 or (begun > 0 and 3 * (begun + ended) >= len(lines))


def _flow_apart(left: list[Line], right: list[Line]) -> bool:
    """A paragraph stands beside a table, or beside more prose with a table in it.

    That looks like a table with wordy cells, but such a table is drawn row by row.
    """
    if min(len(left), len(right)) < _FEWEST_LINES:
        return False
    first, second = sorted(
        sorted(line.cells[0][0].order for line in side) for side in (left, right)
    )
    if first[-2] > second[1]:
        return False
    paragraphs = _has_paragraph(left) + _has_paragraph(right)
    shared = {round(line.baseline) for line in left} & {round(line.baseline) for line in right}
    return paragraphs == 2 or (paragraphs == 1 and len(shared) < 0.4 * min(len(left), len(right)))


def _has_paragraph(side: list[Line]) -> bool:
    """Three full lines in a row each go on with a sentence."""
    width = max(line.cells[0][-1].right - line.cells[0][0].left for line in side)
    run = 0
    for above, line in pairwise(side):
        cell = above.cells[0]
        is_full = all(map(_is_long, above.cells)) and cell[-1].right - cell[0].left > 0.7 * width
        run = run + 1 if is_full and _goes_on(line.cells[0]) else 0
        if run == _FEWEST_LINES:
            return True
    return False


def _are_cells(sides: list[list[Line]]) -> bool:
    """A table's paragraphs are drawn on each side in turn, or always begin side by side."""
    orders = [[line.cells[0][0].order for line in side] for side in sides]
    drawn = sorted((order, side) for side in (0, 1) for order in orders[side])
    turns = len(list(groupby(side for _, side in drawn)))
    if 4 <= turns <= 0.6 * len(drawn) and all(each == sorted(each) for each in orders):
        return True
    pitch = min(_gap(*pair) for side in sides for pair in pairwise(side))
    left, right = (
        {
            round(below.baseline)
            for above, below in pairwise(side)
            if _gap(above, below) > 1.2 * pitch
        }
        for side in sides
    )
    return len(left) > 1 and left == right
