"""Matching in one pass over the text, by following every way through the pattern at once.

A pattern becomes a graph with a state for each of its parts. A counted repeat is not unrolled.
Instead, a state that has been reached holds an integer with one bit for each combination of the
counts around it, so that `(\\S+\\s*){1,100}` moves all its hundred counts with a single shift.
"""

import functools
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from . import characters
from .characters import Ranges
from .relaxing import can_be_empty, without_backreferences
from .rendering import python_pattern
from .syntax import Characters, Edge, Group, Look, Parser, PatternError, Repeat, Term

_AT_START, _AT_END, _FIRST_LOOK = 1, 2, 4


@dataclass(eq=False)
class _State:
    """It goes `onward` by a character in `ranges`, or freely if the assertion `needs` holds."""

    onward: list["_State"] = field(default_factory=list)
    ranges: Ranges | None = None
    needs: int = 0
    recount: Callable[[int], int] | None = None


_Reached = frozenset[tuple[_State, int]]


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
    # Backtracking is slowest on a near miss, and most of those can be refused without it.
    may_occur_in = _Automaton(without_backreferences(parser.tree)).occurs_in
    return lambda text: may_occur_in(text) and compiled.search(text) is not None


class _Counter:
    """The counts of one repeat: a block of `width` bits for each round, the first round lowest."""

    def __init__(self, repeat: Repeat, width: int) -> None:
        self._width = width
        self._endless = repeat.most == math.inf
        self._rounds = max(1, repeat.least if self._endless else int(repeat.most))
        self._skips = can_be_empty(repeat.item)
        self._first_exit = 0 if self._skips else max(repeat.least - 1, 0)
        self.inner_width = width * self._rounds
        self._all = (1 << self.inner_width) - 1

    def begun(self, counts: int) -> int:
        """Rounds that can be empty are all begun at once, and not one after another."""
        shift = self._width
        while self._skips and shift < self.inner_width:
            counts |= counts << shift & self._all
            shift *= 2
        return counts

    def repeated(self, counts: int) -> int:
        last = self.inner_width - self._width
        staying = counts >> last << last if self._endless else 0
        return self.begun(counts << self._width & self._all | staying)

    def ended(self, counts: int) -> int:
        """The counts of the repeats around this one, for the rounds after which it may end."""
        counts >>= self._first_exit * self._width
        if self._width == 1:
            return int(counts != 0)
        while counts >> self._width:
            half = (counts.bit_length() // self._width + 1) // 2 * self._width
            counts = counts >> half | counts & (1 << half) - 1
        return counts


class _Automaton:
    def __init__(self, tree: Term, *, backwards: bool = False) -> None:
        self._direction = -1 if backwards else 1
        self._looks: list[tuple[Look, _Automaton]] = []
        self._final = _State()
        self._first = self._build(tree, self._final, 1)
        self._step = functools.lru_cache(maxsize=1024)(self._advance)

    def occurs_in(self, text: str) -> bool:
        return next(self._ends(text), None) is not None

    def _build(self, node: Term, after: _State, width: int) -> _State:
        """The state at which `node` begins. `width` is how many bits of counts arrive there."""
        match node:
            case Characters(ranges):
                return _State([after], ranges)
            case Edge(is_start):
                return _State([after], needs=_AT_START if is_start else _AT_END)
            case Look(group, behind):
                # A lookahead holds where its pattern, read backwards, ends.
                self._looks.append((node, _Automaton(group, backwards=not behind)))
                return _State([after], needs=_FIRST_LOOK << len(self._looks) - 1)
            case Group(branches):
                return _State([self._sequence(branch, after, width) for branch in branches])
            case Repeat(item, least, most) if most > 0:
                counter, turn = _Counter(node, width), _State()
                body = self._build(item, turn, counter.inner_width)
                turn.onward += [
                    _State([body], recount=counter.repeated),
                    _State([after], recount=counter.ended),
                ]
                begin = _State([body], recount=counter.begun)
                return begin if least else _State([begin, after])
        return after

    def _sequence(self, items: tuple[Term, ...], after: _State, width: int) -> _State:
        for item in items[:: -self._direction]:
            after = self._build(item, after, width)
        return after

    def _ends(self, text: str) -> Iterator[int]:
        """Every position at which a match ends."""
        holding = [0] * (len(text) + 1)
        holding[0] |= _AT_START
        holding[-1] |= _AT_END
        for index, (look, automaton) in enumerate(self._looks):
            ends = set(automaton._ends(text))
            for position in set(range(len(holding))) - ends if look.negated else ends:
                holding[position] |= _FIRST_LOOK << index
        reached: _Reached = frozenset()
        positions = range(len(text) + 1)[:: self._direction]
        for position, character in zip(positions, text[:: self._direction] + " ", strict=True):
            matched, reached = self._step(reached, character, holding[position])
            if matched:
                yield position

    def _advance(self, reached: _Reached, character: str, holding: int) -> tuple[bool, _Reached]:
        """Whether a match ends before `character`, and the states that are reached after it."""
        waiting = [*reached, (self._first, 1)]
        seen: dict[_State, int] = {}
        taken: dict[_State, int] = {}
        while waiting:
            state, counts = waiting.pop()
            known = seen.get(state, 0)
            if counts | known == known or state.needs & ~holding:
                continue
            seen[state] = counts | known
            if state.ranges is None:
                counts = state.recount(counts) if state.recount else counts
                waiting += [(each, counts) for each in state.onward]
            elif characters.contains(state.ranges, ord(character)):
                taken[state.onward[0]] = taken.get(state.onward[0], 0) | counts
        return self._final in seen, frozenset(taken.items())
