"""Scalars that mean a valid value and spell it another way. They are respelled before any check."""

import math
from typing import Any

from .enums import Numbered
from .validation.checked_schema import CheckedSchema
from .values import (
    FIRST_INEXACT,
    MAX_DEPTH,
    Node,
    Path,
    is_js_null,
    walk,
    whole_number,
    with_scalars,
)


def as_meant(value: Any, schema: CheckedSchema, numbered: Numbered) -> Any:
    """`value` with None for jsnull, an integer for 1e23, and a member's name for its number."""

    def respelled(item: Any, path: Path) -> Any:
        if stands_for_integer(item, path, schema):
            return whole_number(item)
        if numbered and type(item) is int:
            return _name(item, schema.nodes_at(path), numbered)
        return None if is_js_null(item) else item

    for path, item in walk(value):
        if len(path) > MAX_DEPTH or not all(isinstance(step, str | int) for step in path[-1:]):
            break  # validation will refuse it
        if respelled(item, path) is not item:
            return with_scalars(value, respelled)
    return value


def stands_for_integer(item: Any, path: Path, schema: CheckedSchema) -> bool:
    """Whether `item` is a float too large to hold every digit, where an integer is wanted."""
    if not (
        isinstance(item, float) and FIRST_INEXACT <= abs(item) < math.inf and item.is_integer()
    ):
        return False
    types = _types(schema.nodes_at(path))
    return "integer" in types and "number" not in types


def _types(nodes: list[Node]) -> set[str]:
    stated = (node.get("type", ()) for node in nodes)
    return {name for each in stated for name in ([each] if isinstance(each, str) else each)}


def _name(number: int, nodes: list[Node], numbered: Numbered) -> str | int:
    choices = [node["enum"] for node in nodes if "enum" in node]
    if len(choices) != 1 or not _types(nodes).isdisjoint(("integer", "number")):
        return number
    names = tuple(each for each in choices[0] if isinstance(each, str))
    return numbered.get(names, {}).get(number, number)
