"""Where to cut a long text into pieces that fit a model's window."""

import itertools
import re
import unicodedata

_PARAGRAPH = re.compile(r"\n[ \t\r]*+\n\s*+|\f")
_LINE = re.compile(r"\n|\r(?!\n)")
# Not after an initial or a title, as in "Dr. J. Smith".
_SENTENCE = re.compile(
    r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|No))(?<!\bMrs)[.!?…।؟][\"'”’)]{0,2}\s++|[。！？][」』）]?"
)
_CLAUSE = re.compile(r"[;,]\s++|[、，；]")
_WORD = re.compile(r"\s++")
_BEST_FIRST = (_PARAGRAPH, _LINE, _SENTENCE, _CLAUSE, _WORD)
# A PDF's prose is wrapped, so the end of one of its lines means less than the end of a sentence.
_BEST_FOR_MEANING = (_PARAGRAPH, _SENTENCE, _LINE, _CLAUSE, _WORD)


def cut(text: str, start: int, limit: int) -> int:
    """Where the piece that begins at `start` ends: the best boundary within `limit` characters."""
    end = start + max(limit, 1)
    if end >= len(text):
        return len(text)
    # A better kind of boundary is worth half of the piece, and no more.
    for boundary in _BEST_FIRST:
        if found := _boundaries(boundary, text, (start + end) // 2, end):
            return found[-1]
    if found := _boundaries(_WORD, text, start, end):
        return found[-1]
    whole = (place for place in range(end, start, -1) if not _splits_a_character(text, place))
    return next(whole, end)


def cut_near(text: str, wanted: int, slack: int) -> int:
    """The boundary within `slack` characters of `wanted` that best keeps a thought whole."""
    for boundary in _BEST_FOR_MEANING:
        if found := _boundaries(boundary, text, wanted - slack, wanted + slack):
            return min(found, key=lambda place: abs(place - wanted))
    return cut(text, wanted - slack, slack)


def sentence_starts(text: str, start: int, end: int) -> list[int]:
    """Where the sentences between `start` and `end` begin, but for the first."""
    found = _boundaries(_SENTENCE, text, start, end)
    return [at for at in found if at < end and not text[at].islower()]


def sentences(text: str) -> list[str]:
    """A text that has none, such as a table or a form, gives its lines."""
    ends = _boundaries(_SENTENCE, f"{text} ", 0, len(text) + 1)
    ends = [at for at in ends if not text[at : at + 1].islower()]
    if ends:
        ends += _boundaries(_PARAGRAPH, text, 0, len(text))
    edges = [0, *sorted(ends or _boundaries(_LINE, text, 0, len(text))), len(text)]
    return [each for start, end in itertools.pairwise(edges) if (each := text[start:end].strip())]


def _boundaries(boundary: re.Pattern[str], text: str, start: int, end: int) -> list[int]:
    found = (match.end() for match in boundary.finditer(text, start, end))
    return [place for place in found if text[place - 1 : place + 1] != "\r\n"]


def _splits_a_character(text: str, place: int) -> bool:
    pair = text[place - 1 : place + 1]
    return pair == "\r\n" or "\u200d" in pair or unicodedata.category(pair[1]).startswith("M")
