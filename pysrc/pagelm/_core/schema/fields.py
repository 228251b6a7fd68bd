"""A schema as a person writes it, and its fields by name."""

from pagelm._core.errors import SchemaError

from .schema import Schema
from .values import pointer


def schema_from_text(text: str) -> Schema:
    import jiter  # Unlike json, it stops at a nesting that would overflow the page's stack.

    try:
        source = jiter.from_json(text.encode(), allow_inf_nan=False, catch_duplicate_keys=True)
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
