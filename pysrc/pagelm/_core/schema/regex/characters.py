"""Sets of characters, as sorted ranges of code points."""

import bisect
import functools
import itertools
import re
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
    index = bisect.bisect(ranges, (code, LAST))
    return index > 0 and code <= ranges[index - 1][1]


DIGIT: Ranges = ((0x30, 0x39),)
WORD = union([*DIGIT, (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)])
SPACE = union([*of("\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"), (0x2000, 0x200A)])
DOT = complement(of("\n\r\u2028\u2029"))


@functools.lru_cache(maxsize=256)
def with_property(name: str) -> Ranges:
    """The characters of `\\p{name}`. Empty if Unicode has no such property."""
    from backrefs import uniprops  # few patterns need its tables

    key, is_pair, value = name.replace("_", "").lower().partition("=")
    try:
        members = uniprops.get_unicode_property(key, value if is_pair else None)
    except ValueError:
        return ()
    # It answers with the inside of a character class.
    runs = re.findall(r"\\?(.)(?:-\\?(.))?", members, re.DOTALL)
    return union((ord(low), ord(high or low)) for low, high in runs)


@functools.cache
def _case_pairs() -> list[tuple[int, int]]:
    swapped = ((code, chr(code).swapcase()) for code in range(0x10000))
    return [(code, ord(other)) for code, other in swapped if len(other) == 1 and ord(other) != code]
