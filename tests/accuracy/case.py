"""What a case is, and shorthand for its JSON Schema."""

from dataclasses import dataclass
from typing import Any

TEXT = {"type": "string"}
INTEGER = {"type": "integer"}
NUMBER = {"type": "number"}
BOOLEAN = {"type": "boolean"}
DATE = {"type": "string", "format": "date"}
EMAIL = {"type": "string", "format": "email"}


@dataclass(frozen=True)
class Case:
    """In `expected`, a set holds spellings that are all right."""

    name: str
    schema: dict[str, Any]
    text: str
    expected: Any


def record(*optional, **fields):
    required = [name for name in fields if name not in optional]
    return {
        "type": "object",
        "properties": fields,
        "required": required,
        "additionalProperties": False,
    }


def many(item):
    return {"type": "array", "items": item}


def choice(*values):
    return {"type": "string", "enum": list(values)}


def nullable(schema):
    return {"anyOf": [schema, {"type": "null"}]}


def about(schema, description):
    return {**schema, "description": description}
