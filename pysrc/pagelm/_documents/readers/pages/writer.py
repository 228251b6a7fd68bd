"""Writes pages as text, with each word's box."""

import cmath
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter
from statistics import median

from pagelm._core.spans import Span
from pagelm._documents.document import Document
from pagelm._documents.found_tables import FoundTables
from pagelm._documents.packed_words import WORD, PackedWords
from pagelm._documents.readers.limits import check_length

from .columns import blocks_of
from .lines import Cell, Line, Piece, lines_of
from .outline import Outline, WrittenLine
from .right_to_left import RIGHT_TO_LEFT, in_reading_order, runs_from_the_right, spelled

# Ligatures, and the forms that an Arabic letter takes by its place in a word.
_SHAPES = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
# In ems: how far a word's box reaches above and below its baseline, and what leaves a blank line.
ASCENT, DESCENT = 0.85, 0.22
_BLANK_LINE = 1.9
_MOST_COLUMNS = 250


class PageWriter:
    def __init__(self, name: str) -> None:
        self._name = name
        self._texts: list[str] = []
        self._length = 0
        self._page_starts: list[int] = []
        self._words = bytearray()
        self._outline = Outline()

    @property
    def is_empty(self) -> bool:
        return not self._words

    def add_page(self, pieces: Iterable[Piece], width: float, height: float) -> None:
        self._page_starts.append(self._length + (2 if self._texts else 0))
        parts: list[str] = []
        written: list[WrittenLine] = []
        page, at = len(self._page_starts), self._page_starts[-1]
        for turn, layer in _layers(pieces):
            for line, words, breaks in _laid_out(layer):
                breaks *= bool(parts)
                start = at + breaks + words[0][0]
                text = "\n" * breaks
                for spaces, word in words:
                    text += " " * spaces + word.text
                    end = at + len(text)
                    span, box = (end - len(word.text), end), _box(word, turn, width, height)
                    self._words += WORD.pack(*span, page, *box, word.confidence)
                parts.append(text)
                at += len(text)
                written.append(WrittenLine(Span(start, at), text.strip(), line, breaks > 1))
        self._texts.append("".join(parts))
        self._length = at
        self._outline.add_page(written)
        check_length(self._name, at)

    def document(self, notes: Iterable[str]) -> Document:
        text, words = "\n\n".join(self._texts), PackedWords(bytes(self._words))
        margins = self._outline.margins()
        return Document(
            text,
            self._name,
            notes=tuple(notes),
            page_starts=tuple(self._page_starts),
            words=words,
            tables=FoundTables(text, words, margins),
            headings=self._outline.headings(margins),
            margins=margins,
        )


def _box(word: Piece, turn: complex, width: float, height: float) -> tuple[float, ...]:
    """Where a word that was turned level is on its page, in fractions of that."""
    left, right, baseline = word.left, word.right, word.baseline + word.drop
    top, bottom = baseline - ASCENT * word.size, baseline + DESCENT * word.size
    if turn != 1:
        corners = [complex(x, y) * turn for x in (left, right) for y in (top, bottom)]
        left, *_, right = sorted(corner.real for corner in corners)
        top, *_, bottom = sorted(corner.imag for corner in corners)
    return left / width, top / height, right / width, bottom / height


def _layers(pieces: Iterable[Piece]) -> Iterator[tuple[complex, list[Piece]]]:
    """The pieces of each direction, turned level. The direction that is used most comes first."""
    directions = defaultdict(list)
    for piece in pieces:
        directions[round(piece.angle / 15) % 24 if piece.angle else 0].append(piece)
    for layer in sorted(directions.values(), key=len, reverse=True):
        turn = cmath.rect(1, math.radians(layer[len(layer) // 2].angle))
        if turn != 1:
            for piece in layer:
                start = complex(piece.left, piece.baseline) / turn
                piece.right += start.real - piece.left
                piece.left, piece.baseline = start.real, start.imag
        yield turn, layer


def _laid_out(pieces: list[Piece]) -> Iterator[tuple[Line, list[tuple[int, Piece]], int]]:
    """Each line, its words with the spaces before each, and the line breaks before it."""
    text = "".join([piece.text for piece in pieces])
    is_mixed = not text.isascii() and bool(RIGHT_TO_LEFT.search(text) or _SHAPES.search(text))
    from_the_right = is_mixed and runs_from_the_right(text)
    for block in blocks_of(lines_of(pieces), from_the_right):
        cells = [cell for line in block for cell in line.cells]
        left, right = min(cell[0].left for cell in cells), max(cell[-1].right for cell in cells)
        column = max(_character_width(cells), (right - left) / _MOST_COLUMNS, 1e-3)
        above: Line | None = None
        for line in block:
            if from_the_right:
                placed = [(right - cell[-1].right, cell) for cell in reversed(line.cells)]
            else:
                placed = [(cell[0].left - left, cell) for cell in line.cells]
            if is_mixed:
                placed = _as_read(placed, from_the_right)
            words: list[tuple[int, Piece]] = []
            length = 0
            for indent, cell in placed:
                spaces = max(round(indent / column) - length, 2 if words else 0)
                for word in cell:
                    words.append((spaces, word))
                    length += spaces + len(word.text)
                    spaces = 1
            is_near = above and line.baseline - above.baseline < _BLANK_LINE * above.size
            yield line, words, 1 if is_near else 2
            above = line


def _character_width(cells: list[Cell]) -> float:
    """A little less than the usual one, so that few cells outgrow their columns."""
    sample = sorted(cells, key=len)[-20:]
    return 0.9 * median(
        (cell[-1].right - cell[0].left) / (sum(len(word.text) + 1 for word in cell) - 1)
        for cell in sample
    )


def _as_read(placed: list[tuple[float, Cell]], from_the_right: bool) -> list[tuple[float, Cell]]:
    cells = []
    for indent, cell in placed:
        text = " ".join(word.text for word in cell)
        if RIGHT_TO_LEFT.search(text):
            direction = from_the_right or runs_from_the_right(text)
            cell = in_reading_order(cell, attrgetter("text"), direction)
            for word in cell:
                word.text = word.text if word.is_spelled else spelled(word.text, direction)
        for word in cell:
            word.text = _SHAPES.sub(lambda found: _plain(found[0]), word.text)
        cells.append((indent, cell))
    line = " ".join(word.text for _, cell in cells for word in cell)
    if not from_the_right and runs_from_the_right(line):
        return [(cells[0][0], cell) for _, cell in reversed(cells)]
    return cells


def _plain(shapes: str) -> str:
    return unicodedata.normalize("NFKC", shapes).strip() or shapes
