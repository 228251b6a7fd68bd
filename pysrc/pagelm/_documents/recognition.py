"""The seam for text recognition."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass

from pagelm._core.history.messages import Image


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
