"""Matching in one pass over the text, by following every way through the pattern at once."""

import functools
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from . import characters
from .rendering import python_pattern
from .syntax import Characters, Edge, Group, Look, Node, Parser, PatternError, Repeat


class _Rest(NamedTuple):
    """What follows the first `done` items of a branch."""

    group: Group
    branch: int
    done: int


# A thread is what is left to match.
Threads = frozenset[tuple[Node | _Rest, ...]]


@functools.lru_cache(maxsize=512)
def compile_pattern(source: str) -> Callable[[str], bool]:
    """A function that says whether the pattern occurs in a text."""
    parser = Parser(source)
    if not parser.has_backreference:
        return _Automaton(parser.tree).occurs_in
    try:  # only backtracking can match a backreference
        compiled = re.compile(python_pattern(parser.tree))
    except re.error as error:
        raise PatternError(error.msg) from None
    return lambda text: compiled.search(text) is not None


class _Automaton:
    def __init__(self, tree: Group, *, backwards: bool = False) -> None:
        self._tree = tree
        self._direction = -1 if backwards else 1
        # A lookahead holds where its pattern, read backwards, ends.
        self._looks = {
            look: _Automaton(look.group, backwards=not look.behind) for look in _looks(tree)
        }
        self._step = functools.lru_cache(maxsize=1024)(self._advance)

    def occurs_in(self, text: str) -> bool:
        return next(self._ends(text), None) is not None

    def _ends(self, text: str) -> Iterator[int]:
        """Every position at which a match ends."""
        found = [(look, set(automaton._ends(text))) for look, automaton in self._looks.items()]
        threads: Threads = frozenset()
        positions = range(len(text) + 1)[:: self._direction]
        for position, character in zip(positions, text[:: self._direction] + " ", strict=True):
            holding: list[Node] = [
                look for look, ends in found if (position in ends) != look.negated
            ]
            if position == 0:
                holding.append(Edge(is_start=True))
            if position == len(text):
                holding.append(Edge(is_start=False))
            matched, threads = self._step(threads, character, *holding)
            if matched:
                yield position

    def _advance(self, threads: Threads, character: str, *holding: Node) -> tuple[bool, Threads]:
        """Whether a match ends before `character`, and the threads that go on after it."""
        waiting = [*threads, (self._tree,)]
        seen, survivors = set(), set()
        while waiting:
            thread = waiting.pop()
            if thread in seen:
                continue
            seen.add(thread)
            match thread:
                case (Characters(ranges), *_):
                    if characters.contains(ranges, ord(character)):
                        survivors.add(thread[1:])
                case (Group(branches) as group, *rest):
                    waiting += ((_Rest(group, n, 0), *rest) for n in range(len(branches)))
                case (_Rest(group, branch, done), *rest):
                    items = group.branches[branch]
                    if done < len(items):
                        item = items[done if self._direction > 0 else -1 - done]
                        rest[:0] = (item, _Rest(group, branch, done + 1))
                    waiting.append(tuple(rest))
                case (Repeat(item, least, most), *rest):
                    if least == 0:
                        waiting.append(thread[1:])
                    if most > 0:
                        waiting.append((item, Repeat(item, max(least - 1, 0), most - 1), *rest))
                case (assertion, *_) if assertion in holding:
                    waiting.append(thread[1:])
        return () in seen, frozenset(survivors)


def _looks(node: Node) -> Iterator[Look]:
    match node:
        case Look():
            yield node
        case Repeat(item):
            yield from _looks(item)
        case Group(branches):
            for branch in branches:
                for item in branch:
                    yield from _looks(item)
