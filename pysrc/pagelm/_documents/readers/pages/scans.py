"""Recognised words, as pieces of a page."""

import cmath
import math
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from pagelm._documents.recognition import Recognize, RecognizedWord

from .lines import Piece
from .writer import ASCENT, DESCENT

NEEDS_A_RECOGNIZER = "Read it in a page, or give read_document() a recognizer=."

# The height of capitals and of letters like b and p, in ems.
_TALL_LETTERS = 0.78


@dataclass(frozen=True)
class Helpers:
    """What a reader of pages needs from whoever runs it. `advance` may pause it."""

    advance: Callable[[float], Awaitable[None]]
    recognize: Recognize | None


def recognized_pieces(words: Sequence[RecognizedWord], scale: float) -> list[Piece]:
    """`scale` takes the picture's pixels to the page's units."""
    lines = defaultdict(list)
    for index, word in enumerate(words):
        if word.text.strip() and word.right > word.left and word.bottom > word.top:
            lines[(index,) if word.line is None else word.line].append(word)
    return [piece for line in lines.values() for piece in _line_pieces(line, scale)]


def _line_pieces(words: list[RecognizedWord], scale: float) -> Iterator[Piece]:
    """They share a baseline and a size, however the paper is bent."""
    angle = words[0].angle
    turn = cmath.rect(1, math.radians(angle))
    middles = [complex(w.left + w.right, w.top + w.bottom) * scale / 2 / turn for w in words]
    heights = sorted(word.bottom - word.top for word in words)
    size = heights[(len(heights) - 1) * 3 // 4] * scale / _TALL_LETTERS
    level = median(middle.imag for middle in middles)
    for word, middle in zip(words, middles, strict=True):
        text, width = word.text.strip(), (word.right - word.left) * scale
        step = width / len(text)
        for part in re.finditer(r"\S+", text):
            left = middle.real - width / 2 + step * part.start()
            start = complex(left, level + size * (ASCENT - DESCENT) / 2) * turn
            yield Piece(
                part[0],
                start.real,
                start.real + step * len(part[0]),
                start.imag,
                size,
                angle % 360,
                is_spelled=True,
                confidence=min(max(word.confidence, 0.0), 1.0),
                drop=middle.imag - level,
            )


def unless_typed(recognized: list[Piece], typed: list[Piece]) -> list[Piece]:
    """A scanner may have laid its own reading over the picture, unseen."""
    places = [(*_start_and_end(each), each.size) for each in typed]

    def is_typed(piece: Piece) -> bool:
        middle = sum(_start_and_end(piece)) / 2
        alike = (each for each in places if each[2] < 2.5 * piece.size)  # Unlike a watermark.
        return any(_distance(middle, start, end) < 0.6 * size for start, end, size in alike)

    return [piece for piece in recognized if not is_typed(piece)]


def _start_and_end(piece: Piece) -> tuple[complex, complex]:
    start = complex(piece.left, piece.baseline)
    return start, start + cmath.rect(piece.right - piece.left, math.radians(piece.angle))


def _distance(point: complex, start: complex, end: complex) -> float:
    along = ((point - start) / (end - start)).real if end != start else 0
    return abs(point - start - (end - start) * min(max(along, 0), 1))
