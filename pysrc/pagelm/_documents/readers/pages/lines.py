"""Which pieces of text make a line, a cell and a word.

Only their places count, since a PDF may draw its text in any order. Distances are in ems.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from .right_to_left import RIGHT_TO_LEFT

# What came before a piece: nothing, a gap that the engine took for a space, or a space.
NO_SPACE, GUESSED_SPACE, SPACE = range(3)

_WORD_GAP = 0.18
_NARROWEST_CELL_GAP, _CELL_GAP = 0.6, 0.75
# Justified lines stretch their spaces, so a space must be wider to part two cells.
_STRETCHED_SPACE = 1.0
_WIDEST_LETTER_SPACING = 0.55
_OVERLAP = 0.3
_UNIT = re.compile(r"(?<![^\W\d])[^\W\d]{1,2}$")


@dataclass(slots=True)
class Piece:
    """A word or a part of one. It starts at `left` and `baseline`, and y grows downwards.

    `angle` is in degrees, clockwise. `drop` is how far it really stands below its line's baseline.
    `order` is its place among the pieces as they were drawn.
    """

    text: str
    left: float
    right: float
    baseline: float
    size: float
    angle: float = 0
    before: int = SPACE
    is_bold: bool = False
    # It is a whole word as it is typed, and not glyphs in the order in which they are seen.
    is_spelled: bool = False
    confidence: float = 1.0
    drop: float = 0
    order: int = 0


Cell = list[Piece]


@dataclass(slots=True)
class Line:
    """Its cells and their words, from left to right."""

    cells: list[Cell]
    baseline: float
    size: float


def lines_of(pieces: Iterable[Piece]) -> list[Line]:
    """The lines from the top down. The pieces must run from left to right."""
    rows: list[list[Cell]] = []
    baseline = size = 0.0
    for phrase in sorted(_phrases(pieces), key=lambda phrase: _main(phrase).baseline):
        main = _main(phrase)
        below, smaller = main.baseline - baseline, min(size, main.size)
        # Large and small type on one line share their baseline, or roughly their middle.
        if rows and min(below, abs(below - (main.size - size) * 0.45)) < smaller / 2:
            rows[-1].append(phrase)
            if not size < main.size < 2 * size:
                continue
        else:
            rows.append([phrase])
        baseline, size = main.baseline, main.size
    return [_line(row) for row in rows]


def _phrases(pieces: Iterable[Piece]) -> list[Cell]:
    """What was drawn in one go stays together, even where other text is drawn over it."""
    phrases: list[Cell] = []
    last = None
    for order, piece in enumerate(pieces):
        piece.order = order
        if last and _follows(last, piece):
            phrases[-1].append(piece)
        else:
            phrases.append([piece])
        last = piece
    return phrases


def _follows(last: Piece, piece: Piece) -> bool:
    gap, shift = (piece.left - last.right) / last.size, abs(piece.baseline - last.baseline)
    if gap < -_OVERLAP or piece.left * 2 <= last.left + last.right:
        return False
    if shift < 0.2 * last.size:
        return gap < (_STRETCHED_SPACE if piece.before == SPACE else _WORD_GAP)
    smaller, larger = sorted((last.size, piece.size))  # It may be raised or lowered.
    return gap < _WORD_GAP and shift < 0.6 * larger and larger / 3 < smaller < larger


def _main(phrase: Cell) -> Piece:
    """Not a footnote's mark."""
    return phrase[1] if len(phrase) > 1 and phrase[1].size > phrase[0].size else phrase[0]


def _line(phrases: list[Cell]) -> Line:
    main = _main(max(phrases, key=len))
    pieces = _drawn_once(sorted(phrases, key=lambda phrase: phrase[0].left))
    if sum(len(piece.text) == 1 for piece in pieces) > 2:
        pieces = list(_without_letter_spacing(pieces))
    if RIGHT_TO_LEFT.search("".join([piece.text for piece in pieces])):
        # The engine reorders such text, so a space that came before a piece may stand after it.
        for piece in pieces:
            piece.before = SPACE if piece.is_spelled else NO_SPACE
    word, baseline, size = pieces[0], pieces[0].baseline, pieces[0].size
    cells = [[word]]
    for piece in pieces[1:]:
        gap = (piece.left - word.right) / max(size, piece.size)
        if gap > _STRETCHED_SPACE or (gap > _NARROWEST_CELL_GAP and gap > _cell_gap(pieces, piece)):
            cells.append([word := piece])
        elif gap > _WORD_GAP or _is_apart(word, piece, gap, baseline, size):
            cells[-1].append(word := piece)
        else:
            word.text += piece.text
            word.right = max(word.right, piece.right)
        baseline, size = piece.baseline, piece.size
    return Line(cells, main.baseline, main.size)


def _cell_gap(line: Cell, piece: Piece) -> float:
    """The widest gap before a piece that is only a space. Where spaces are narrow, that is less."""
    widest = _STRETCHED_SPACE if piece.before == SPACE else _CELL_GAP
    gaps = ((after.left - one.right) / one.size for one, after in pairwise(line[:40]))
    return min(widest, 2.4 * min((gap for gap in gaps if gap > _WORD_GAP), default=widest))


def _is_apart(word: Piece, piece: Piece, gap: float, baseline: float, size: float) -> bool:
    """Whether a piece that touches a word is a word of its own. The word ends in `size`."""
    end, start = word.text[-1], piece.text[0]
    if piece.before == SPACE or (piece.before and gap > 0.05):
        return True
    if gap < -_OVERLAP:  # Unless it is an accent, one text is drawn over another.
        return min(len(word.text), len(piece.text)) > 1 or start.isdigit() or gap < -1
    is_shifted = abs(piece.baseline - baseline) > 0.15 * max(size, piece.size)
    if is_shifted and end.isdigit() and baseline < piece.baseline and size < piece.size:
        return start.isalnum()
    if not start.isdigit() or not (is_shifted or not 0.75 < piece.size / size < 1.33):
        return False
    # A footnote's mark is no part of a number or a name. That of m2 or CO2 is part of it.
    return end.isdigit() or (is_shifted and piece.size <= size and not _UNIT.search(word.text))


def _drawn_once(phrases: list[Cell]) -> Cell:
    """Some programs make type bold, or give it a shadow, by drawing it again a little aside."""
    pieces: Cell = []
    reach = float("-inf")
    for phrase in phrases:
        if phrase[0].left >= reach:
            pieces += phrase
        else:
            under = pieces[-200:]
            new = [each for each in phrase if not any(_repeats(each, one) for one in under)]
            if any(_overlap(each, one) > _OVERLAP * each.size for each in new for one in under):
                pieces += new
            else:  # It fills a gap that was left for it.
                pieces[-200:] = sorted(under + new, key=lambda each: each.left + each.right)
        reach = max(reach, phrase[-1].right)
    return pieces


def _overlap(piece: Piece, other: Piece) -> float:
    return min(piece.right, other.right) - max(piece.left, other.left)


def _repeats(piece: Piece, other: Piece) -> bool:
    slack = min(0.2 * piece.size, (piece.right - piece.left) / 2)
    return (
        other.left - slack <= piece.left
        and piece.right <= other.right + slack
        and piece.text in other.text
        and abs(piece.baseline - other.baseline) < 0.2 * piece.size
    )


def _without_letter_spacing(pieces: Cell) -> Iterator[Piece]:
    """Make a word of letters that stand evenly and slightly apart, as in a title."""
    for is_single, group in groupby(pieces, key=lambda piece: len(piece.text) == 1):
        run = list(group)
        gaps = [(after.left - one.right) / one.size for one, after in pairwise(run)]
        inner = [gap for gap, after in zip(gaps, run[1:], strict=True) if after.before != SPACE]
        if not is_single or len(inner) < 2 or RIGHT_TO_LEFT.search(run[0].text):
            yield from run
            continue
        spacing = sorted(inner)[len(inner) // 4]
        has_letters = any(piece.text.isalpha() for piece in run)
        word = run[0]
        for gap, piece in zip(gaps, run[1:], strict=True):
            if (
                _WORD_GAP / 2 < spacing < _WIDEST_LETTER_SPACING
                and abs(gap - spacing) < 0.12
                and (piece.baseline, piece.size) == (word.baseline, word.size)
                # Digits that are placed one by one are as likely to be a number each.
                and piece.before <= (GUESSED_SPACE if has_letters else NO_SPACE)
            ):
                word.text += piece.text
                word.right = piece.right
            else:
                yield word
                word = piece
        yield word
