"""What views need to know of a schema and of a record's evidence."""

from collections.abc import Iterable
from typing import Any

from pagelm import Schema, SchemaError, Span, locate
from pagelm._core.schema.values import pointer, walk

from .html import Html, join, tag


def schema_from_text(text: str) -> Schema:
    import jiter  # Unlike json, it stops at a nesting that would overflow the page's stack.

    try:
        source = jiter.from_json(text.encode(), allow_inf_nan=False)
    except ValueError as error:
        raise SchemaError(f"The schema is not valid JSON: {error}.") from None
    if not isinstance(source, dict | bool):
        raise SchemaError(
            'A JSON Schema is an object, such as {"type": "object", "properties": {}}.'
        )
    return Schema(source)


def field_names(schema: Schema) -> list[str]:
    described = schema.json_schema
    return list(described.get("properties", ())) if isinstance(described, dict) else []


def pointer_to(parent: str, name: str) -> str:
    return parent + pointer([name])


def evidence(value: Any, text: str, schema: Schema) -> dict[str, Span | None]:
    """What `locate` says, but for empty strings: they claim nothing, so they are not in doubt."""
    empty = {pointer(path) for path, item in walk(value) if item == ""}
    spans = locate(value, text, schema=schema)
    return {path: span for path, span in spans.items() if path not in empty}


def highlighted(text: str, spans: Iterable[Span | None]) -> Html:
    """`text` with every span marked. Spans may overlap."""
    pieces: list[object] = []
    position = 0
    for start, end in sorted(filter(None, spans)):
        if end > position:
            start = max(start, position)
            pieces += [text[position:start], tag("mark", text[start:end], data_end=end)]
            position = end
    # A text box gives a last newline a line of its own; a block does so only with one more.
    return join(pieces, text[position:], "\n")
