"""Texts with the differences that do not matter taken out, and the way back to the original."""

import bisect
import functools
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator

from pagelm._core.spans import Span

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
_FEW_PLACES = 16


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


@functools.lru_cache(maxsize=16384)
def name_key(name: str) -> str:
    """What "févr." and "FEVR" have in common, as do "p. m." and "PM"."""
    return re.sub("[.׳॰']", "", without_accents(folded(name)))


class FoldedText:
    """A text in which `fold` has replaced each character, for finding values folded likewise."""

    def __init__(self, text: str, fold: Callable[[str], str]) -> None:
        self._original = text
        self._fold = fold
        pieces = list(map(fold, text))
        self._text = "".join(pieces)
        self._offsets = [0, *itertools.accumulate(map(len, pieces))]
        self._scans = 0
        self._sorted_after: dict[str, list[int]] = {}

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
            places = sorted(self._places_like(needle))
            yield from (at for at in places if self._text.startswith(needle, at))
            return
        position = -1
        while (position := self._text.find(needle, position + 1)) >= 0:
            yield position

    def _places_like(self, needle: str) -> list[int]:
        """Sorted one key at a time, so that long values which begin alike are told apart too."""
        places: list[int] = []
        low = high = 0
        for depth in range(0, len(needle), _KEY_LENGTH):
            head, key = needle[:depth], needle[depth : depth + _KEY_LENGTH]
            if head not in self._sorted_after:
                self._sorted_after[head] = sorted(
                    places[low:high] if depth else self._beginnings(),
                    key=self._reader(depth, _KEY_LENGTH),
                )
            places, read = self._sorted_after[head], self._reader(depth, len(key))
            low = bisect.bisect_left(places, key, key=read)
            high = bisect.bisect_right(places, key, key=read)
            if high - low <= _FEW_PLACES:
                break
        return places[low:high]

    def _reader(self, skip: int, length: int) -> Callable[[int], str]:
        return lambda at: self._text[at + skip : at + skip + length]

    def _beginnings(self) -> set[int]:
        """Where a value can begin."""
        starts = (match.start() for match in _BEGINNING.finditer(self._original))
        if self._fold is digit_only:  # as in "Tel5551234"
            starts = (match.start() for match in re.finditer(r"\d+", self._original))
        return {self._offsets[start] for start in starts}


def is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")
