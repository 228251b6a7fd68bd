"""Where the records of a long text begin, and which earlier lines they may depend on.

Nothing here decides what a record is. A poor cut or a needless heading can make the model's work
harder, but the pieces never overlap, so no record is dropped, doubled or moved on the way back.
"""

import bisect
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Container
from operator import attrgetter

from .lines import ENDS_IN_AN_AMOUNT, Line, lines_of
from .splitting import cut, sentence_cut

_START = attrgetter("start")
# A record of at most this many lines stays whole, even if its piece is then twice as long.
_LONGEST_RECORD = 24
_LONGEST_HEADING = 120
_MOST_HEADINGS = 5
_FEWEST_ROWS = 4
_FEWEST_PLAIN_ROWS = 8  # with nothing between their cells, fewer may be one record's lines
# How many lines are offered from the top of the text, and from the top of a later table.
_FIRST_OF_A_TEXT = 16
_FIRST_OF_A_TABLE = 6
_TWO_SENTENCES = re.compile(r"[a-z]{4}[.!?] [A-Z]")

# A line's form, and whether a blank line comes before it. A table's header is a kind of its own.
LineKind = tuple[str, bool]
HEADER: LineKind = ("header", True)


class Layout:
    """It reads only as far ahead as it is asked about, so a long text never stalls the page."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._unread = lines_of(text)
        self._lines: list[Line] = []
        self._of_form: dict[str, list[Line]] = defaultdict(list)
        self._count: Counter[LineKind] = Counter()
        self._repeats: Counter[LineKind] = Counter()
        self._first_repeat = self._first_dated = len(text)
        self._after_rules: set[int] = set()
        self._next_form: dict[int, str] = {}  # by a line's start
        self._headings: dict[LineKind, list[Line]] = defaultdict(list)
        self._run = 0  # the index at which the lines that are like the last one begin
        self._tables: list[int] = []  # the same for each run that may be a table
        self._opens_with_rows = False

    def cut(self, start: int, limit: int) -> int:
        """Where the piece at `start` ends: between records, and if it can, within `limit`."""
        end, size = start + limit, len(self._text)
        if end >= size:
            return size
        self._read_to(end + 2 * limit)
        lines = self._between(start + 1, end + 2 * limit)
        sentence = sentence_cut(self._text, start, end) if _is_wrapped(lines) else None
        ranked = [
            (self._rank(line), line.start)
            for line in lines
            if not line.is_rule and (line.follows_gap or not sentence)
        ]
        for worst in sorted({rank for rank, _ in ranked}):
            places = [place for rank, place in ranked if rank <= worst]
            within = bisect.bisect_right(places, end)
            last, following = [start, *places][within], [*places, size][within]
            # To take more would cut what begins at `last`. It waits, if it fits a piece of its own.
            if following - last <= limit or self._may_stretch(last, following, limit):
                return last if last > start else following
        last_line = max((line.start for line in lines if line.start <= end), default=None)
        return sentence or last_line or cut(self._text, start, limit)

    def top_of_text(self, start: int) -> list[Line]:
        """The first lines, if rows follow them. Only a model can say where the rows begin."""
        self._read_to(start)
        lines = self._top(0, _FIRST_OF_A_TEXT, start) if self._opens_with_rows else []
        return [line for line in lines if not self._is_replaced(line, start)]

    def tops_of_tables(self, since: int, start: int) -> list[list[Line]]:
        """The first lines of each table, from the one in force at `since` up to `start`."""
        self._read_to(start)
        first, last = (
            bisect.bisect_left(self._tables, place, key=lambda at: self._lines[at].start)
            for place in (since, start)
        )
        tables = self._tables[max(first - 1, 0) : last]
        return [self._top(index, _FIRST_OF_A_TABLE, start) for index in tables]

    def context(self, start: int, without: Container[LineKind]) -> list[tuple[LineKind, Line]]:
        """The table's header and the headings that seem to be in force at `start`, in order."""
        self._read_to(start)
        latest = [
            (kind, lines[index - 1])
            for kind, lines in self._headings.items()
            if kind not in without and (index := bisect.bisect_left(lines, start, key=_START))
        ]
        latest.sort(key=lambda each: each[1].start, reverse=True)
        closed = self._closed_by(start)
        headings: dict[str, tuple[LineKind, Line]] = {}
        for kind, line in latest:
            if kind == HEADER or self._is_row(kind) or line.form in closed:
                continue
            # An odd line among the rows of an earlier section has nothing to say about this one.
            if not (self._is_odd(line) and any(not self._is_odd(h) for _, h in headings.values())):
                headings.setdefault(line.form, (kind, line))
        outermost = sorted(headings, key=lambda form: self._of_form[form][0].start)
        chosen = {
            line: kind for kind, line in map(headings.__getitem__, outermost[:_MOST_HEADINGS])
        }
        chosen |= {line: kind for kind, line in latest if kind == HEADER}
        return [(chosen[line], line) for line in sorted(chosen, key=_START)]

    def _read_to(self, position: int) -> None:
        """Until two lines begin after `position`: a header is known by the line that follows it."""
        while len(self._lines) < 2 or self._lines[-2].start <= position:
            if (line := next(self._unread, None)) is None:
                return
            self._note(line)
            self._lines.append(line)
            self._note_run()

    def _note(self, line: Line) -> None:
        kind, before = _kind(line), self._lines[-2:]
        self._of_form[line.form].append(line)
        self._count[kind] += 1
        if before:
            self._next_form[before[-1].start] = line.form
        if line.is_dated:
            self._first_dated = min(self._first_dated, line.start)
        if before and before[-1].is_rule:
            self._after_rules.add(line.start)
        if before and _kind(before[-1]) == kind:
            self._repeats[kind] += 1
            self._first_repeat = min(self._first_repeat, line.start)
        in_table = bool(before and line.separator and line.separator == before[-1].separator)
        if in_table and self._opens_a_table(before, line):
            self._headings[HEADER].append(before[-1])
        is_a_row = in_table and not line.follows_gap and line.cells == before[-1].cells
        if _may_be_heading(line) and not is_a_row:
            self._headings[kind].append(line)

    def _note_run(self) -> None:
        line, first, count = self._lines[-1], self._lines[self._run], len(self._lines)
        is_alike = line.separator == first.separator and (line.separator or line.form == first.form)
        if line.follows_gap or not (is_alike or line.is_rule):
            self._run = count - 1
        elif count - self._run == (_FEWEST_ROWS if first.separator else _FEWEST_PLAIN_ROWS):
            self._opens_with_rows |= self._run < _FIRST_OF_A_TEXT
            if first.separator:
                self._tables.append(self._run)

    def _top(self, index: int, count: int, before: int) -> list[Line]:
        lines = self._lines[index : index + count]
        return [] if _is_wrapped(lines) else [line for line in lines if line.start < before]

    def _is_replaced(self, line: Line, start: int) -> bool:
        """Whether a later line has taken its place, as the next date does. Words tell nothing."""
        if line.separator or line.form in ("a", "A") or self._is_row((line.form, False)):
            return False
        same = self._of_form[line.form]
        return same[bisect.bisect_right(same, start, key=_START) - 1] is not line

    def _opens_a_table(self, before: list[Line], row: Line) -> bool:
        line = before[-1]
        above = before[0] if len(before) == 2 and not line.follows_gap else None
        if line.is_rule or (
            line.ends_a_sentence and (row.ends_a_sentence or line.cells != row.cells)
        ):
            return False
        earlier = self._headings.get(HEADER)
        if above and (above.separator, above.cells) == (line.separator, line.cells):
            # Among rows, a header is known only by the last one's names.
            return bool(earlier and line.form != row.form and line.names == earlier[-1].names)
        # "Q1" and "2026" can head a column, but only over more numbers than that.
        numbers = line.form.count("9")
        has_numbers = line.form == ENDS_IN_AN_AMOUNT or numbers >= max(row.form.count("9"), 1)
        if not earlier:
            return not has_numbers or line.cells == row.cells
        # The last table's rows may go on after a heading or a page break.
        is_new = line.form != row.form or line.cells != earlier[-1].cells
        return is_new and not has_numbers and line.cells >= row.cells

    def _between(self, start: int, end: int) -> list[Line]:
        first, last = (bisect.bisect_left(self._lines, at, key=_START) for at in (start, end))
        return self._lines[first:last]

    def _rank(self, line: Line) -> tuple[bool, int, int, bool]:
        """Lower is a better place for a cut. Outer parts of a text show up before inner ones."""
        same = self._of_form[line.form]
        # A form that the text has once cannot be how its records begin.
        first = same[0].start if len(same) > 1 else len(self._text)
        if line.is_dated:  # whatever follows the date
            first = self._first_dated
        # A rule parts records as a blank line does, unless it only underlines their first lines.
        is_apart = line.follows_gap or (line.start in self._after_rules and same[0].follows_gap)
        # A name and a town look alike, but only the name has a street under it.
        goes_on_otherwise = self._next_form.get(line.start) != self._next_form.get(same[0].start)
        return not is_apart, line.indent, first, goes_on_otherwise

    def _may_stretch(self, start: int, end: int, limit: int) -> bool:
        return end - start <= 2 * limit and len(self._between(start, end)) <= _LONGEST_RECORD

    def _is_row(self, kind: LineKind) -> bool:
        return self._repeats[kind] * 3 > self._count[kind]

    def _is_odd(self, line: Line) -> bool:
        return not line.follows_gap and self._of_form[line.form][0].start > self._first_repeat

    def _closed_by(self, start: int) -> set[str]:
        """The forms whose last lines the line at `start` puts out of date."""
        index = bisect.bisect_left(self._lines, start, key=_START)
        if index == len(self._lines):
            return set()
        line = self._lines[index]
        same = self._of_form[line.form]
        earlier = bisect.bisect_left(same, start, key=_START)
        block = self._between(same[earlier - 1].start, start) if earlier else []
        if not 1 < len(block) <= _LONGEST_RECORD or any(
            one.form == other.form for one, other in itertools.pairwise(block)
        ):
            return {line.form}
        # It opens a record of several lines, to which the last record's fields mean nothing.
        return {
            form
            for form, lines in self._of_form.items()
            if lines[0].start >= same[0].start
            and (lines[0].is_labelled or len(lines) * 2 > len(same))
        }


def _kind(line: Line) -> LineKind:
    return line.form, line.follows_gap


def _is_wrapped(lines: list[Line]) -> bool:
    return sum(line.begins_mid_sentence for line in lines) * 5 > len(lines)


def _may_be_heading(line: Line) -> bool:
    if line.form.startswith("#"):
        return True
    if len(line.text.strip()) > _LONGEST_HEADING or line.form == ENDS_IN_AN_AMOUNT or line.is_rule:
        return False
    is_prose = (line.ends_a_sentence and not line.follows_gap) or line.begins_mid_sentence
    return not (is_prose or _TWO_SENTENCES.search(line.text))
