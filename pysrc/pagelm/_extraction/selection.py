"""Chooses the passages of a long text that each field is likely to be in."""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from pagelm._core.schema.values import Path
from pagelm._core.spans import Span

from .excerpt import Excerpt
from .fields import Field
from .search import Search

_LONGEST_PASSAGE, _SHORTEST_PASSAGE = 500, 100
# Embedding is slow, so it only reorders the passages whose words fit best, unless none fits.
_EMBEDDED = 16
_HITS = 8


def length_of(text: str) -> int:
    """The spaces that align a page's columns cost a model next to nothing."""
    return len(re.sub(r"[ \t]{2,}", " ", text))


async def select(
    text: str, fields: Sequence[Field], cues: Mapping[Path, str], room: int, search: Search
) -> Excerpt:
    """About `room` characters. `cues` are the words that examples have beside a field's values.

    A text begins by saying what it is and whose, so its opening is always read.
    """
    size = max(min(_LONGEST_PASSAGE, room // (len(fields) + 2)), _SHORTEST_PASSAGE)
    spans = (await search.index(text, size)).spans
    rankings = [await _ranked(text, field, cues, size, search) for field in fields]
    best, *further = [list(each) for each in zip_longest(*rankings)] or [[]]
    second, rest = further[:1], further[1:]
    rounds = [spans[:1], best, spans[1:3], *second, spans[-1:], *rest, spans[3:]]
    chosen: dict[Span, None] = {}
    for span in (span for each in rounds for span in each if span and span not in chosen):
        room -= length_of(text[span.start : span.end])
        if chosen and room < 0:
            break
        chosen[span] = None
    return Excerpt(text, chosen)


async def _ranked(
    text: str, field: Field, cues: Mapping[Path, str], size: int, search: Search
) -> list[Span]:
    query = " ".join([*(word for word, _ in field.words), cues.get(field.path, "")])
    hits = await search.rank(query, [text], limit=_HITS, size=size, most_embedded=_EMBEDDED)
    if not any(hit.shared for hit in hits):
        hits = await search.rank(query, [text], limit=_HITS, size=size)
    return [hit.span for hit in hits if hit.score]
