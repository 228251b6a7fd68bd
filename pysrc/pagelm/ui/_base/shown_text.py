"""A source text as a box shows it, and the way from a span in one to the same in the other."""

import bisect
import re

from pagelm import Span

_SPARE_SPACES = re.compile(r"(?m)^ +|(?<=[^ \n]   ) +")


class ShownText:
    """`squeezed` closes the gaps between a PDF's columns, which are often wider than the box."""

    def __init__(self, text: str, *, squeezed: bool = False) -> None:
        self.text = _SPARE_SPACES.sub("", text) if squeezed else text
        # Where each stretch that is kept begins, in the source and here.
        self._source_starts, self._own_starts = [0], [0]
        for gap in _SPARE_SPACES.finditer(text) if squeezed else ():
            self._own_starts.append(self._own_starts[-1] + gap.start() - self._source_starts[-1])
            self._source_starts.append(gap.end())

    def from_source(self, span: Span) -> Span:
        return _moved(span, self._source_starts, self._own_starts)

    def to_source(self, span: Span) -> Span:
        return _moved(span, self._own_starts, self._source_starts)


def _moved(span: Span, starts: list[int], new_starts: list[int]) -> Span:
    def moved(character: int) -> int:
        stretch = bisect.bisect_right(starts, character) - 1
        return new_starts[stretch] + character - starts[stretch]

    return Span(moved(span.start), moved(max(span.start, span.end - 1)) + 1)
