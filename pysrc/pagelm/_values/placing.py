"""Which occurrence is meant, when a text has a value several times.

A field that the text names beside an occurrence gets that one. Each record is pinned to an
occurrence of its rarest value, its anchor. Its other values are then taken from beside the anchor,
and from occurrences that no other field has taken.
"""

import bisect
import collections
import re
from collections.abc import Iterable, Mapping

from pagelm._core.schema import Schema, stated_at
from pagelm._core.schema.values import Path
from pagelm._core.spans import Span

from .labels import Labels, Words, field_words
from .text_index import TextIndex

_Occurrences = Mapping[str | float, list[Span]]

# A blank line is two breaks.
_BREAK = re.compile(r"\n|[.!?;](?=[ \t])|[。！？；।]")
_ANCHORS_TRIED = 32
# Fields tend to come in the order of the text, so the other direction counts as this much further.
_AGAINST_THE_ORDER = 3
# A label that fits less well than this says nothing.
_LEAST_FIT = 0.15
# How many pairs of a field and an occurrence are weighed, beyond a few for each field.
_LABELS_READ = 20_000


def place(
    values: Mapping[Path, str | float], text: str, *, schema: Schema | None = None
) -> dict[Path, Span]:
    """The span of each of `values` that the text has.

    `schema` adds titles and descriptions to the fields' names.
    """
    return _Placer(values, text, schema).placed()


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
    def __init__(
        self, values: Mapping[Path, str | float], text: str, schema: Schema | None
    ) -> None:
        index = TextIndex(text)
        self._values = values
        self._spans = {value: index.spans(value) for value in values.values()}
        self._schema = schema
        self._labels = Labels(text)
        self._words: dict[Path, Words] = {}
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
        # The outermost fields can stand anywhere. Unless named, they take what the records leave.
        outermost = records.pop((), [])
        self._take_the_named(outermost)
        self._place(records)
        self._place({(): outermost} if outermost else {})
        return self._found

    def _place(self, records: Mapping[Path, list[Path]]) -> None:
        unplaced = dict.fromkeys(
            path for paths in records.values() for path in paths if path not in self._found
        )
        free = {
            value: [span for span in self._spans[value] if span not in self._taken]
            for value in {self._values[path] for path in unplaced}
        }
        anchored = self._anchor(records, self._partners(unplaced, free))
        anchored.sort(key=lambda record: record[0])
        in_order = [path for _, _, paths in anchored for path in paths if path in unplaced]
        partners = self._partners(in_order, free)
        for anchor, rarest, paths in anchored:
            is_after = False
            for path in paths:
                if path == rarest:
                    is_after = True
                elif path not in self._found:
                    self._take(path, self._beside(anchor, path, partners.get(path), is_after))

    def _take_the_named(self, paths: list[Path]) -> None:
        """The best fit goes first, so "Subtotal" is gone before a total could settle for it."""
        partners, fits = self._partners(paths, self._spans), []
        most = max(_LABELS_READ // (len(paths) or 1), _ANCHORS_TRIED)
        for order, path in enumerate(paths):
            spans = self._spans[self._values[path]]
            if len(spans) == 1:
                continue
            # A text sums up at its end.
            tried = {*spans[: most // 2], *spans[-most // 2 :], partners.get(path, spans[0])}
            for span in tried:
                if fit := self._fit(path, span):
                    fits.append((-fit, span != partners.get(path), span, order))
        for *_, span, order in sorted(fits):
            if paths[order] not in self._found and span not in self._taken:
                self._take(paths[order], span)

    def _fit(self, path: Path, span: Span) -> float:
        # The items of a list share their names.
        field = tuple(step if isinstance(step, str) else 0 for step in path)
        if field not in self._words:
            titles, descriptions = (
                stated_at(self._schema, path, keyword) if self._schema else []
                for keyword in ("title", "description")
            )
            self._words[field] = field_words(path, titles, descriptions)
        fit = self._labels.fit(self._words[field], span)
        return fit if fit >= _LEAST_FIT else 0.0

    def _partners(self, paths: Iterable[Path], spans: _Occurrences) -> dict[Path, Span]:
        """Where there is one occurrence for each field that has a value, they pair off in order."""
        claims = collections.defaultdict(list)
        for path in paths:
            claims[self._values[path]].append(path)
        return {
            path: span
            for value, fields in claims.items()
            if len(fields) == len(spans[value])
            for path, span in zip(fields, spans[value], strict=True)
        }

    def _anchor(
        self, records: Mapping[Path, list[Path]], partners: Mapping[Path, Span]
    ) -> list[tuple[Span, Path, list[Path]]]:
        """A record is sought after the one before it in its list, or the one that holds it."""
        anchored = []
        reached: dict[Path, int] = {}
        for record, paths in records.items():
            values = {path: self._values[path] for path in paths}
            rarest = min(paths, key=lambda path: self._commonness(values[path]))
            outer = _record_of(record[:-1], self._twins)
            after = reached.get(record[:-1], reached.get(outer, 0) if outer else 0)
            anchor = self._found.get(rarest) or self._in_company(
                rarest, partners.get(rarest), set(values.values()), after
            )
            self._take(rarest, anchor)
            if record:
                reached[record] = reached[record[:-1]] = anchor.start
            anchored.append((anchor, rarest, paths))
        return anchored

    def _commonness(self, value: str | float) -> tuple[int, bool]:
        return len(self._spans[value]), not isinstance(value, str)

    def _in_company(
        self, path: Path, partner: Span | None, values: set[str | float], after: int
    ) -> Span:
        """The next free occurrence that has most of `values` in its sentence."""
        spans = self._spans[self._values[path]]
        if len(spans) == 1:
            return spans[0]
        record = _record_of(path, self._twins)

        def badness(span: Span) -> tuple[float, ...]:
            sentence = self._sentence(span.start)
            missing = sum(sentence not in self._sentences[value] for value in values)
            # What names one item of a list names the later ones too, and they come in order.
            fit = self._fit(path, span) if record in self._twins else 0
            shape = 0 if record else self._labels.stands_out(span)
            return span in self._taken, missing, -fit, span != partner, -shape

        first = bisect.bisect_left(spans, (after,))
        tried = range(first, first + min(len(spans), _ANCHORS_TRIED))
        return min((spans[index % len(spans)] for index in tried), key=badness)

    def _beside(self, anchor: Span, path: Path, partner: Span | None, is_after: bool) -> Span:
        spans = self._spans[self._values[path]]
        if len(spans) == 1:
            return spans[0]
        record = _record_of(path, self._twins)

        def badness(span: Span) -> tuple[float, ...]:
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
                # On another line, the label may be that of the next record's value.
                -self._fit(path, span) if not is_far or record in self._twins else 0,
                span != partner,
                0 if record else -self._labels.stands_out(span),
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
