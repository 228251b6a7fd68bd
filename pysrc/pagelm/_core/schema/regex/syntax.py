"""A pattern's text as a tree. Python's `(?P<name>`, `\\A`, `\\Z` and `(?i)` are read too."""

import math
import re
from dataclasses import dataclass

from . import characters
from .characters import Ranges

MAX_NESTING = 32
MAX_REPEATS = 100_000


class PatternError(ValueError):
    """A pattern cannot be compiled."""


@dataclass(frozen=True, eq=False)
class Characters:
    ranges: Ranges


@dataclass(frozen=True, eq=False)
class Group:
    """Alternatives, each a sequence."""

    branches: tuple[tuple["Term", ...], ...]
    number: int | None = None


@dataclass(frozen=True)
class Repeat:
    item: "Term"
    least: int
    most: float


@dataclass(frozen=True, eq=False)
class Look:
    group: Group
    behind: bool
    negated: bool


@dataclass(frozen=True)
class Edge:
    is_start: bool


@dataclass(frozen=True)
class Backreference:
    number: int


Term = Characters | Group | Repeat | Look | Edge | Backreference

_CLASSES = {"d": characters.DIGIT, "w": characters.WORD, "s": characters.SPACE}
_CONTROLS = {"t": "\t", "n": "\n", "v": "\v", "f": "\f", "r": "\r", "0": "\0", "b": "\b"}
_BOUNDARIES = {"b": r"(?<=\w)(?!\w)|(?<!\w)(?=\w)", "B": r"(?<=\w)(?=\w)|(?<!\w)(?!\w)"}
_QUANTIFIERS = {"*": (0, math.inf), "+": (1, math.inf), "?": (0, 1)}
_QUANTIFIER = r"(?:([*+?])|\{([0-9]{1,9})(,([0-9]{0,9}))?\})\??"


class Parser:
    """Reads one pattern into `tree`, or raises PatternError."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._position = 0
        self._groups: list[str | None] = []
        self._depth = 0
        self._ignore_case = bool(self._take(r"\(\?i\)"))
        self.has_backreference = False
        self.tree = self._alternatives()
        if self._position < len(source):
            raise PatternError("a ) closes nothing")
        if _repeats(self.tree) > MAX_REPEATS:
            raise PatternError(f"it counts more than {MAX_REPEATS:,} repeats")

    def _take(self, pattern: str) -> re.Match[str] | None:
        if match := re.compile(pattern).match(self._source, self._position):
            self._position = match.end()
        return match

    def _alternatives(self, number: int | None = None) -> Group:
        branches: list[list[Term]] = [[]]
        while not self._take(r"(?=\))|\Z"):
            if self._take(r"\|"):
                branches.append([])
            else:
                branches[-1].append(self._anchor() or self._repeated(self._atom()))
        return Group(tuple(map(tuple, branches)), number)

    def _anchor(self) -> Term | None:
        if match := self._take(r"(\^|\\A)|\$|\\[Zz]"):
            return Edge(is_start=bool(match[1]))
        if match := self._take(r"\\([bB])"):
            return Parser(_BOUNDARIES[match[1]]).tree
        return None

    def _repeated(self, item: Term) -> Term:
        if not (match := self._take(_QUANTIFIER)):
            return item
        if match[1]:
            return Repeat(item, *_QUANTIFIERS[match[1]])
        least = int(match[2])
        most = int(match[4]) if match[4] else math.inf if match[3] else least
        if most < least:
            raise PatternError(f"the counts in {match[0]} are out of order")
        return Repeat(item, least, most)

    def _atom(self) -> Term:
        if match := self._take(_QUANTIFIER):
            raise PatternError(f"{match[0]} has nothing to repeat")
        if self._take(r"\("):
            return self._group()
        if self._take(r"\."):
            return Characters(characters.DOT)
        if match := self._take(r"\\([1-9][0-9]?)|\\k<([\w$]+)>"):
            return self._backreference(match)
        bracket = self._take(r"\[(\^)?")
        ranges = self._class() if bracket else self._character()
        if self._ignore_case:
            ranges = characters.in_either_case(ranges)
        return Characters(characters.complement(ranges) if bracket and bracket[1] else ranges)

    def _group(self) -> Term:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise PatternError(f"its groups nest more than {MAX_NESTING} deep")
        node: Term
        if look := self._take(r"\?(<)?([=!])"):
            node = Look(self._alternatives(), behind=bool(look[1]), negated=look[2] == "!")
        elif flags := self._take(r"\?(i)?:"):
            outside, self._ignore_case = self._ignore_case, self._ignore_case or bool(flags[1])
            node = self._alternatives()
            self._ignore_case = outside
        else:
            name = self._take(r"\?P?<([\w$]+)>")
            self._groups.append(name[1] if name else None)
            node = self._alternatives(len(self._groups))
        if not self._take(r"\)"):
            raise PatternError("a ( is never closed")
        self._depth -= 1
        return node

    def _backreference(self, match: re.Match[str]) -> Backreference:
        self.has_backreference = True
        if match[1]:
            return Backreference(int(match[1]))
        if match[2] not in self._groups:
            raise PatternError(f"no group is named {match[2]}")
        return Backreference(self._groups.index(match[2]) + 1)

    def _class(self) -> Ranges:
        ranges: list[tuple[int, int]] = []
        while not self._take(r"\]"):
            first = self._character()
            if not self._take(r"-(?!\])"):
                ranges += first
            elif _is_single(last := self._character()) and _is_single(first):
                if last < first:
                    raise PatternError("a range of characters is out of order")
                ranges.append((first[0][0], last[0][0]))
            else:  # as in [\w-.], where the hyphen is itself
                ranges += [*first, *characters.of("-"), *last]
        return characters.union(ranges)

    def _character(self) -> Ranges:
        if match := self._take(r"[^\\]"):
            return characters.of(match[0])
        if match := self._take(r"\\([dwsDWS])|\\([pP])(?:\{([\w=]+)\}|([A-Z]))"):
            name = match[3] or match[4]
            ranges = characters.with_property(name) if name else _CLASSES[match[1].lower()]
            if not ranges:
                raise PatternError(f"{match[0]} names no property of Unicode")
            return characters.complement(ranges) if (match[1] or match[2]).isupper() else ranges
        if match := self._take(r"(?i)\\u(d[89ab][0-9a-f]{2})\\u(d[c-f][0-9a-f]{2})"):
            return characters.of(bytes.fromhex(match[1] + match[2]).decode("utf-16-be"))
        if match := self._take(
            r"(?i)\\(x[0-9a-f]{2}|u[0-9a-f]{4}|u\{(?:10|[0-9a-f])?[0-9a-f]{1,4}\})"
        ):
            return characters.of(chr(int(match[1].strip("xXuU{}"), 16)))
        if match := self._take(r"\\c([A-Za-z])"):
            return characters.of(chr(ord(match[1]) % 32))
        if match := self._take(r"\\([tnvfr0b]|[^A-Za-z0-9])"):
            return characters.of(_CONTROLS.get(match[1], match[1]))
        rest = self._source[self._position : self._position + 2]
        raise PatternError(f"{rest} is not an escape" if rest else "a [ is never closed")


def _is_single(ranges: Ranges) -> bool:
    return len(ranges) == 1 and ranges[0][0] == ranges[0][1]


def _repeats(node: Term) -> int:
    """The product of nested counts, which is how many bits a state of a match can hold."""
    match node:
        case Repeat(item, least, most):
            return max(1, least if most == math.inf else int(most)) * _repeats(item)
        case Group(branches) | Look(Group(branches)):
            return max((_repeats(item) for branch in branches for item in branch), default=1)
    return 1
