"""The seam for text recognition."""

import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass

from pagelm._core.history.messages import Image

_HAS_WORD = re.compile(r"\w{3}|[\u2e80-\ud7a3]|\d[.,]\d")
_RULE, _SPECK = re.compile(r"[|~_]+"), re.compile(r"""[.,:;'"`‘’“”°!ijl]{1,2}""")
_FIGURE = re.compile(r"\d[.,:/-]?\d")


@dataclass(frozen=True, slots=True)
class RecognizedWord:
    """A word that a recognizer has found in a picture. Its edges are pixels from the top left.

    Args:
        text: The word. Several words with one box share it out by their lengths.
        left: Its left edge.
        top: Its top edge.
        right: Its right edge.
        bottom: Its bottom edge.
        confidence: The chance from 0 to 1 that it was read rightly.
        angle: The degrees by which the box is turned clockwise about its middle.
        line: Words with the same number are on one line. Without it, their boxes decide.

    Example:
        >>> total = RecognizedWord("12.50", 400, 620, 470, 640, confidence=0.93)
    """

    text: str
    left: float
    top: float
    right: float
    bottom: float
    confidence: float = 1.0
    angle: float = 0.0
    line: int | None = None


Recognizer = Callable[
    [Image, Sequence[str]], Iterable[RecognizedWord] | Awaitable[Iterable[RecognizedWord]]
]
# As readers call it: with the shares of the whole reading at which the picture begins and ends.
Recognize = Callable[[Image, tuple[float, float]], Awaitable[Sequence[RecognizedWord]]]


def without_noise(words: Sequence[RecognizedWord]) -> list[RecognizedWord]:
    """Tesseract reads letters into a bar code, a wooden table or a face, but is unsure of them."""
    sure = [word for word in words if word.confidence > 0.75 and _HAS_WORD.search(word.text)]
    if len(sure) < max(1, len(words) / 10):
        return []
    lines = {word.line for word in words if word.confidence > 0.3 and _HAS_WORD.search(word.text)}
    lines |= {word.line for word in words if word.confidence > 0.85 and word.text.isalnum()}
    lines |= {word.line for word in words if _FIGURE.search(word.text)}
    # The paper's edges lie above and below the text, so more is asked of a line there.
    inner = [word.line or 0 for word in words if _is_plain(word)]
    lines &= set(range(min(inner), max(inner) + 1))
    return [word for word in words if word.line in lines and not _is_speck(word)]


def _is_plain(word: RecognizedWord) -> bool:
    return bool(
        _FIGURE.search(word.text) or (word.confidence > 0.6 and _HAS_WORD.search(word.text))
    )


def _is_speck(word: RecognizedWord) -> bool:
    return bool(
        _RULE.fullmatch(word.text) or (word.confidence < 0.5 and _SPECK.fullmatch(word.text))
    )
