"""Marked places as markup: behind a text, and over a page."""

import collections
import typing
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from typing import Literal

from pagelm import Box, Span
from pagelm.ui._base.html import Html

# Where two overlap, the one that is named first shows.
MarkStyle = Literal["picked", "active.doubtful", "active", "doubtful", "unused", "plain", "read"]
Marks = Mapping[Span, MarkStyle]
_STYLES: tuple[MarkStyle, ...] = typing.get_args(MarkStyle)
_PADDING = 0.18  # around a box, as a share of its height
_MOST_PADDING = 0.005  # as a share of the page's width


def within(marks: Marks, stretch: Span) -> Iterator[tuple[Span, MarkStyle]]:
    """What lies in `stretch` of each mark."""
    for (start, end), style in marks.items():
        if start < stretch.end and end > stretch.start:
            yield Span(max(start, stretch.start), min(end, stretch.end)), style


def highlighted(text: str, marks: Iterable[tuple[Span, MarkStyle]]) -> tuple[Html, list[int]]:
    """`text` with every span marked, and where each `<mark>` ends. Spans may overlap."""
    changes = collections.defaultdict[int, list[tuple[MarkStyle, int]]](list)
    for (start, end), style in marks:
        changes[start].append((style, 1))
        changes[end].append((style, -1))
    pieces, ends = [], []
    position, begun = 0, dict.fromkeys(_STYLES, 0)
    for point in sorted(changes):
        piece = escape(text[position:point], quote=False)
        if piece and (shown := next((style for style in _STYLES if begun[style]), None)):
            piece = f'<mark class="{_classes(shown)}">{piece}</mark>'
            ends.append(point)
        pieces.append(piece)
        for style, change in changes[point]:
            begun[style] += change
        position = point
    # A text box gives a last newline a line of its own; a block does so only with one more.
    return Html(f"{''.join(pieces)}{escape(text[position:], quote=False)}\n"), ends


def boxed(boxes: Iterable[tuple[Box, MarkStyle]], aspect: float) -> Html:
    """SVG for a page of 1 by 1, whose picture is `aspect` times as high as it is wide."""

    def rectangle(box: Box, style: MarkStyle) -> str:
        down = min(_PADDING * (box.bottom - box.top), _MOST_PADDING / aspect)
        across = down * aspect
        return (
            f'<rect class="{_classes(style)}" x="{box.left - across:.5f}" y="{box.top - down:.5f}" '
            f'width="{box.right - box.left + 2 * across:.5f}" '
            f'height="{box.bottom - box.top + 2 * down:.5f}"/>'
        )

    lowest_first = sorted(boxes, key=lambda each: -_STYLES.index(each[1]))
    return Html("".join(rectangle(*each) for each in lowest_first))


def _classes(style: MarkStyle) -> str:
    return style.replace(".", " ")
