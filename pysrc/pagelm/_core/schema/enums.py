"""How the members of an Enum are shown to a model, which cannot know what a bare number means."""

import enum
import functools
from collections.abc import Iterable
from typing import Any

# OpenAPI's keyword for the names of an enum's values.
NAMES = "x-enum-varnames"

# For each choice between names that stand for numbers, the name of each number.
Numbered = dict[tuple[str, ...], dict[int, str]]


@functools.lru_cache(maxsize=256)
def _is_numbered(cls: type[enum.Enum]) -> bool:
    """Whether the values are those of `auto()`. Python keeps no other trace of it."""
    values = [member.value for member in cls]
    numbers = [2**n if issubclass(cls, enum.Flag) else n + 1 for n in range(len(values))]
    return values == numbers and all(type(value) is int for value in values)


def goes_by_name(member: Any) -> bool:
    cls: Any = type(member)
    return isinstance(member, enum.Enum) and member.name in cls.__members__ and _is_numbered(cls)


def names_of(members: Iterable[Any]) -> dict[str, list[str]]:
    """The keyword that names the members, if they are shown as numbers."""
    members = list(members)
    if all(isinstance(each, enum.Enum) and type(each.value) is int for each in members):
        return {NAMES: [each.name for each in members]}
    return {}
