"""Joining the records that were found in overlapping pieces of one text."""

import collections
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from .evidence import Source, Span, quotable
from .schema.values import walk


@dataclass(eq=False)
class _Record:
    value: Any
    # What it states, by path, without case, spacing and empty values.
    facts: dict[tuple[Any, ...], Hashable]
    # For each of its values that its piece contains, every place in the whole text.
    places: list[list[Span]]
    position: int = 0
    # The record that stands for it in the result.
    kept: "_Record | None" = None

    def times_within(self, start: int, end: int) -> int:
        """How often the text can have said all this between `start` and `end`."""
        counts = (sum(start <= a and b <= end for a, b in spans) for spans in self.places)
        return min(counts, default=0)


def merge_records(pieces: Sequence[tuple[int, int, list[Any]]], text: str) -> list[Any]:
    """The records of all `(start, end, records)`, in the order of the text.

    A record that two neighbours both report is one record, unless the text shows that it occurs
    twice: two equal purchases on a statement are two purchases.
    """
    merged: list[_Record] = []
    previous: list[_Record] = []
    previous_end = 0
    for start, end, values in pieces:
        records = _read(values, text[start:end], start)
        for earlier, later in _twins(previous, records, start, previous_end):
            kept = later.kept = earlier.kept or earlier
            if len(later.facts) > len(kept.facts):
                kept.value, kept.facts = later.value, later.facts
        merged += (record for record in records if record.kept is None)
        previous, previous_end = records, end
    return [record.value for record in sorted(merged, key=lambda record: record.position)]


def _read(values: list[Any], piece: str, offset: int) -> list[_Record]:
    source = Source(piece)
    records, used = [], set()
    position = offset
    for value in values:
        quoted = [(item, source.spans(item)) for _, item in quotable(value)]
        places = [[Span(a + offset, b + offset) for a, b in spans] for _, spans in quoted if spans]
        # A lone number turns up anywhere. Without more, the model's own order is the better guide.
        if places and (
            len(places) == len(quoted)
            or any(spans and isinstance(item, str) for item, spans in quoted)
        ):
            rarest = min(places, key=len)
            free = [span for span in rarest if span not in used] or rarest
            anchor = next((span for span in free if span.start >= position), free[0])
            used.add(anchor)
            position = anchor.start
        records.append(_Record(value, _facts(value), places, position))
    return records


def _facts(value: Any) -> dict[tuple[Any, ...], Hashable]:
    facts = {}
    for path, item in walk(value):
        fact = " ".join(item.casefold().split()) if isinstance(item, str) else item
        if not isinstance(fact, dict | list | None) and fact != "":
            facts[path] = fact
    return facts


def _twins(
    earlier: list[_Record], later: list[_Record], start: int, end: int
) -> list[tuple[_Record, _Record]]:
    """The pairs that are one record, seen twice in the overlap from `start` to `end`."""
    twins = []
    # The overlap is at the end of one piece and at the beginning of the other.
    unpaired = sorted(earlier, key=lambda record: record.position)[::-1]
    waiting = sorted(later, key=lambda record: record.position)
    paired: collections.Counter[Hashable] = collections.Counter()
    for exact in (True, False):  # a cut can leave one piece only a part of a record
        for record in list(waiting):
            for other in unpaired:
                part, whole = sorted((record, other), key=lambda each: len(each.facts))
                equal = part.facts == whole.facts
                if not (
                    equal if exact else part.places and part.facts.items() < whole.facts.items()
                ):
                    continue
                key = frozenset(part.facts.items())
                # Without evidence in both pieces, nothing says that it occurs twice.
                unproven = equal and not (record.places and other.places)
                seen = max(
                    each.times_within(start, end) for each in ((part, whole) if equal else (part,))
                )
                if unproven or paired[key] < seen:
                    paired[key] += 1
                    twins.append((other, record))
                    unpaired.remove(other)
                    waiting.remove(record)
                    break
    return twins
