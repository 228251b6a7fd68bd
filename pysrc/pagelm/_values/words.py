"""Whether a stretch of text is whole words, and whether it is the same words as a value."""

import re

from pagelm._core.spans import Span

from .folding import ascii_forms, folded, has_accents, is_mark, without_accents

# Scripts in which a word can begin or end with no space beside it.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\ud7af\uff66-\uff9d\U00020000-\U0003ffff]"
)
_INSIDE_A_WORD = "\xad\u200d"  # the soft hyphen and the joiner
_IN_A_NUMBER = re.compile(r"\d(?:\.\d|,\d{2,3}\b)")
# Hebrew and Arabic join "and", "in", "to", "the" and the like to the next word.
_PREFIXES = re.compile("ו?(?:כ?ש)?[בכלמ]?ה?|[وف]?(?:[بكل]?(?:ال)?|لل)")
_SHORTEST_AFTER_A_PREFIX = 3

_BROKEN_WORD = re.compile(r"(?<=[^\W\d])[-‐][ \t]*+[\r\n\f]\s*+(?=[^\W\d])")
_NUMBER = re.compile(r"(?:(?<![\w.,-])[-.])?\d++(?:\.\d++)?")
# Three words in a row are no accident. Two may be: "Ann Lee" is not in "Ann, Lee and Bo".
_WORDS_THAT_OUTWEIGH_PUNCTUATION = 3


def stands_alone(value: str, text: str, span: Span) -> bool:
    """Whether `value`, found at `span`, is there for itself and not as a part of something."""
    start, end = span
    if len(value) < 7 and value.isdecimal() and end - start > len(value):
        return False  # "12" is not in "1 2", though a card number may come in groups
    return not _continues(text, end) and (not _continues(text, start) or _has_prefix(text, span))


def is_loose_quotation(value: str, quote: str) -> bool:
    """Whether two texts that are equal but for accents and punctuation say the same."""
    if _NUMBER.findall(ascii_forms(value)) != _NUMBER.findall(ascii_forms(quote)):
        return False
    one, other = folded(value).rstrip(",."), folded(_BROKEN_WORD.sub("", quote))
    # Capitals often go without their accents, and in Greek always.
    if any(each.isupper() and not has_accents(each) for each in (value, quote)) or (
        re.search("[α-ω]", one)
    ):
        one, other = without_accents(one), without_accents(other)
    if len(value.split()) >= _WORDS_THAT_OUTWEIGH_PUNCTUATION:
        one, other = (re.sub("[,.;:-]", "", each) for each in (one, other))
    return one == other


def _continues(text: str, position: int) -> bool:
    """Whether one word or number lies on both sides of `position`."""
    if not 0 < position < len(text):
        return False
    left, right = _base_before(text, position), text[position]
    if is_mark(right):
        return left.isalpha()
    if right in _INSIDE_A_WORD:
        right = text[position + 1 : position + 2]
    if left.isdigit() and re.match(r"T\d", text[position : position + 2]):
        return False  # a date before its time
    if any(_IN_A_NUMBER.match(text, start) for start in (position - 1, max(position - 2, 0))):
        return True
    return left.isalnum() and right.isalnum() and not _UNSPACED.search(left + right)


def _base_before(text: str, position: int) -> str:
    """The letter before `position`, behind any vowel signs and accents that it carries."""
    before = reversed(text[max(position - 8, 0) : position])
    return next((each for each in before if not is_mark(each) and each not in _INSIDE_A_WORD), "")


def _has_prefix(text: str, span: Span) -> bool:
    start = span.start
    if text[start - 1].isascii() or len(folded(text[start : span.end])) < _SHORTEST_AFTER_A_PREFIX:
        return False
    while start > span.start - 16 and _continues(text, start):
        start -= 1
    return bool(_PREFIXES.fullmatch(folded(text[start : span.start])))
