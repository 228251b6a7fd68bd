"""Which lines are headings, and which only repeat at the top or the foot of the pages."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from pagelm._core.spans import Span

from .lines import Line

_MOST_MARGIN_LINES = 6
_MOST_HEADING_WORDS = 14
# How much larger than the body's type a heading is. A recognised line's size is rougher.
_LARGER, _LARGER_IN_A_SCAN = 1.15, 1.5
_NUMBER = re.compile(r"\d{1,9}")
_LETTERS = re.compile(r"[^\W\d_]{2}")


class WrittenLine(NamedTuple):
    span: Span
    text: str
    line: Line
    has_gap_above: bool


class _EdgeLine(NamedTuple):
    """`keys` are its text, and its text with each number in turn counted from the page's own."""

    span: Span
    keys: list[tuple[str, int | None]]
    is_set_off: bool


class Outline:
    """Keeps only what it needs of each page, so that a long document's lines need not be kept."""

    def __init__(self) -> None:
        self._edges: list[list[_EdgeLine]] = []
        self._words_by_type: Counter[tuple[float, bool]] = Counter()
        self._titles: list[tuple[Span, float, bool]] = []

    def add_page(self, lines: list[WrittenLine]) -> None:
        page = len(self._edges) // 2
        gaps = [*(each.has_gap_above for each in lines), False]
        top = zip(lines[:_MOST_MARGIN_LINES], gaps[1:], strict=False)
        foot = ((each, each.has_gap_above) for each in lines[: -_MOST_MARGIN_LINES - 1 : -1])
        for edge in (top, foot):
            self._edges.append([_EdgeLine(e.span, _keys(e.text, page), gap) for e, gap in edge])
        for at, (span, text, line, has_gap_above) in enumerate(lines):
            words = line.cells[0]
            self._words_by_type[round(line.size, 1), words[0].is_bold] += len(text)
            is_short = len(line.cells) == 1 and len(words) <= _MOST_HEADING_WORDS
            if is_short and _is_a_title(text, lines[at + 1].text if at + 1 < len(lines) else ""):
                larger = _LARGER_IN_A_SCAN if words[0].is_spelled else _LARGER
                size = sorted(word.size for word in words)[len(words) // 2]
                is_bold = all(word.is_bold for word in words)
                # The last line of a bold cell or paragraph is none.
                is_bold &= has_gap_above or at == 0 or not lines[at - 1].line.cells[0][0].is_bold
                self._titles.append((span, size / larger, is_bold))

    def margins(self) -> tuple[Span, ...]:
        return tuple(
            sorted({*self._repeated(self._edges[::2]), *self._repeated(self._edges[1::2])})
        )

    def headings(self, margins: tuple[Span, ...]) -> tuple[Span, ...]:
        """A line that stands alone, in larger type than the body or in bold."""
        if not self._titles:
            return ()
        (body_size, is_body_bold), _ = self._words_by_type.most_common(1)[0]
        repeated = set(margins)
        return tuple(
            span
            for span, size, is_bold in self._titles
            if (size >= body_size or (is_bold and not is_body_bold)) and span not in repeated
        )

    def _repeated(self, edges: list[list[_EdgeLine]]) -> Iterator[Span]:
        """A table's header repeats as well, but has no page number and no gap before its rows."""
        pages = Counter(key for edge in edges for key in {k for each in edge for k in each.keys})
        # Left and right pages may differ, and so may chapters.
        enough = 2 if len(edges) < 6 else 3
        for edge in edges:
            found: list[Span] = []
            for span, keys, is_set_off in edge:
                common = [offset for text, offset in keys if pages[text, offset] >= enough]
                if not common:
                    break
                found.append(span)
                if is_set_off or None not in common:
                    yield from found
                    found = []


def _is_a_title(text: str, next_line: str) -> bool:
    """It is no part of a sentence."""
    runs_on = text[0].islower() or next_line[:1].islower() or text.endswith((".", ",", ";"))
    return not runs_on and bool(_LETTERS.search(text))


def _keys(text: str, page: int) -> list[tuple[str, int | None]]:
    text = " ".join(text.split())
    numbered = [
        (f"{text[: found.start()]}#{text[found.end() :]}", int(found[0]) - page)
        for found in list(_NUMBER.finditer(text))[:8]
    ]
    return [(text, None), *numbered]
