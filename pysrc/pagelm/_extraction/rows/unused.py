"""The lines that look like the records, and gave none."""

import bisect
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from pagelm._core.spans import Span
from pagelm._documents.document import Document
from pagelm._documents.table_finder import Steps
from pagelm._documents.table_finder.shapes import shape_of

from .wording import names_a_total

_LINE = re.compile(r"\S(?:[^\r\n\f]*\S)?")
_NUMBER = re.compile(r"\d+(?:[^\s\d|;]\d+)*")
_LONGEST_LINE = 400
_RECORDS_LOOKED_AT = 40


class Places:
    """Stretches of a text, which may overlap."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._spans: list[Span] = []
        for start, end in sorted(spans):
            if self._spans and start <= self._spans[-1].end:
                start, last_end = self._spans.pop()
                end = max(end, last_end)
            self._spans.append(Span(start, end))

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
    known, lost = Places([*records, *explained, *margins]), Places(failed)
    shapes, fewest = Counter[tuple[str, ...]](), _LONGEST_LINE
    for start, end in records[:: len(records) // _RECORDS_LOOKED_AT + 1]:
        if (line := _LINE.search(text, start, end)) and len(line[0]) <= _LONGEST_LINE:
            shapes[shape_of(line[0])] += 1
            fewest = min(fewest, len(_NUMBER.findall(line[0])))
        yield
    del shapes["text",], shapes["text", "date"]
    has_amounts = any("amount" in shape for shape in shapes)
    # A line just under a table may be its last row, with a cell missing.
    near = Places(Span(start, _end_of_next_line(text, end)) for start, end in tables)
    found = []
    for line in _LINE.finditer(text):
        span = Span(*line.span())
        if lost.touch(span):
            found.append(span)
        elif (
            not known.touch(span) and len(line[0]) <= _LONGEST_LINE and (shapes or near.touch(span))
        ):
            numbers = len(_NUMBER.findall(line[0]))
            shape = shape_of(line[0]) if numbers else ()
            is_alike = shape in shapes and (numbers >= fewest or {"date", "amount"} <= set(shape))
            is_among_rows = has_amounts and "amount" in shape and near.touch(span)
            if (is_alike or is_among_rows) and not names_a_total(_NUMBER.sub("", line[0])):
                found.append(span)
        yield
    return tuple(found)


def _end_of_next_line(text: str, position: int) -> int:
    line = re.compile(r"\r?\n[^\r\n\f]*").match(text, position)
    return line.end() if line else position
