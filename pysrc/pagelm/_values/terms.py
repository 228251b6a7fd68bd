"""A text's words, in the form in which they are compared."""

import itertools
import operator
import re
import unicodedata
from collections.abc import Iterator

# Words that differ only in a short ending count as forms of one, which needs no list of languages.
SHORTEST_STEM, _LONGEST_ENDING = 3, 3

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_RUN = re.compile(rf"([{UNSPACED}]+)|((?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0981-\u0df3])+)")
_ACCENTS = re.compile("[\xad\u0300-\u036f\u0591-\u05bd\u0640\u064b-\u065f]")


def terms(text: str) -> Iterator[str]:
    """Words without case or accents. A script without spaces gives its characters and pairs."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    for unspaced, word in _RUN.findall(unicodedata.normalize("NFC", plain)):
        if word:
            yield word
        else:
            yield from unspaced
            yield from (unspaced[at : at + 2] for at in range(len(unspaced) - 1))


def are_forms_of_one(word: str, other: str) -> bool:
    stem = sum(itertools.takewhile(bool, map(operator.eq, word, other)))
    short, long = sorted((len(word) - stem, len(other) - stem))
    if word[:1].isdigit() or stem < SHORTEST_STEM:
        return word == other
    return long <= _LONGEST_ENDING and short <= stem - SHORTEST_STEM
