"""Which occurrence is meant, when a text has a value several times.

Each record is pinned to an occurrence of its rarest value, its anchor. Its other values are then
taken from beside the anchor, and from occurrences that no other field has taken.
"""

import bisect
import collections
import re
from collections.abc import Iterable, Mapping

from pagelm._core.schema.values import Path
from pagelm._core.spans import Span

from .text_index import TextIndex

# A blank line is two breaks.
_BREAK = re.compile(r"\n|[.!?;](?=[ \t])|[。！？；।]")
_ANCHORS_TRIED = 32
# Fields tend to come in the order of the text, so the other direction counts as this much further.
_AGAINST_THE_ORDER = 3


def place(values: Mapping[Path, str | float], text: str) -> dict[Path, Span]:
    """The span of each of `values` that the text has."""
    return _Placer(values, text).placed()


def _twins(paths: Iterable[Path]) -> set[Path]:
    """The objects that have a field in common with a sibling, as a buyer and a seller do."""
    owners = collections.defaultdict(set)
    for path in paths:
        for end in range(1, len(path)):
            if isinstance(path[end - 1], str) and isinstance(path[end], str):
                owners[path[: end - 1], path[end]].add(path[:end])
    return {owner for group in owners.values() if len(group) > 1 for owner in group}


def _record_of(path: Path, twins: set[Path]) -> Path:
    """The innermost list item or twin that holds the value. A list of scalars is a field."""
    items = [
        end for end in range(1, len(path)) if isinstance(path[end - 1], int) or path[:end] in twins
    ]
    if items:
        return path[: items[-1]]
    return path if path and isinstance(path[-1], int) else ()


class _Placer:
    def __init__(self, values: Mapping[Path, str | float], text: str) -> None:
        index = TextIndex(text)
        self._values = values
        self._spans = {value: index.spans(value) for value in values.values()}
        self._breaks = [match.start() for match in _BREAK.finditer(text)]
        # Many values may share one list, as the moments of one day do.
        lists = {id(spans): spans for spans in self._spans.values()}
        sentences = {key: {self._sentence(at) for at, _ in spans} for key, spans in lists.items()}
        self._sentences = {value: sentences[id(spans)] for value, spans in self._spans.items()}
        self._twins = _twins(values)
        self._found: dict[Path, Span] = {}
        self._taken: set[Span] = set()

    def placed(self) -> dict[Path, Span]:
        records = collections.defaultdict(list)
        for path, value in self._values.items():
            if self._spans[value]:
                records[_record_of(path, self._twins)].append(path)
        anchored = sorted(self._anchor(records), key=lambda record: record[0])
        partners = self._partners([path for _, _, paths in anchored for path in paths])
        for anchor, rarest, paths in anchored:
            is_after = False
            for path in paths:
                if path == rarest:
                    is_after = True
                else:
                    spans = self._spans[self._values[path]]
                    self._take(path, self._beside(anchor, spans, partners.get(path), is_after))
        return self._found

    def _partners(self, paths: Iterable[Path]) -> dict[Path, Span]:
        """Where there is one occurrence for each field that has a value, they pair off in order."""
        claims = collections.defaultdict(list)
        for path in paths:
            claims[self._values[path]].append(path)
        return {
            path: span
            for value, fields in claims.items()
            if len(fields) == len(self._spans[value])
            for path, span in zip(fields, self._spans[value], strict=True)
        }

    def _anchor(self, records: Mapping[Path, list[Path]]) -> list[tuple[Span, Path, list[Path]]]:
        """A record is sought after the one before it in its list, or the one that holds it."""
        anchored = []
        partners = self._partners(self._values)
        reached: dict[Path, int] = {}
        for record, paths in records.items():
            values = {path: self._values[path] for path in paths}
            rarest = min(paths, key=lambda path: self._commonness(values[path]))
            outer = _record_of(record[:-1], self._twins)
            after = reached.get(record[:-1], reached.get(outer, 0) if outer else 0)
            spans, partner = self._spans[values[rarest]], partners.get(rarest)
            anchor = self._in_company(spans, partner, set(values.values()), after)
            self._take(rarest, anchor)
            if record:
                reached[record] = reached[record[:-1]] = anchor.start
            anchored.append((anchor, rarest, paths))
        return anchored

    def _commonness(self, value: str | float) -> tuple[int, bool]:
        return len(self._spans[value]), not isinstance(value, str)

    def _in_company(
        self, spans: list[Span], partner: Span | None, values: set[str | float], after: int
    ) -> Span:
        """The next free occurrence that has most of `values` in its sentence."""

        def badness(span: Span) -> tuple[bool, int, bool]:
            sentence = self._sentence(span.start)
            missing = sum(sentence not in self._sentences[value] for value in values)
            return span in self._taken, missing, span != partner

        first = bisect.bisect_left(spans, (after,))
        tried = range(first, first + min(len(spans), _ANCHORS_TRIED))
        return min((spans[index % len(spans)] for index in tried), key=badness)

    def _beside(
        self, anchor: Span, spans: list[Span], partner: Span | None, is_after: bool
    ) -> Span:
        def badness(span: Span) -> tuple[int, ...]:
            start, end = min(span.end, anchor.end), max(span.start, anchor.start)
            # The 12 of "12 High Street" is no quantity. Equal fields share a place if they must.
            inside = start > end and (span != anchor or partner is not None)
            breaks = max(self._sentence(end) - self._sentence(start), 0)
            weight = 1 if (span > anchor) == is_after else _AGAINST_THE_ORDER
            is_far, is_taken = breaks > 0, span in self._taken
            return (
                inside,
                is_far,
                is_taken,
                span != partner,
                breaks * weight,
                (end - start) * weight,
            )

        index = bisect.bisect_left(spans, anchor)
        near = spans[max(index - 4, 0) : index + 5]
        return min([*near, partner] if partner else near, key=badness)

    def _take(self, path: Path, span: Span) -> None:
        self._found[path] = span
        self._taken.add(span)

    def _sentence(self, position: int) -> int:
        return bisect.bisect_left(self._breaks, position)
