"""The candidates for a text, a number, a date or a choice. A new source adds its own here."""

from collections.abc import Iterator
from itertools import chain

from pagelm._core.spans import Span

from ..candidates import Candidate
from ..fields import Field
from .text import Scan
from .votes import Vote, proposed_stretches


def proposed(
    field: Field, scan: Scan, vote: Vote | None, learned: list[Span]
) -> Iterator[Candidate | None]:
    """`vote` is a model's, and `learned` the examples'. A None is only a chance to pause."""
    if field.kind != "text":
        yield from scan.candidates(field)
        return
    voted = proposed_stretches(vote, field, scan) if vote else ()
    # With examples, the tallies know the text's phrases better than a field's name does.
    phrases = () if field.is_list or learned else scan.phrases(field)
    seen: set[Span | None] = {None}
    for span in chain(voted, learned, phrases):
        yield scan.stretch(field, span) if span and span not in seen else None
        seen.add(span)
