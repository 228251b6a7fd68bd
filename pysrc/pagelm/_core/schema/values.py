"""JSON values: making them from Python's, pointing into them and showing them."""

import dataclasses
import datetime
import decimal
import enum
import json
import uuid
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any

from .enums import goes_by_name

MAX_DEPTH = 200
MAX_PROBLEMS = 20
# From here on, several whole numbers share one float.
FIRST_INEXACT = 2**53

# A schema that is not `true` or `false`.
Node = dict[str, Any]
Path = tuple[str | int, ...]


def to_json(value: Any) -> Any:
    """`value` as plain JSON data, or a ValueError that says what cannot be."""
    return _to_json(value, ())


def _to_json(value: Any, parents: tuple[int, ...]) -> Any:
    if id(value) in parents:
        raise ValueError("it contains itself")
    if len(parents) > MAX_DEPTH:
        raise ValueError(f"it is nested more than {MAX_DEPTH} levels deep")
    inside = (*parents, id(value))
    match value:
        case enum.Enum():
            return value.name if goes_by_name(value) else _to_json(value.value, parents)
        case float() | decimal.Decimal() if not decimal.Decimal(value).is_finite():
            raise ValueError(f"{value} is not a JSON number")
        case None | int() | float() | str():
            return value
        case decimal.Decimal():  # as text where a float would lose digits
            return float(value) if decimal.Decimal(str(float(value))) == value else str(value)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case uuid.UUID():
            return str(value)
        case Mapping():
            plain = {_key(key): _to_json(item, inside) for key, item in value.items()}
            if len(plain) < len(value):
                raise ValueError("two keys are the same in JSON")
            return plain
        case set() | frozenset():
            return sorted((_to_json(item, inside) for item in value), key=json.dumps)
        case tuple() if hasattr(value, "_asdict"):
            return _to_json(value._asdict(), parents)
        case list() | tuple():
            return [_to_json(item, inside) for item in value]
    if is_js_null(value):
        return None
    if hasattr(type(value), "model_dump"):
        return _to_json(value.model_dump(mode="json", by_alias=True), inside)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = (field.name for field in dataclasses.fields(value))
        return {name: _to_json(getattr(value, name), inside) for name in names}
    raise ValueError(f"a value of type {type(value).__name__} is not JSON")


def is_js_null(value: Any) -> bool:
    """Pyodide turns JavaScript's null into `jsnull`. The core knows its type only by name."""
    return type(value).__name__ == "JsNull"


def whole_number(number: float) -> int:
    """The integer that was written. `int(1e23)` is what a float holds: 99999999999999991611392."""
    return int(decimal.Decimal(repr(number))) if isinstance(number, float) else int(number)


def with_scalars(value: Any, change: Callable[[Any, Path], Any], path: Path = ()) -> Any:
    """A copy of `value` in which `change` has been applied to all but objects and arrays."""
    if len(path) > MAX_DEPTH:  # too deep to be valid
        return value
    if isinstance(value, dict):
        return {key: with_scalars(item, change, (*path, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [with_scalars(item, change, (*path, index)) for index, item in enumerate(value)]
    return change(value, path)


def _key(key: Any) -> str:
    plain = to_json(key)
    if isinstance(plain, bool) or not isinstance(plain, str | int):
        raise ValueError(f"{key!r} cannot be the key of a JSON object")
    return str(plain)


def pointer(path: Iterable[str | int]) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def walk(value: Any) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """The value and all that is in it, in order, each with its path."""
    waiting: list[tuple[tuple[Any, ...], Any]] = [((), value)]
    while waiting:
        path, value = waiting.pop()
        yield path, value
        if isinstance(value, dict | list):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            waiting += reversed([((*path, step), item) for step, item in items])


def identity(value: Any) -> Hashable:
    """Equal for values that JSON calls equal: 1 and 1.0 are, 1 and true are not."""
    if isinstance(value, dict):
        return frozenset((key, identity(item)) for key, item in value.items())
    if isinstance(value, list):
        return ("array", *map(identity, value))
    return (isinstance(value, bool), value)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
