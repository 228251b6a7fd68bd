"""Joining the records that were found in overlapping pieces of one text."""

import bisect
import collections
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pagelm._core.schema.values import walk

from .evidence import Source, Span, quotable


@dataclass(eq=False)
class _Sighting:
    value: Any
    # What it states, by path, without case, spacing and empty values.
    facts: frozenset[Hashable]
    # For each of its values that its piece contains, every place in the whole text.
    places: list[list[Span]]
    # Where it stands; or, if it could not be placed, where the record before it does.
    position: int
    is_placed: bool
    # The record that stands for it in the result.
    kept: "_Sighting | None" = None

    def may_lie_in(self, region: Span) -> bool:
        return not self.is_placed or region.start <= self.position < region.end

    def times_within(self, region: Span) -> int:
        """How often that part of the text can have said all this."""
        start, end = region
        counts = (sum(start <= a and b <= end for a, b in spans) for spans in self.places)
        return min(counts, default=0)


def merge_records(pieces: Sequence[tuple[int, int, list[Any]]], text: str) -> list[Any]:
    """The records of all `(start, end, records)`, in the order of the text.

    A record that two neighbours both report is one record, unless the text shows that it occurs
    twice: two equal purchases on a statement are two purchases.
    """
    merged: list[_Sighting] = []
    previous: list[_Sighting] = []
    previous_end = 0
    for start, end, values in pieces:
        records = _read(values, text[start:end], start)
        for earlier, later in _twins(previous, records, Span(start, previous_end)):
            kept = later.kept = earlier.kept or earlier
            if len(later.facts) > len(kept.facts):
                kept.value, kept.facts = later.value, later.facts
        merged += (record for record in records if record.kept is None)
        previous, previous_end = records, end
    return [record.value for record in sorted(merged, key=lambda record: record.position)]


def _read(values: list[Any], piece: str, offset: int) -> list[_Sighting]:
    source = Source(piece)
    records = []
    used: set[Span] = set()
    copies: collections.Counter[Hashable] = collections.Counter()
    line_starts = [offset + match.end() for match in re.finditer("\n", piece)]
    position = offset
    for value in values:
        quoted = [(item, source.spans(item)) for _, item in quotable(value)]
        places = [[Span(a + offset, b + offset) for a, b in spans] for _, spans in quoted if spans]
        facts = _facts(value)
        copies[facts] += 1
        if places and copies[facts] > min(map(len, places)):
            continue  # the model said it more often than the text does
        # A lone number turns up anywhere. Without more, the model's own order is the better guide.
        has_words = any(spans and isinstance(item, str) for item, spans in quoted)
        if is_placed := has_words or 0 < len(places) == len(quoted):
            anchor = _anchor(places, line_starts, used, position)
            used.add(anchor)
            position = anchor.start
        records.append(_Sighting(value, facts, places, position, is_placed))
    return records


def _anchor(places: list[list[Span]], line_starts: list[int], used: set[Span], after: int) -> Span:
    """The next free place of a record's rarest value, on a line with most of its other values."""
    lines = [{bisect.bisect(line_starts, span.start) for span in spans} for spans in places]

    def badness(span: Span) -> tuple[int, bool, bool]:
        line = bisect.bisect(line_starts, span.start)
        return sum(line not in each for each in lines), span in used, span.start < after

    rarest = min(places, key=len)
    return min(rarest, key=badness)


def _facts(value: Any) -> frozenset[Hashable]:
    facts = set()
    for path, item in walk(value):
        fact = " ".join(item.casefold().split()) if isinstance(item, str) else item
        if not isinstance(fact, dict | list | None) and fact != "":
            facts.add((path, fact))
    return frozenset(facts)


def _twins(
    earlier: list[_Sighting], later: list[_Sighting], overlap: Span
) -> Iterator[tuple[_Sighting, _Sighting]]:
    """The pairs that are one record, seen twice."""
    # The overlap is at the end of one piece and at the beginning of the other.
    unpaired = sorted(earlier, key=lambda record: record.position)[::-1]
    waiting = sorted(later, key=lambda record: record.position)
    paired: collections.Counter[Hashable] = collections.Counter()
    for sightings in (_equal_sightings, _partial_sightings):
        for record in list(waiting):
            for other in unpaired:
                shared = min(record.facts, other.facts, key=len)
                if paired[shared] < sightings(record, other, overlap):
                    paired[shared] += 1
                    unpaired.remove(other)
                    waiting.remove(record)
                    yield other, record
                    break


def _equal_sightings(one: _Sighting, other: _Sighting, overlap: Span) -> int:
    """How many such records both pieces can have seen."""
    if one.facts != other.facts:
        return 0
    if not (one.places and other.places):
        return 1  # nothing says that it occurs twice
    if not any(each.may_lie_in(overlap) for each in (one, other)):
        return 0  # its values are in the overlap, but as parts of other records
    return max(one.times_within(overlap), other.times_within(overlap))


def _partial_sightings(one: _Sighting, other: _Sighting, overlap: Span) -> int:
    """The same, where a cut has left one piece only a part of the record."""
    part, whole = sorted((one, other), key=lambda record: len(record.facts))
    return part.times_within(overlap) if part.facts < whole.facts else 0
