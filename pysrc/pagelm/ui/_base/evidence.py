"""How the evidence for a value is shown."""

import collections
from collections.abc import Mapping
from typing import Any, Literal

from pagelm import Span
from pagelm._extraction.doubt import Evidence
from pagelm._values import read_number

from .dom import utf16_length
from .html import Html, badge, join, tag

MarkStyle = Literal["active", "doubtful", "plain"]
_STYLES: tuple[MarkStyle, ...] = ("active", "doubtful", "plain")  # the first wins an overlap


def doubt_badge(found: Evidence) -> Html | None:
    reason = found.reason_for_doubt
    return badge(reason, "warn") if reason else None


def as_spelled(value: Any, spelling: str) -> str | None:
    """An amount with the decimals of its `spelling`, such as 12.50. None for any other value."""
    if type(value) in (int, float) and (number := read_number(spelling)):
        for reading in (number.value, *number.others):
            if float(reading) == value:
                return f"{reading:f}"
    return None


def highlighted(text: str, styles: Mapping[Span, MarkStyle]) -> Html:
    """`text` with every span marked. Spans may overlap."""
    changes = collections.defaultdict[int, collections.Counter[MarkStyle]](collections.Counter)
    for (start, end), style in styles.items():
        changes[start][style] += 1
        changes[end][style] -= 1
    pieces: list[object] = []
    position, begun = 0, collections.Counter[MarkStyle]()
    for point in sorted(changes):
        piece, shown = text[position:point], next((s for s in _STYLES if begun[s]), None)
        pieces.append(tag(f"mark.{shown}", piece, data_end=point) if shown and piece else piece)
        begun.update(changes[point])
        position = point
    # A text box gives a last newline a line of its own; a block does so only with one more.
    return join(pieces, text[position:], "\n")


def reveal(box: Any, marks: Any, span: Span) -> None:
    """Scroll a text box to `span`, if it is out of sight. `marks` holds its highlights."""
    mark = next((each for each in marks.children if int(each.dataset.end) > span.start), None)
    if not mark:
        return
    if not 0 <= mark.offsetTop - box.scrollTop <= box.clientHeight - mark.offsetHeight:
        box.scrollTop = mark.offsetTop - box.clientHeight / 3
    if not 0 <= mark.offsetLeft - box.scrollLeft <= box.clientWidth - mark.offsetWidth:
        box.scrollLeft = mark.offsetLeft - box.clientWidth / 3


def select_span(box: Any, span: Span) -> None:
    box.setSelectionRange(*(utf16_length(box.value[:point]) for point in span))


def selected_span(box: Any) -> Span | None:
    """What is selected in a text box, without the white space around it."""
    units = box.value.encode("utf-16-le", "surrogatepass")
    before, selected = (
        units[2 * start : 2 * end].decode("utf-16-le", "surrogatepass")
        for start, end in ((0, box.selectionStart), (box.selectionStart, box.selectionEnd))
    )
    start = len(before) + len(selected) - len(selected.lstrip())
    return Span(start, start + len(selected.strip())) if selected.strip() else None
