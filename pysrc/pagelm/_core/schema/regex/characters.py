"""Sets of characters, as sorted ranges of code points."""

import functools
import itertools
import unicodedata
from collections.abc import Iterable

Ranges = tuple[tuple[int, int], ...]

LAST = 0x10FFFF


def union(ranges: Iterable[tuple[int, int]]) -> Ranges:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return tuple(merged)


def complement(ranges: Ranges) -> Ranges:
    gaps = itertools.pairwise([(-1, -1), *ranges, (LAST + 1, LAST + 1)])
    return tuple((left + 1, right - 1) for (_, left), (right, _) in gaps if left + 1 < right)


def of(characters: str) -> Ranges:
    return union((ord(character), ord(character)) for character in characters)


def in_either_case(ranges: Ranges) -> Ranges:
    others = (other for code, other in _case_pairs() if contains(ranges, code))
    return union([*ranges, *((other, other) for other in others)])


def contains(ranges: Ranges, code: int) -> bool:
    return any(low <= code <= high for low, high in ranges)


DIGIT: Ranges = ((0x30, 0x39),)
WORD = union([*DIGIT, (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)])
SPACE = union([*of("\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"), (0x2000, 0x200A)])
DOT = complement(of("\n\r\u2028\u2029"))

_CATEGORY_NAMES = {
    "Letter": "L",
    "Alphabetic": "L",
    "Uppercase_Letter": "Lu",
    "Uppercase": "Lu",
    "Lowercase_Letter": "Ll",
    "Lowercase": "Ll",
    "Mark": "M",
    "Number": "N",
    "Decimal_Number": "Nd",
    "digit": "Nd",
    "Punctuation": "P",
    "punct": "P",
    "Symbol": "S",
    "Currency_Symbol": "Sc",
    "Separator": "Z",
    "Space_Separator": "Zs",
    "Control": "Cc",
}
_PROPERTIES = {"Any": ((0, LAST),), "ASCII": ((0, 0x7F),), "White_Space": SPACE}


def with_property(name: str) -> Ranges:
    """The characters of `\\p{name}`. Empty for scripts, which Python has no table of."""
    name = name.removeprefix("General_Category=").removeprefix("gc=")
    if name in _PROPERTIES:
        return _PROPERTIES[name]
    wanted = _CATEGORY_NAMES.get(name, name)
    return union(run for category, run in _categories() if category.startswith(wanted))


@functools.cache
def _categories() -> list[tuple[str, tuple[int, int]]]:
    runs, start = [], 0
    for category, run in itertools.groupby(map(unicodedata.category, map(chr, range(LAST + 1)))):
        end = start + len(list(run))
        runs.append((category, (start, end - 1)))
        start = end
    return runs


@functools.cache
def _case_pairs() -> list[tuple[int, int]]:
    swapped = ((code, chr(code).swapcase()) for code in range(0x10000))
    return [(code, ord(other)) for code, other in swapped if len(other) == 1 and ord(other) != code]
