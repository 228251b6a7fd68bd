"""Where a record's values stand in the text, which of them are doubtful, and how both are shown."""

import collections
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from pagelm import Schema, Span, locate
from pagelm._core.schema.values import pointer, walk

from .dom import utf16_length
from .html import Html, badge, join, tag

DOUBTFUL_BELOW = 0.8
_SURENESS_IF_NOT_IN_TEXT = 0.5

MarkStyle = Literal["active", "doubtful", "plain"]
_STYLES: tuple[MarkStyle, ...] = ("active", "doubtful", "plain")  # the first wins an overlap


@dataclass(frozen=True)
class Evidence:
    """Both go by JSON Pointer. A span is None for a value that the text lacks."""

    spans: Mapping[str, Span | None] = field(default_factory=dict)
    confidence: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(
        cls, output: Any, spans: Mapping[str, Span | None], confidence: Mapping[str, float | None]
    ) -> Self:
        """An empty string claims nothing, so it is not missed in the text."""
        empty = {pointer(path) for path, item in walk(output) if item == ""}
        return cls(
            {path: span for path, span in spans.items() if path not in empty},
            {path: each for path, each in confidence.items() if each is not None},
        )

    @classmethod
    def located(cls, output: Any, text: str, schema: Schema) -> Self:
        return cls.of(output, locate(output, text, schema=schema), {})

    def within(self, path: str) -> "Evidence":
        """That of one value, and of all that is inside it."""

        def inside(each: str) -> bool:
            return f"{each}/".startswith(f"{path}/")

        return Evidence(
            {each: span for each, span in self.spans.items() if inside(each)},
            {each: chance for each, chance in self.confidence.items() if inside(each)},
        )

    @property
    def places(self) -> list[Span]:
        return sorted(filter(None, self.spans.values()))

    @property
    def doubts(self) -> list[str]:
        return [path for path in {**self.spans, **self.confidence} if self.is_doubtful(path)]

    @property
    def lowest_confidence(self) -> float | None:
        return min(self.confidence.values(), default=None)

    @property
    def sureness(self) -> float:
        """For putting records in order. It is not a probability, and is never shown."""
        return min(map(self._sureness, {**self.spans, **self.confidence}), default=1.0)

    def is_doubtful(self, path: str) -> bool:
        return self._sureness(path) < DOUBTFUL_BELOW

    def _sureness(self, path: str) -> float:
        ceiling = _SURENESS_IF_NOT_IN_TEXT if self.spans.get(path, True) is None else 1.0
        return min(self.confidence.get(path, 1.0), ceiling)


def doubt_badge(found: Evidence) -> Html | None:
    """Why to check a value, if there is a reason."""
    if None in found.spans.values():
        return badge("Not in the text", "warn")
    lowest = found.lowest_confidence
    if lowest is not None and lowest < DOUBTFUL_BELOW:
        return badge(f"Only {int(lowest * 100)}% sure", "warn")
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
