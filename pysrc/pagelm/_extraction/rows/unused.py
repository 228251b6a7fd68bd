"""The lines and the sentences that look like the records, and gave none."""

import bisect
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from pagelm._core.spans import Span
from pagelm._documents.document import Document
from pagelm._documents.splitting import sentence_starts
from pagelm._documents.table_finder import Steps
from pagelm._documents.table_finder.shapes import is_amount, shape_of
from pagelm._values import find_dates

from ..excerpt import joined
from .listings import LINE
from .wording import names_a_total

_NUMBER = re.compile(r"\d+(?:[^\s\d|;]\d+)*")
_LONGEST_LINE = 400
_RECORDS_LOOKED_AT = 40
_FEWEST_SMALL_WORDS = 4  # in a line of prose


class Places:
    """Stretches of a text, which may overlap."""

    def __init__(self, text: str, spans: Iterable[Span]) -> None:
        self._spans = joined(text, spans)

    def touch(self, span: Span) -> bool:
        index = bisect.bisect_right(self._spans, span.start, key=lambda each: each.end)
        return index < len(self._spans) and self._spans[index].start < span.end


def unused_lines(
    text: str,
    records: Sequence[Span],
    failed: Sequence[Span],
    headers: Sequence[Span],
    totals: Sequence[Span],
    tables: Sequence[Span],
) -> Steps[tuple[Span, ...]]:
    """`failed` are the rows that gave no record. `records` and `totals` are in order."""
    explained = list(headers) + list(totals)
    for start, end in tables:  # What stands under a table's last record and total goes with them.
        count = bisect.bisect_left(records, (end,))
        last = records[max(count - 1, 0) : count]
        first = bisect.bisect_left(totals, (max([start, *(span.end for span in last)]),))
        explained += (
            Span(span.start, end) for span in totals[first : first + 1] if span.start < end
        )
    margins = text.margins if isinstance(text, Document) else ()
    known, lost = Places(text, [*records, *explained, *margins]), Places(text, failed)
    shapes, fewest = set[tuple[str, ...]](), _LONGEST_LINE
    for start, end in records[:: len(records) // _RECORDS_LOOKED_AT + 1]:
        if (line := LINE.search(text, start, end)) and len(line[0]) <= _LONGEST_LINE:
            shapes.add(shape_of(line[0]))
            fewest = min(fewest, len(_NUMBER.findall(line[0])))
        yield
    shapes -= {("text",), ("text", "date")}
    has_amounts = any("amount" in shape for shape in shapes)
    # A line just under a table may be its last row, with a cell missing.
    near = Places(text, (Span(start, _end_of_next_line(text, end)) for start, end in tables))
    found = []
    for line in LINE.finditer(text):
        span = Span(*line.span())
        if lost.touch(span):
            found.append(span)
        elif (
            (shapes or near.touch(span)) and len(line[0]) <= _LONGEST_LINE and not known.touch(span)
        ):
            numbers = len(_NUMBER.findall(line[0]))
            shape = shape_of(line[0]) if numbers else ()
            is_alike = shape in shapes and (numbers >= fewest or {"date", "amount"} <= set(shape))
            is_among_rows = has_amounts and "amount" in shape and near.touch(span)
            if (is_alike or is_among_rows) and not names_a_total(_NUMBER.sub("", line[0])):
                found.append(span)
        yield
    return tuple(found)


def prose_around(text: str, tables: Sequence[Span]) -> Steps[tuple[Span, ...]]:
    inside, lines = Places(text, tables), list[Span]()
    for line in LINE.finditer(text):
        if not inside.touch(span := Span(*line.span())):
            small_words = sum(map(str.islower, line[0].split()))
            goes_on = bool(lines) and span.start - lines[-1].end <= 2 and line[0].endswith(".")
            if small_words >= _FEWEST_SMALL_WORDS or goes_on or "。" in line[0]:
                lines.append(span)
        yield
    return joined(text, lines)


def dated_amounts(text: str, prose: Sequence[Span]) -> Steps[list[Span]]:
    """The sentences that have a date and an amount, in any order."""
    found = []
    for passage in prose:
        for start, end in pairwise([passage.start, *sentence_starts(text, *passage), passage.end]):
            words = (word.rstrip(".,;") for word in text[start:end].split())
            if any(map(is_amount, words)) and find_dates(text[start:end]):
                found.append(Span(start, end))
            yield
    return found


def _end_of_next_line(text: str, position: int) -> int:
    line = re.compile(r"\r?\n[^\r\n\f]*").match(text, position)
    return line.end() if line else position
