"""What views need to know of a schema."""

from pagelm import Schema, SchemaError
from pagelm._core.schema.values import pointer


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
