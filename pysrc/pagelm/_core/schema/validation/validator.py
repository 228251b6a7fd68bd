"""Validation by jsonschema, in bounded time and stack, with problems that a model can act on."""

import contextvars
import functools
import itertools
import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from jsonschema import ValidationError

from ...errors import Problem
from ..values import MAX_PROBLEMS, Node, pointer, shortened, walk
from .checked_schema import MAX_LEVELS, REFERENCES, CheckedSchema
from .versions import SchemaVersion, extended

MAX_VALUE_DEPTH = 2 * MAX_LEVELS
# Only references recurse without bound. This leaves room for the levels between two of them.
_MAX_FRAMES = 700
_DYNAMIC = {"$dynamicRef", "$recursiveRef"}
_UNEVALUATED = {"unevaluatedProperties", "unevaluatedItems"}

_Errors = Iterator[ValidationError]


@dataclass
class _Run:
    """One validation. References that fan out and meet again would double its work each time, so
    their verdicts are remembered. Keywords that defeat this run against a budget instead."""

    steps_left: float
    verdicts: dict[tuple[int, int], list[ValidationError]] | None = field(default_factory=dict)


class _TooCostlyError(Exception):
    pass


_run: contextvars.ContextVar[_Run] = contextvars.ContextVar("validation")


class Validator:
    def __init__(self, document: CheckedSchema) -> None:
        self._document = document
        self._validator = _extended(document.version)(document.root, registry=document.registry)

    def problems(self, value: Any, limit: int = MAX_PROBLEMS) -> list[Problem]:
        size = 0
        for path, item in walk(value):
            size += 1
            if message := _why_not_json(item, len(path)):
                return [Problem(pointer(path), message)]
        keywords = self._document.keywords
        budget = 20_000 + 20 * size * min(len(self._document.nodes), 50)
        run = _Run(budget if keywords & (_DYNAMIC | _UNEVALUATED) else math.inf)
        if keywords & _DYNAMIC:  # a verdict then depends on the way to it
            run.verdicts = None
        token = _run.set(run)
        try:
            errors = _causes(self._validator.iter_errors(value), limit)
        except _TooCostlyError:
            return [Problem("", "the value is too deeply nested to check against this schema")]
        finally:
            _run.reset(token)
        return list(dict.fromkeys(map(_problem, errors)))


def _problem(error: ValidationError) -> Problem:
    keyword = error.validator if isinstance(error.validator, str) else None  # `false` has none
    return Problem(pointer(error.path), error.message, keyword)


def _why_not_json(item: Any, depth: int) -> str | None:
    if depth > MAX_VALUE_DEPTH:
        return f"the value is nested more than {MAX_VALUE_DEPTH} levels deep"
    if isinstance(item, float) and not math.isfinite(item):
        return f"{item} is not a JSON number"
    if isinstance(item, dict):
        return None if all(isinstance(key, str) for key in item) else "a key is not a string"
    if not isinstance(item, str | int | float | list | None):
        return f"a value of type {type(item).__name__} is not JSON"
    return None


def _causes(errors: Iterable[ValidationError], limit: int) -> list[ValidationError]:
    """Errors that stand alone. A failed union gives those of the branch that was meant."""
    found = []
    for error in itertools.islice(errors, limit):
        by_branch = itertools.groupby(error.context, lambda inner: list(inner.schema_path)[:1])
        branches = [_causes(inner, MAX_PROBLEMS) for _, inner in by_branch]
        if meant := _meant(branches):
            found += [_copy(inner, error.path) for inner in meant]
        else:
            found.append(_copy(error))
            found[-1].message = _message(error, branches)
    return found[:limit]


def _meant(branches: list[list[ValidationError]]) -> list[ValidationError]:
    """The only branch of the right type, or else the only one with the right tag."""
    for telling in ({("type", 0)}, {("const", 0), ("const", 1), ("enum", 0), ("enum", 1)}):
        branches = [
            branch
            for branch in branches
            if telling.isdisjoint((error.validator, len(error.path)) for error in branch)
        ]
        if len(branches) == 1:
            return branches[0]
    return []


def _copy(error: ValidationError, prefix: Iterable[str | int] = ()) -> ValidationError:
    keyword: Any = error.validator
    return ValidationError(
        error.message, validator=keyword, path=[*prefix, *error.path], instance=None
    )


def _message(error: ValidationError, branches: list[list[ValidationError]]) -> str:
    """Short, and with the value spelled as the model wrote it."""
    if branches:
        firsts = (_problem(branch[0]) for branch in branches)
        return shortened("no alternative fits: " + "; ".join(dict.fromkeys(map(str, firsts))), 300)
    message, spelled = error.message, repr(error.instance)
    if message.startswith(spelled + " "):
        value = shortened(json.dumps(error.instance, ensure_ascii=False), 60)
        message = value + message[len(spelled) :]
    return shortened(message, 300)


def _guarded(stock: Callable[..., _Errors]) -> Callable[..., Iterable[ValidationError]]:
    def reference(validator: Any, uri: str, value: Any, node: Node) -> Iterable[ValidationError]:
        if _is_stack_deep():
            raise _TooCostlyError
        verdicts = _run.get().verdicts
        if verdicts is None:
            return stock(validator, uri, value, node)
        key = (id(node), id(value))
        if key not in verdicts:
            verdicts[key] = _causes(stock(validator, uri, value, node), MAX_PROBLEMS)
        return map(_copy, verdicts[key])

    return reference


def _is_stack_deep() -> bool:
    """Running out of stack is no exception to catch: rpds panics, and Pyodide dies."""
    try:
        sys._getframe(_MAX_FRAMES)
    except ValueError:
        return False
    return True


class _Metered:
    """A type checker that spends the budget. Every path through jsonschema keeps asking it."""

    def __init__(self, checker: Any) -> None:
        self._checker = checker

    def is_type(self, value: Any, name: str) -> Any:
        run = _run.get()
        run.steps_left -= 1
        if run.steps_left < 0:
            raise _TooCostlyError
        return self._checker.is_type(value, name)


@functools.cache
def _extended(version: SchemaVersion) -> Any:
    stock = version.validator
    references = {
        name: _guarded(stock.VALIDATORS[name]) for name in REFERENCES if name in stock.VALIDATORS
    }
    return extended(stock, references, type_checker=_Metered(stock.TYPE_CHECKER))
