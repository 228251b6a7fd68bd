"""Arabic and Hebrew, from the order in which they are seen to that in which they are read.

This undoes Unicode's bidirectional algorithm, which libraries offer only the other way round.
"""

import re
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Without the Arabic digits and their separators, which run from left to right.
_LETTERS = "\u0590-\u05ff\u0620-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
_LEFT_TO_RIGHT = re.compile(rf"[^\W\d_{_LETTERS}]")
# Such a stretch, spelled backwards, with a number's sign or currency.
_FORWARDS = re.compile(
    rf"%?[^\W{_LETTERS}]+(?:[-+.,:/@\u066b\u066c][^\W{_LETTERS}]+)*(?:[-+$€£₪]+(?!\w))?"
)
_OPENING, _CLOSING = str.maketrans(")]}", "([{"), str.maketrans("([{", ")]}")
_AROUND = re.compile(r"(\W*)(\w.*?)(\W*)")


def runs_from_the_right(text: str) -> bool:
    letters = len(RIGHT_TO_LEFT.findall(text))
    return letters > 0 and letters >= len(_LEFT_TO_RIGHT.findall(text))


def spelled(word: str, from_the_right: bool) -> str:
    """A word as it is typed, from its characters as they stand from left to right."""
    if not RIGHT_TO_LEFT.search(word) and (not from_the_right or _LEFT_TO_RIGHT.search(word)):
        return word
    word = _FORWARDS.sub(lambda found: found[0][::-1], word[::-1])
    # Some files name a bracket by its shape, and others by its meaning.
    if parts := _AROUND.fullmatch(word):
        return parts[1].translate(_OPENING) + parts[2] + parts[3].translate(_CLOSING)
    return word


def in_reading_order(words: list[T], text_of: Callable[[T], str], from_the_right: bool) -> list[T]:
    """The words of a cell, which are given from left to right."""
    words = words[::-1] if from_the_right else words[:]
    own, other = (RIGHT_TO_LEFT, _LEFT_TO_RIGHT)[:: 1 if from_the_right else -1]
    start = 0
    for stop in [*(at for at, word in enumerate(words) if own.search(text_of(word))), len(words)]:
        quoted = [at for at in range(start, stop) if other.search(text_of(words[at]))]
        if quoted:
            first, last = quoted[0], quoted[-1] + 1
            # A number goes with the words that are read before it.
            while first > start and text_of(words[first - 1])[0].isdigit():
                first -= 1
            words[first:last] = words[first:last][::-1]
        start = stop + 1
    return words
