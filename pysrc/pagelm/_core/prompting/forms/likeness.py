"""What the caller's examples show about the lines that a field's value is on.

A small model learns little from whole documents in its prompt: it still takes a registration number
for an address. But lines that hold the same field look alike, and that is cheap to measure.
"""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate

from pagelm._core.spans import Span

_Features = dict[str, float]

_FEWEST_LINES = 4
_GRAM = 3
_MOST_CHARACTERS = 200
# How much a line's place counts, beside its spelling, and over how many lines that fades.
_PLACE_SHARE = 0.3
_PLACE_LINES = 3


class Lines:
    """A text as lines that can be compared. Blank lines are not counted."""

    def __init__(self, text: str) -> None:
        self.spans = [Span(*match.span()) for match in re.finditer(r"\S[^\r\n]*", text)]
        self.is_laid_out = len(self.spans) >= _FEWEST_LINES
        self._text = text
        self._features: list[_Features] | None = None

    def lines_of(self, spans: Iterable[Span]) -> set[int]:
        return {
            index
            for span in spans
            for index, line in enumerate(self.spans)
            if line.start < span.end and span.start < line.end
        }

    def likeness(self, other: "Lines") -> list[list[float]]:
        """From 0 to 1, for each of its lines and each of the other's."""
        postings: dict[str, list[tuple[int, float]]] = {}
        for index, features in enumerate(other._spellings()):
            for gram, weight in features.items():
                postings.setdefault(gram, []).append((index, weight))
        table = []
        for place, features in enumerate(self._spellings()):
            row = [
                _PLACE_SHARE * math.exp(-abs(place - index) / _PLACE_LINES)
                for index in range(len(other.spans))
            ]
            for gram, weight in features.items():
                for index, other_weight in postings.get(gram, ()):
                    row[index] += (1 - _PLACE_SHARE) * weight * other_weight
            table.append(row)
        return table

    def _spellings(self) -> list[_Features]:
        if self._features is None:
            self._features = [_grams(self._text[slice(*span)]) for span in self.spans]
        return self._features


def line_scores(tables: Sequence[list[list[float]]], holding: Sequence[set[int]]) -> list[float]:
    """For each line, how much more it is like the examples' `holding` lines than like the rest."""
    scores = []
    for rows in zip(*tables, strict=True):
        best = {True: 0.0, False: 0.0}
        for row, lines in zip(rows, holding, strict=True):
            for index, likeness in enumerate(row):
                best[index in lines] = max(best[index in lines], likeness)
        scores.append(best[True] - best[False])
    return scores


def with_lines_ahead(scores: Sequence[float]) -> list[float]:
    """The score of the best run of lines from each on. A value is begun before they are read."""
    runs = accumulate(reversed(scores), lambda ahead, score: score + max(ahead, 0))
    return list(runs)[::-1]


def spelling_likeness(one: str, other: str) -> float:
    """From 0 to 1."""
    grams = _grams(other)
    return sum(weight * grams.get(gram, 0) for gram, weight in _grams(one).items())


@lru_cache(maxsize=1024)
def _grams(line: str) -> _Features:
    """A unit vector of its runs of three characters, in which all digits are the same."""
    shape = f"^{re.sub(r'[0-9]', '0', line[:_MOST_CHARACTERS].casefold().rstrip())}$"
    grams = {shape[at : at + _GRAM] for at in range(len(shape) - _GRAM + 1)}
    return dict.fromkeys(grams, 1 / math.sqrt(len(grams) or 1))
