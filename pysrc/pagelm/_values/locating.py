"""Giving each value of an output its place in the source."""

import contextlib
import enum
from collections.abc import Iterator, Mapping
from typing import Any

from pagelm._core.errors import InputError, SchemaError
from pagelm._core.schema import Schema, is_choice, to_json
from pagelm._core.schema.values import Path, pointer, walk
from pagelm._core.spans import Span

from .placing import place


def locate(output: Any, text: str, *, schema: Any = None) -> dict[str, Span | None]:
    """Find where a text says each value of an output. No model is used.

    Booleans, nulls and enums are judgements, not quotations, and are left out. Of
    several occurrences, a value gets the one beside its field's name or its record's other values.

    Args:
        output: What `extract()` returned, or any other value that has a JSON form.
        text: The text that it was extracted from.
        schema: The output's schema. In plain JSON an enum looks like any other value, so pass
            this to have those left out too. Its titles and descriptions count as names.

    Returns:
        For each string and number, by JSON Pointer, its span in `text`, or None if it is not there.

    Raises:
        InputError: `text` is not a str, or `output` has no JSON form.
        SchemaError: `schema` cannot be used.

    Example:
        >>> locate({"total": 1250.5, "items": 12}, "Total: €1.250,50")
        {'/total': Span(start=8, end=16), '/items': None}
    """
    if not isinstance(text, str):
        raise InputError(f"locate() searches a str, not {type(text).__name__}.")
    try:
        plain = to_json(output)
    except ValueError as error:
        raise InputError(f"The output cannot be located: {error}.") from None
    described = _own_schema(output) if schema is None else Schema(schema)
    judgements = set(map(pointer, _judgements(output, described)))
    values = {path: value for path, value in quotable(plain) if pointer(path) not in judgements}
    found = place(values, text, schema=described)
    return {pointer(path): found.get(path) for path in values}


def quotable(value: Any) -> Iterator[tuple[Path, str | float]]:
    """The strings and numbers in a JSON value."""
    for path, item in walk(value):
        if isinstance(item, str | int | float) and not isinstance(item, bool):
            yield path, item


def _judgements(output: Any, schema: Schema | None, path: Path = ()) -> Iterator[Path]:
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
    elif own := _own_schema(output):
        yield from _judgements(output, own, path)


def _own_schema(output: Any) -> Schema | None:
    """A record class is its own schema, if it can be."""
    is_plain = isinstance(output, Mapping | list | tuple) and not hasattr(output, "_fields")
    if not is_plain and isinstance(to_json(output), dict | list):
        with contextlib.suppress(SchemaError):
            return Schema(type(output))
    return None
