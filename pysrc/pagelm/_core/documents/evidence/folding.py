"""Texts with the differences that do not matter taken out, and the way back to the original."""

import bisect
import functools
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator

from .spans import Span

_PLAIN_MARKS = str.maketrans("‘’‚ʼ“”„«»‐‒–—−־", '\'\'\'\'"""""------')
_PLAIN_LETTERS = str.maketrans("ıİёЁ", "iiее")
# Writers of Hebrew and Arabic mostly leave these vowel signs out. U+0640 only stretches a word.
_OPTIONAL = re.compile("[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670]")
_ACCENT = re.compile("[\u0300-\u036f]")
_ACCENT_OR_PUNCTUATION = re.compile("[\u0300-\u036f,.;:-]")
_ASCII_FORMS = {
    **{code + 0xFEE0: code for code in range(0x21, 0x7F)},  # the full-width ones
    **str.maketrans("\u3000٫٬٪￥￡", " .,%¥£"),
}

# A value never begins inside a run of ASCII letters and digits, but for the T before a time.
_BEGINNING = re.compile(r"[A-Za-z0-9](?:(?!(?<=\d)T\d)[A-Za-z0-9])*+|\S")
_SCANS_BEFORE_SORTING = 100
_KEY_LENGTH = 48


def ascii_forms(text: str) -> str:
    """`text` with ASCII's digits and signs for those of other scripts. Nothing changes place."""
    if text.isascii():
        return text
    return re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), text.translate(_ASCII_FORMS))


@functools.lru_cache(maxsize=16384)
def without_case(character: str) -> str:
    """Spacing goes too, and curly quotes, dashes and ligatures become plain."""
    if unicodedata.category(character) == "Cf":  # soft hyphens, joiners and direction marks
        return ""
    plain = unicodedata.normalize("NFKD", ascii_forms(character).translate(_PLAIN_LETTERS))
    plain = unicodedata.normalize("NFKD", plain.casefold()).translate(_PLAIN_MARKS)
    return "".join(_OPTIONAL.sub("", plain).split())


@functools.lru_cache(maxsize=16384)
def without_punctuation(character: str) -> str:
    """Case and accents go too."""
    return _ACCENT_OR_PUNCTUATION.sub("", without_case(character))


def digit_only(character: str) -> str:
    return str(int(character)) if character.isdecimal() else ""


def folded(text: str, fold: Callable[[str], str] = without_case) -> str:
    return "".join(map(fold, text))


def has_accents(text: str) -> bool:
    return bool(_ACCENT.search(folded(text)))


def without_accents(text: str) -> str:
    return _ACCENT.sub("", text)


class FoldedText:
    """A text in which `fold` has replaced each character, for finding values folded likewise."""

    def __init__(self, text: str, fold: Callable[[str], str]) -> None:
        self._original = text
        self._fold = fold
        pieces = list(map(fold, text))
        self._text = "".join(pieces)
        self._offsets = [0, *itertools.accumulate(map(len, pieces))]
        self._scans = 0

    def find(self, value: str) -> Iterator[Span]:
        """The places in the original, in order. They may overlap, and may lie inside words."""
        needle, original, offsets = folded(value, self._fold), self._original, self._offsets
        for position in self._positions(needle) if needle else ():
            start = bisect.bisect_right(offsets, position) - 1
            end = bisect.bisect_left(offsets, position + len(needle))
            if offsets[start] == position and offsets[end] == position + len(needle):
                while end < len(original) and is_mark(original[end]):
                    if self._fold(original[end]):
                        break
                    end += 1  # a mark that was folded away still belongs to its letter
                yield Span(start, end)

    def _positions(self, needle: str) -> Iterator[int]:
        """A scan for each of many values would be quadratic, and sorting does not pay for few."""
        self._scans += 1
        if self._scans > _SCANS_BEFORE_SORTING:
            key = needle[:_KEY_LENGTH]
            low, high = (
                side(self._beginnings, key, key=lambda at: self._text[at : at + len(key)])
                for side in (bisect.bisect_left, bisect.bisect_right)
            )
            places = sorted(self._beginnings[low:high])
            yield from (at for at in places if self._text.startswith(needle, at))
            return
        position = -1
        while (position := self._text.find(needle, position + 1)) >= 0:
            yield position

    @functools.cached_property
    def _beginnings(self) -> list[int]:
        """Where a value can begin, sorted by the text that follows."""
        starts = (match.start() for match in _BEGINNING.finditer(self._original))
        if self._fold is digit_only:  # as in "Tel5551234"
            starts = (match.start() for match in re.finditer(r"\d+", self._original))
        places = {self._offsets[start] for start in starts}
        return sorted(places, key=lambda at: self._text[at : at + _KEY_LENGTH])


def is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")
