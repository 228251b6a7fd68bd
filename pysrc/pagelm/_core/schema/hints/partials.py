"""Seeing through `functools.partial`, even where `update_wrapper` has disguised it."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

_Function = Callable[..., Any]


def layers(function: _Function) -> Iterator[_Function]:
    """`function`, then each partial that it wraps, and last what the innermost partial calls."""
    yield function
    inner = inspect.unwrap(function, stop=_binds_arguments)
    if isinstance(inner, functools.partial):
        if inner is not function:
            yield inner
        yield from layers(inner.func)


def open_signature(function: _Function) -> inspect.Signature:
    """The signature that a caller sees. `inspect` follows `__wrapped__` past a partial."""
    *outer, bare = layers(function)
    for layer in reversed(outer):
        if isinstance(layer, functools.partial):
            bare = functools.partial(bare, *layer.args, **layer.keywords)
    return inspect.signature(bare)


def bound_keywords(function: _Function) -> set[str]:
    partials = (layer for layer in layers(function) if isinstance(layer, functools.partial))
    return {name for partial in partials for name in partial.keywords}


def bound_parameters(function: _Function) -> set[str]:
    """The names of all that partials have bound, by keyword or by position."""
    *outer, bare = layers(function)
    names = bound_keywords(function)
    if outer:
        with contextlib.suppress(ValueError, NameError):  # it has no signature
            left = open_signature(function).parameters
            names |= inspect.signature(bare).parameters.keys() - left.keys()
    return names


def labelled(function: _Function) -> _Function:
    """The outermost layer that has a name and a docstring to give: a bare partial has neither."""
    return next(
        layer
        for layer in layers(function)
        if not isinstance(layer, functools.partial) or {"__name__", "__doc__"} <= vars(layer).keys()
    )


def _binds_arguments(function: _Function) -> bool:
    is_declared = hasattr(function, "__signature__")
    return isinstance(function, functools.partial) or inspect.ismethod(function) or is_declared
