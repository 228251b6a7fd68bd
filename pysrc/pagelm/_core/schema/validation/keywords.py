"""Keywords that jsonschema gets wrong, runs slowly, or matches with Python's `re`."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from jsonschema import ValidationError

from ..regex import compile_pattern
from ..values import Node, identity
from .string_formats import has_format

_Errors = Iterator[ValidationError]


def _pattern(validator: Any, pattern: str, value: Any, node: Node) -> _Errors:
    if isinstance(value, str) and not compile_pattern(pattern)(value):
        yield ValidationError(f"{value!r} does not match {pattern}")


def _pattern_properties(validator: Any, patterns: Node, value: Any, node: Node) -> _Errors:
    if isinstance(value, dict):
        for (pattern, schema), name in itertools.product(patterns.items(), value):
            if compile_pattern(pattern)(name):
                yield from validator.descend(value[name], schema, path=name)


def _additional_properties(validator: Any, schema: Any, value: Any, node: Node) -> _Errors:
    if not isinstance(value, dict):
        return
    patterns = list(map(compile_pattern, node.get("patternProperties", ())))
    for name in value:
        if name in node.get("properties", ()) or any(matches(name) for matches in patterns):
            continue
        if schema is False:
            yield ValidationError(f"the property {name!r} is not allowed")
        else:
            yield from validator.descend(value[name], schema, path=name)


def _format(validator: Any, name: str, value: Any, node: Node) -> _Errors:
    if isinstance(value, str) and not has_format(value, name):
        yield ValidationError(f"{value!r} is not a valid {name}")


def _multiple_of(validator: Any, step: float, value: Any, node: Node) -> _Errors:
    """In decimal, where 19.99 is a multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value!r} is not a multiple of {step}")


def _unique_items(validator: Any, unique: bool, value: Any, node: Node) -> _Errors:
    """By hashing: jsonschema compares every pair of objects."""
    if unique and isinstance(value, list) and len(set(map(identity, value))) < len(value):
        yield ValidationError(f"{value!r} has items that repeat")


KEYWORDS = {
    "additionalProperties": _additional_properties,
    "format": _format,
    "multipleOf": _multiple_of,
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "uniqueItems": _unique_items,
}
