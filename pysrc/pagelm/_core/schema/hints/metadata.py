"""What `Annotated` adds to a type: a description, and rules from annotated_types or pydantic."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from ..values import Node

# The attribute that holds a rule, and its keyword.
_KEYWORDS = {
    "description": "description",
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "lt": "exclusiveMaximum",
    "multiple_of": "multipleOf",
    "pattern": "pattern",
    "min_length": "min{}",
    "max_length": "max{}",
}


def annotated(schema: Node, metadata: Iterable[Any]) -> Node:
    kinds = [option.get("type") for option in schema.get("anyOf", [schema])]
    unit = "Items" if "array" in kinds else "Properties" if "object" in kinds else "Length"
    for item in _flattened(metadata):
        schema = schema | {name.format(unit): value for name, value in _keywords(item).items()}
    return schema


def rules_left_out(metadata: Iterable[Any]) -> list[Any]:
    """The rules that `annotated` has no keywords for, such as a validator or a bound on a date."""
    return [
        item
        for item in _flattened(metadata)
        if package_of(item) in ("annotated_types", "pydantic")
        and not is_pydantic_field(item)
        # pydantic keeps several rules in one object.
        and len(_keywords(item)) < max(1, len(getattr(item, "__dict__", ())))
    ]


def package_of(item: Any) -> str:
    return type(item).__module__.partition(".")[0]


def is_pydantic_field(item: Any) -> bool:
    return package_of(item) == "pydantic" and type(item).__name__ == "FieldInfo"


def _flattened(metadata: Iterable[Any]) -> Iterator[Any]:
    for item in metadata:
        if hasattr(item, "__is_annotated_types_grouped_metadata__"):
            yield from _flattened(item)
        else:
            yield item
            yield from _flattened(getattr(item, "metadata", ()))


def _keywords(item: Any) -> Node:
    if isinstance(item, str):
        return {"description": item}
    return {
        keyword: float(value) if isinstance(value, Decimal) else value
        for attribute, keyword in _KEYWORDS.items()
        if isinstance(value := getattr(item, attribute, None), str | int | float | Decimal)
    }
