"""What can be said of a pattern without running it."""

import math
from collections.abc import Iterator

from . import characters
from .syntax import Backreference, Characters, Group, Look, Repeat, Term


def can_be_empty(node: Term) -> bool:
    """Whether `node` matches the empty text wherever it stands."""
    match node:
        case Repeat(item, least):
            return least == 0 or can_be_empty(item)
        case Group(branches):
            return any(all(map(can_be_empty, branch)) for branch in branches)
    return False


def without_backreferences(tree: Group) -> Term:
    """A pattern that matches all that `tree` does, and somewhat more."""
    groups = {node.number: node for node in _parts(tree) if isinstance(node, Group)}

    def relaxed(node: Term) -> Term:
        match node:
            case Backreference(number):  # any run of the characters that its group can take
                return Repeat(Characters(_alphabet(groups[number])), 0, math.inf)
            case Look() if any(isinstance(part, Backreference) for part in _parts(node)):
                return Group(((),))
            case Repeat(item, least, most):
                return Repeat(relaxed(item), least, most)
            case Group(branches):
                return Group(tuple(tuple(map(relaxed, branch)) for branch in branches))
        return node

    return relaxed(tree)


def _alphabet(group: Group) -> characters.Ranges:
    parts = list(_parts(group))
    if any(isinstance(part, Backreference) for part in parts):
        return characters.complement(())
    return characters.union(
        run for part in parts if isinstance(part, Characters) for run in part.ranges
    )


def _parts(node: Term) -> Iterator[Term]:
    yield node
    match node:
        case Repeat(inner) | Look(inner):
            yield from _parts(inner)
        case Group(branches):
            for branch in branches:
                for item in branch:
                    yield from _parts(item)
