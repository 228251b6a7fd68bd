"""Giving each value of an output its place in the source."""

import bisect
import collections
import contextlib
import enum
from collections.abc import Iterator, Mapping
from typing import Any

from pagelm._core.errors import InputError, SchemaError
from pagelm._core.schema import Schema, is_choice, to_json
from pagelm._core.schema.values import pointer, walk

from .source import Source
from .spans import Span

_Path = tuple[str | int, ...]


def locate(output: Any, text: str, *, schema: Any = None) -> dict[str, Span | None]:
    """For each string and number in `output`, by JSON Pointer, its span in `text` or None.

    Booleans, nulls and enums are judgements, not quotations, and are left out. In plain JSON an
    enum looks like any other value: pass the `schema` to have those left out too.
    """
    if not isinstance(text, str):
        raise InputError(f"locate() searches a str, not {type(text).__name__}.")
    try:
        plain = to_json(output)
    except ValueError as error:
        raise InputError(f"The output cannot be located: {error}.") from None
    judgements = set(map(pointer, _judgements(output, None if schema is None else Schema(schema))))
    values = {path: value for path, value in quotable(plain) if pointer(path) not in judgements}
    records = collections.defaultdict(list)
    for path in values:
        records[path[:-1] if path and isinstance(path[-1], str) else path].append(path)

    # A value that occurs often is taken from beside the rarest value of its record.
    source = Source(text)
    found: dict[_Path, Span] = {}
    anchored: collections.Counter[Any] = collections.Counter()
    for paths in records.values():
        places = {path: spans for path in paths if (spans := source.spans(values[path]))}
        if places:
            rarest = min(places, key=lambda path: len(places[path]))
            anchor = places[rarest][anchored[values[rarest]] % len(places[rarest])]
            anchored[values[rarest]] += 1
            found.update((path, _nearest(spans, anchor, text)) for path, spans in places.items())
    return {pointer(path): found.get(path) for path in values}


def quotable(value: Any) -> Iterator[tuple[_Path, str | float]]:
    """The strings and numbers in a JSON value."""
    for path, item in walk(value):
        if isinstance(item, str | int | float) and not isinstance(item, bool):
            yield path, item


def _judgements(output: Any, schema: Schema | None, path: _Path = ()) -> Iterator[_Path]:
    if isinstance(output, enum.Enum):
        yield from (path + inner for inner, _ in quotable(to_json(output)))
    elif schema is not None:
        for inner, value in quotable(to_json(output)):
            if is_choice(schema, inner, value):
                yield path + inner
    elif isinstance(output, Mapping):
        for key, item in output.items():
            yield from _judgements(item, None, (*path, to_json(key)))
    elif isinstance(output, list | tuple) and not hasattr(output, "_fields"):
        for index, item in enumerate(output):
            yield from _judgements(item, None, (*path, index))
    elif isinstance(to_json(output), dict | list):
        with contextlib.suppress(SchemaError):  # a record class is its own schema, if it can be
            yield from _judgements(output, Schema(type(output)), path)


def _nearest(spans: list[Span], anchor: Span, text: str) -> Span:
    def distance(span: Span) -> tuple[bool, bool, int]:
        start, end = min(span.end, anchor.end), max(span.start, anchor.start)
        inside = start > end and span != anchor  # the 12 of "12 High Street" is not the quantity
        return inside, text.find("\n", start, end) >= 0, max(end - start, 0)

    index = bisect.bisect_left(spans, anchor)
    return min(spans[max(index - 2, 0) : index + 2], key=distance)
