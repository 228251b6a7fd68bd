"""A source text as a box shows it, and the way from a span in one to the same in the other."""

import bisect
import re

from pagelm import Span

_PART = 30_000  # characters: a box lays out so many without holding up the page
_RETURNS = re.compile(r"\r(?=\n)")  # which a box would drop
_RETURNS_AND_SPARE_SPACES = re.compile(r"(?m)\r(?=\n)|^ +|(?<=[^ \n]   ) +")


def parts_of(text: str) -> list[Span]:
    """Stretches that cover the text. Each ends with a line, if one ends in its second half."""
    parts, start = [], 0
    while len(text) - start > _PART:
        end = text.rfind("\n", start + _PART // 2, start + _PART) + 1 or start + _PART
        parts.append(Span(start, start := end))
    return [*parts, Span(start, len(text))]


class ShownText:
    """`squeezed` closes the gaps between a PDF's columns, which are often wider than the box."""

    def __init__(self, source: str, part: Span | None = None, *, squeezed: bool = False) -> None:
        self.part = part = part or Span(0, len(source))
        text = source[part.start : part.end]
        gaps = _RETURNS_AND_SPARE_SPACES if squeezed else _RETURNS
        self.text = gaps.sub("", text).replace("\r", "\n")
        # Where each stretch that is kept begins, in the source and here.
        self._source_starts, self._own_starts = [part.start], [0]
        for gap in gaps.finditer(text):
            kept = part.start + gap.start() - self._source_starts[-1]
            self._own_starts.append(self._own_starts[-1] + kept)
            self._source_starts.append(part.start + gap.end())

    def from_source(self, span: Span) -> Span:
        return _moved(span, self._source_starts, self._own_starts)

    def to_source(self, span: Span) -> Span:
        return _moved(span, self._own_starts, self._source_starts)


def _moved(span: Span, starts: list[int], new_starts: list[int]) -> Span:
    def moved(character: int) -> int:
        stretch = bisect.bisect_right(starts, character) - 1
        place = new_starts[stretch] + character - starts[stretch]
        # A character that was left out goes to the next one that was kept.
        return min([place, *new_starts[stretch + 1 : stretch + 2]])

    return Span(moved(span.start), moved(max(span.start, span.end - 1)) + 1)
