"""The words of one page, as a pointer or the arrow keys reach them. A word goes by its index."""

import itertools
from collections.abc import Sequence

from pagelm import Box, Document, Span, Word


def page_span(document: Document, page: int) -> Span:
    starts = document.page_starts
    return Span(starts[page - 1], starts[page] if page < len(starts) else len(document))


class PageWords:
    def __init__(self, document: Document, page: int) -> None:
        self._text = document
        self.words: Sequence[Word] = document.words_of(page_span(document, page))

    def nearest(self, x: float, y: float, aspect: float) -> int | None:
        """`aspect` is the page's height over its width."""
        distances = [_distance(word.box, x, y, aspect) for word in self.words]
        return distances.index(min(distances)) if distances else None

    def at(self, x: float, y: float, aspect: float) -> int | None:
        """The word under a point, or within half its own height of it."""
        if (index := self.nearest(x, y, aspect)) is None:
            return None
        box = self.words[index].box
        return (
            index if _distance(box, x, y, aspect) <= (box.bottom - box.top) * aspect / 2 else None
        )

    def first_from(self, position: int) -> int:
        return next((n for n, word in enumerate(self.words) if word.span.end > position), 0)

    def moved(self, index: int, key: str, aspect: float) -> int:
        """Where an arrow key leads: along the text, or to the nearest word of another line."""
        if key in ("ArrowLeft", "ArrowRight"):
            return min(max(index + (1 if key == "ArrowRight" else -1), 0), len(self.words) - 1)
        here = self.words[index].box
        x, y = (here.left + here.right) / 2, (here.top + here.bottom) / 2
        beyond = (
            (_distance(word.box, x, y, aspect), n)
            for n, word in enumerate(self.words)
            if (word.box.top > y if key == "ArrowDown" else word.box.bottom < y)
        )
        return min(beyond, default=(0, index))[1]

    def between(self, one: int, other: int) -> list[Word]:
        """The words from one to the other, without those of a column beside them."""
        first, last = sorted((one, other))
        phrases = [each for each in self._phrases() if each[-1] >= first and each[0] <= last]
        ends = [self.words[n].box for n in (*phrases[0], *phrases[-1])]
        left, right = min(box.left for box in ends), max(box.right for box in ends)
        return [
            self.words[n]
            for phrase in phrases
            if any(
                self.words[n].box.left < right and self.words[n].box.right > left for n in phrase
            )
            for n in phrase
            if first <= n <= last
        ]

    def text_of(self, words: Sequence[Word]) -> str:
        """Words that follow each other keep what parts them; others get a line each."""
        pieces = [self._text[slice(*words[0].span)]]
        for before, word in itertools.pairwise(words):
            gap = self._text[before.span.end : word.span.start]
            pieces += ["\n" if gap.strip() else gap, self._text[slice(*word.span)]]
        return "".join(pieces)

    def _phrases(self) -> list[range]:
        """The runs of words with no more than a space between them."""
        starts = [
            n
            for n, (before, word) in enumerate(itertools.pairwise(self.words), 1)
            if self._text[before.span.end : word.span.start] not in ("", " ")
        ]
        return [range(*ends) for ends in itertools.pairwise([0, *starts, len(self.words)])]


def _distance(box: Box, x: float, y: float, aspect: float) -> float:
    across, down = max(box.left - x, 0, x - box.right), max(box.top - y, 0, y - box.bottom)
    return abs(complex(across, down * aspect))
