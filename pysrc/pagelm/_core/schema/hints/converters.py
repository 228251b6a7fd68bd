"""Building typed values from JSON that has passed its schema."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ...errors import Problem
from ..values import MAX_PROBLEMS, Path, identity, pointer

Convert = Callable[[Any, Path], Any]


class ConversionError(Exception):
    """The type's own code refused a value that fits its schema."""

    def __init__(self, problems: list[Problem]) -> None:
        self.problems = problems


def unchanged(value: Any, path: Path) -> Any:
    return value


def leaf(make: Callable[[Any], Any]) -> Convert:
    def convert(value: Any, path: Path) -> Any:
        try:
            return make(value)
        except Exception as error:  # __post_init__ and validators may raise anything
            raise ConversionError(_problems(error, value, path)) from error

    return convert


def record(make: Callable[..., Any], fields: Mapping[str, Convert]) -> Convert:
    construct = leaf(lambda arguments: make(**arguments))
    return lambda value, path: construct(
        {name: fields[name](item, (*path, name)) for name, item in value.items()}, path
    )


def collection(make: Callable[[Any], Any], convert: Convert) -> Convert:
    construct = leaf(make)
    return lambda value, path: construct(
        [convert(item, (*path, index)) for index, item in enumerate(value)], path
    )


def row(converts: Sequence[Convert]) -> Convert:
    return lambda value, path: tuple(
        convert(value[index], (*path, index)) for index, convert in enumerate(converts)
    )


def mapping(keys: Convert, values: Convert) -> Convert:
    return lambda value, path: {
        keys(key, path): values(item, (*path, key)) for key, item in value.items()
    }


def choice(values: Sequence[Any], members: Sequence[Any]) -> Convert:
    by_value = dict(zip(map(identity, values), members, strict=True))
    return lambda value, path: by_value[identity(value)]


def first_fit(options: Sequence[tuple[Callable[[Any], bool], Convert]]) -> Convert:
    def convert(value: Any, path: Path) -> Any:
        refusal = ConversionError([Problem(pointer(path), "no alternative fits")])
        for fits, convert_option in options:
            if fits(value):
                try:
                    return convert_option(value, path)
                except ConversionError as error:
                    refusal = error
                    # What is refused further in is refused again, at twice the cost each level.
                    if error.problems[0].path.count("/") > len(path) + 1:
                        break
        raise refusal

    return convert


def _problems(error: Any, value: Any, path: Path) -> list[Problem]:
    if type(error).__module__.startswith("pydantic_core") and hasattr(error, "errors"):
        return [
            Problem(pointer([*path, *_steps_into(value, each["loc"])]), each["msg"])
            for each in error.errors()[:MAX_PROBLEMS]
        ]
    return [Problem(pointer(path), str(error) or type(error).__name__)]


def _steps_into(value: Any, location: tuple[Any, ...]) -> Iterator[str | int]:
    """pydantic's location also names the member of each union, which is no part of the value."""
    for step in location:
        if isinstance(value, dict | list):
            with contextlib.suppress(LookupError, TypeError):
                value = value[step]
                yield step
