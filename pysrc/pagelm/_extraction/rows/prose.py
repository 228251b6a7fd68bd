"""Records that no table holds, which the model reads a piece at a time."""

import bisect
from collections import Counter
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from typing import Any

from pagelm._core.errors import InputError
from pagelm._core.results import Reply
from pagelm._core.schema import list_schema
from pagelm._core.schema.values import pointer
from pagelm._core.spans import Span
from pagelm._documents.splitting import cut
from pagelm._runtime.pieces import Reader
from pagelm._values import locate

from ..sources.prompted import Prompted
from .asking import Asker, within
from .entries import PLAIN_FORMS, Entry
from .found import Found
from .listings import whole_lines
from .unused import Places

# Records written out as JSON can be longer than the text that they come from.
_SHARE_OF_WINDOW = 0.35
_LONGEST_FOR_A_SMALL_MODEL = 1200
_MOST_ENTRIES_COMPARED = 60
# It is as sure of the words of any sentence as of a record's, so a person has to check each one.
_A_SMALL_MODEL_S_RECORD = 0.6
_MOST_ENTRIES_ABOVE = 16
_MOST_ENTRIES_WITHOUT_A_VALUE = 4  # at either end of a record
_MAY_BE_CUT = 0.5
_CONTEXT = "(These earlier lines only explain the text.)\n{}\n(Extract from what follows.)\n"


class Prose:
    """The result is the pieces' records in their order, since no entry gives records twice."""

    def __init__(self, asker: Asker, text: str, entries: Sequence[Entry]) -> None:
        self._asker = asker
        self._text = text
        self._entries = entries
        self._starts = [entry.span.start for entry in entries]
        pairs = [(each.text, each.value) for each in asker.examples]
        self._extractor = asker.pipeline.extractor(list_schema(asker.schema), asker.system, pairs)
        self._used: set[int] = set()  # the entries that have given a record
        self._set_aside: set[int] = set()

    @property
    def used(self) -> list[Entry]:
        return [self._entries[index] for index in sorted(self._used)]

    def passed_over(self) -> list[Span]:
        """The entries that begin as those with a record do, and gave none."""
        forms = {entry.form for entry in self.used} - PLAIN_FORMS
        left = (entry for index, entry in enumerate(self._entries) if index not in self._used)
        alike = [
            entry.span
            for entry in left
            if (entry.form in forms and not entry.is_heading)
            # A small model that is shown a record line by line makes nothing of it.
            or (self._asker.is_small and entry.mere_start == "line")
        ]
        return alike + [self._entries[index].span for index in self._set_aside]

    def pieces(self) -> AsyncGenerator[tuple[int, list[Found]], None]:
        """Where each piece ends, and its records."""
        return self._one_by_one() if self._asker.is_small else self._in_pieces()

    async def _in_pieces(self) -> AsyncGenerator[tuple[int, list[Found]], None]:
        engine, extractor = self._asker.pipeline.engine, self._extractor
        handle, lesson = await engine.ready(), await extractor.learn()
        source = Prompted(engine, handle, lesson.shape, extractor.system, extractor.examples)
        reader, start = Reader(engine, handle, source.request, _SHARE_OF_WINDOW), 0
        while start < len(self._text):
            limit = await reader.room(self._text, start)
            context = self._context(start, limit)
            limit -= len(context) // 2
            ask = partial(self._asker.ask, extractor, context=context and _CONTEXT.format(context))
            end, reply = await reader.read_piece(self._text, start, limit, self._end, ask)
            found = self._records(reply, Span(start, end), context) if reply else []
            if end < len(self._text) and self._entries[self._entry_at(end)].mere_start:
                end, found = self._before_the_cut(Span(start, end), found)
            yield end, found
            start = end

    def _before_the_cut(self, piece: Span, found: list[Found]) -> tuple[int, list[Found]]:
        """A record may run across the piece's end, so the next piece begins before it."""
        first, last = map(self._entry_at, piece)
        places = [[self._entry_at(s.start) for s in each.spans.values() if s] for each in found]
        ending = places[-1] if found else []
        is_open = max(ending, default=last) >= last - _MOST_ENTRIES_WITHOUT_A_VALUE
        kept = found[:-1] if is_open else found
        done = max((at for own in places[: len(kept)] for at in own), default=first)
        begun = min(ending, default=last) if is_open else last
        if done >= begun or not all(places):  # To read it again might double or drop a record.
            doubted = (replace(f, confidence=dict.fromkeys(f.spans, _MAY_BE_CUT)) for f in found)
            return piece.end, [*kept, *islice(doubted, len(kept), None)]
        again = max(done + 1, begun - _MOST_ENTRIES_WITHOUT_A_VALUE)
        self._used -= set(range(again, last))
        return self._starts[again], kept

    async def _one_by_one(self) -> AsyncGenerator[tuple[int, list[Found]], None]:
        """A small model stops early in a longer text, so it reads one entry at a time."""
        headings = sum(entry.is_heading for entry in self._entries)
        compares = headings > 1 and len(self._entries) <= _MOST_ENTRIES_COMPARED
        sections: list[dict[int, list[Found]]] = [{}]
        for index, entry in enumerate(self._entries):
            found = [] if entry.is_heading else await self._of_entry(entry)
            if entry.is_heading:
                sections.append({})
            elif compares:
                sections[-1][index] = found
            yield entry.span.end, [] if compares else found
        yield len(self._text), self._of_main_section(sections)

    def _of_main_section(self, sections: list[dict[int, list[Found]]]) -> list[Found]:
        """It takes schooling for a job. Where the sections are about different things, as one
        without records shows, and one has most records, the others' entries are set aside."""
        records = [[each for found in section.values() for each in found] for section in sections]
        main = max(records, key=len)
        differ = any(
            section and not own for section, own in zip(sections[1:], records[1:], strict=True)
        )
        if not differ or len(main) < 2 or sum(len(own) == len(main) for own in records) > 1:
            return [each for own in records for each in own]
        for section, own in zip(sections, records, strict=True):
            if own is not main:
                self._set_aside |= self._used & section.keys()
        self._used -= self._set_aside
        return main

    async def _of_entry(self, entry: Entry) -> list[Found]:
        found: list[Found] = []
        start = entry.span.start
        while start < entry.span.end:
            end = min(cut(self._text, start, _LONGEST_FOR_A_SMALL_MODEL), entry.span.end)
            if (piece := self._text[start:end]).strip():
                reply = await self._asker.ask(self._extractor, piece)
                for each in self._records(reply, Span(start, end), ""):
                    if self._is_stated(each, found):
                        found.append(each)
            start = end
        if not found:
            self._used.discard(self._entry_at(entry.span.start))
        return found

    def _is_stated(self, record: Found, others: list[Found]) -> bool:
        """It makes a record of anything. A true one has each required value in its own place."""
        needed = (pointer([field.name]) for field in self._asker.fields if field.is_required)
        spans = [record.spans[path] for path in needed if path in record.spans]
        placed = sorted(span for span in spans if span)
        is_apart = all(one.end <= other.start for one, other in pairwise(placed))
        taken = Places(self._text, (at for each in others for at in each.spans.values() if at))
        is_new = any(span and not taken.touch(span) for span in record.spans.values())
        return len(placed) == len(spans) and is_apart and (is_new or not record.spans)

    def _entry_at(self, position: int) -> int:
        return bisect.bisect_right(self._starts, position) - 1

    def _end(self, start: int, limit: int) -> int:
        """Before a heading if it can, and else before an entry that begins as the first one did."""
        first, last = self._entry_at(start), self._entry_at(start + limit)
        if start + limit >= len(self._text):
            return len(self._text)
        first += self._entries[first].is_heading and first < last - 1
        places = [at for at in range(first + 1, last + 1) if not self._entries[at - 1].is_heading]
        if not places:
            end = self._entries[last].span.end
            return end if end - start <= 2 * limit else cut(self._text, start, limit)
        form = self._entries[first].form
        alike = [
            at for at in places if self._entries[at].is_heading or self._entries[at].form == form
        ]
        is_worth_it = alike and (form not in PLAIN_FORMS or alike[-1] * 2 > first + last)
        return self._starts[(alike if is_worth_it else places)[-1]]

    def _context(self, start: int, limit: int) -> str:
        """The lines above the text's first record, and those that explain the entry at `start`."""
        top = enumerate(self._entries[: _MOST_ENTRIES_ABOVE + 1])
        first = next((at for at, entry in top if at in self._used or entry.row), 0)
        opening = Span(0, min(self._starts[first], start))
        spans = [
            whole_lines(self._text, *span)
            for span in self._entries[self._entry_at(start)].above
            if opening.end <= span.start < start and self._entry_at(span.start) not in self._used
        ]
        lines = [
            self._text[slice(*span)].strip("\r\n") for span in (opening, *dict.fromkeys(spans))
        ]
        while sum(map(len, lines)) > limit:
            lines.remove(max(lines, key=len))
        return "\n".join(filter(None, lines))

    def _records(self, reply: Reply, piece: Span, context: str) -> list[Found]:
        """Without those that the context gave, and the second of two from one stretch."""
        found: list[Found] = []
        for index, output in enumerate(reply.output):
            spans = {
                path: span and Span(piece.start + span.start, piece.start + span.end)
                for path, span in within(reply.spans, index).items()
            }
            own = [span for span in spans.values() if span]
            equal = [each for each in found if each.output == output]
            if equal and not self._has_again(piece, equal[0], len(equal)):
                continue
            if not own and context and _is_quoted_from(output, context):
                continue
            # Its other values may stand in a heading.
            entries = Counter(self._entry_at(span.start) for span in sorted(own, reverse=True))
            owners = (
                at
                for at, count in entries.most_common()
                if 2 * count > len(spans) or not self._leads(at)
            )
            self._used.update(islice(owners, 1))
            worth = _A_SMALL_MODEL_S_RECORD if self._asker.is_small else 1
            sure = {at: p and p * worth for at, p in within(reply.confidence, index).items()}
            found.append(Found(output, spans, sure))
        # Among equal cells, a value may have been placed in another row than its own.
        inside = range(self._entry_at(piece.start), self._entry_at(piece.end - 1) + 1)
        rows = {at for at in inside if self._entries[at].row}
        sources = rows | self._used.intersection(inside)
        if len(found) >= sum(not self._leads(at) for at in sources):
            self._used.update(at for at in rows if not self._leads(at))
        return found

    def _leads(self, index: int) -> bool:
        """Whether an entry explains the next one. A header that is repeated does so each time."""
        lines = self._text[slice(*self._entries[index].span)].splitlines()
        above = (line for entry in self._entries[index + 1 : index + 2] for line in entry.above)
        return any(self._text[slice(*whole_lines(self._text, at, at))] in lines for at, _ in above)

    def _has_again(self, piece: Span, record: Found, times: int) -> bool:
        """Whether the piece has at least half of a record's values more than so many times."""
        quotes = [self._text[slice(*span)] for span in record.spans.values() if span]
        return 2 * sum(self._text.count(each, *piece) > times for each in quotes) >= len(quotes)


def _is_quoted_from(output: Any, text: str) -> bool:
    try:
        return any(locate(output, text).values())
    except InputError:  # The schema's own type has made something of it that is not JSON.
        return False
