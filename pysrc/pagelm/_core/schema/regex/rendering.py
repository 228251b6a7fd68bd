"""A pattern's tree as text, for other engines."""

import functools
import math
from collections.abc import Callable

from . import characters
from .characters import Ranges
from .syntax import Backreference, Characters, Edge, Group, Look, Parser, Repeat, Term

# llama.cpp matches a pattern against the JSON text itself, so a pattern that allows a quote or a
# backslash would let the model write past the end of the string.
_PORTABLE = characters.union([(0x20, 0x21), (0x23, 0x5B), (0x5D, 0x7E)])
_MAX_PORTABLE_COUNT = 256
_MAX_PORTABLE_LENGTH = 1000


class _NotPortableError(Exception):
    pass


def python_pattern(node: Term) -> str:
    match node:
        case Characters(ranges):
            return _class(ranges, lambda code: f"\\U{code:08x}") if ranges else "(?!)"
        case Group(branches, number):
            inner = "|".join("".join(map(python_pattern, branch)) for branch in branches)
            return f"({inner})" if number else f"(?:{inner})"
        case Repeat(item):
            return python_pattern(item) + _quantifier(node)
        case Look(group, behind, negated):
            return f"(?{'<' * behind}{'!' if negated else '='}{python_pattern(group)})"
        case Edge(is_start):
            return r"\A" if is_start else r"\Z"
        case Backreference(number):
            return rf"(?({number})\{number})"  # a group that took no part matches nothing


@functools.lru_cache
def portable_pattern(source: str) -> str | None:
    """The same pattern in the syntax that llguidance, XGrammar and llama.cpp share, or None."""
    branches = Parser(source).tree.branches
    if any(branch[:1] + branch[-1:] != (Edge(True), Edge(False)) for branch in branches):
        return None
    try:
        text = _portable(Group(tuple(branch[1:-1] for branch in branches)))
    except _NotPortableError:
        return None
    if len(text) > _MAX_PORTABLE_LENGTH:
        return None
    return f"^{text if len(branches) > 1 else text[1:-1]}$"


def _portable(node: Term) -> str:
    match node:
        case Characters(ranges) if ranges and characters.union(ranges + _PORTABLE) == _PORTABLE:
            low, high = ranges[0][0], ranges[-1][1]
            return chr(low) if low == high and chr(low).isalnum() else _class(ranges, _spelled)
        case Group(branches) if all(branches):
            return "(" + "|".join("".join(map(_portable, branch)) for branch in branches) + ")"
        case Repeat(item, least, most) if (
            most > 0 and (least if most == math.inf else most) <= _MAX_PORTABLE_COUNT
        ):
            return _portable(item) + _quantifier(node)
    raise _NotPortableError


def _spelled(code: int) -> str:
    # XGrammar takes every hexadecimal digit after \x, and llama.cpp has no \-.
    return f"\\u{code:04x}" if chr(code) in "[]^-&~" else chr(code)


def _class(ranges: Ranges, spell: Callable[[int], str]) -> str:
    parts = (spell(low) if low == high else f"{spell(low)}-{spell(high)}" for low, high in ranges)
    return f"[{''.join(parts)}]"


def _quantifier(repeat: Repeat) -> str:
    least, most = repeat.least, repeat.most
    if most == math.inf:
        return {0: "*", 1: "+"}.get(least, f"{{{least},}}")
    return f"{{{least}}}" if least == most else f"{{{least},{most}}}"
