"""Puts choices together as a record, and says where each value stands and how sure it is."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pagelm._core.results import Reply
from pagelm._core.schema import Schema, to_json
from pagelm._core.schema.values import pointer, walk
from pagelm._core.spans import Span
from pagelm._documents.document import Document
from pagelm._values import locate

from .candidates import key_of
from .excerpt import Excerpt
from .fields import Field
from .ranker.choosing import Choice

# An empty field is this sure, at most, if next to nothing of the text was read.
_UNREAD = 0.7


def record_of(fields: Sequence[Field], values: Mapping[Field, Any]) -> Any:
    root: dict[Any, Any] = {}
    for field in fields:
        if field in values:
            *parents, name = (None, *field.path)
            holder = root
            for step in parents:
                holder = holder.setdefault(step, {})
            holder[name] = values[field]
    return root.get(None)


def with_evidence(
    reply: Reply, choices: Sequence[Choice], text: str, excerpt: Excerpt, schema: Schema
) -> Reply:
    try:
        plain = to_json(reply.output)
    except ValueError:  # the schema's own type has made something else of it
        return replace(reply, confidence={}, read=excerpt.spans)
    values = {pointer(at): each for at, each in walk(plain) if not isinstance(each, dict | list)}
    chosen = dict(_by_pointer(choices))
    # A validator may have changed a value, which then stands elsewhere if anywhere.
    taken = {
        path: choice.candidate.span
        for path, choice in chosen.items()
        if choice.candidate.span and key_of(values.get(path)) == choice.candidate.key
    }
    judged = {path for path, choice in chosen.items() if choice.slot.field.kind == "choice"}
    is_placed = all(
        path in taken or path in judged or each is None for path, each in values.items()
    )
    found = {} if is_placed else locate(reply.output, excerpt.text, schema=schema)
    spans = {
        path: excerpt.in_whole(taken.get(path) or found[path])
        for path in values
        if path in taken or path in found
    }
    confidence: dict[str, float | None] = {}
    for path, value in values.items():
        choice = chosen.get(path)
        chance = choice.chance if choice else reply.confidence.get(path)
        if chance is not None:
            if choice and choice.candidate.is_guess:
                chance /= 2  # certainty about 03/04/2025 says nothing of which is the month
            if value is None:
                chance *= _UNREAD + (1 - _UNREAD) * excerpt.share
            chance *= legibility(text, spans.get(path))
        confidence[path] = chance
    return replace(reply, spans=spans, confidence=confidence, read=excerpt.spans)


def _by_pointer(choices: Sequence[Choice]) -> Iterator[tuple[str, Choice]]:
    """The items of a list move up where one has been left out."""
    items = Counter[Field]()
    for choice in choices:
        field = choice.slot.field
        if not field.is_list:
            yield pointer(choice.slot.path), choice
        elif choice.candidate.value is not None:
            yield pointer((*field.path, items[field])), choice
            items[field] += 1


def legibility(text: str, span: Span | None) -> float:
    words = text.words_of(span) if isinstance(text, Document) else []
    return min((word.confidence for word in words), default=1.0)
