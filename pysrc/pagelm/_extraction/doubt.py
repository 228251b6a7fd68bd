"""Which of a record's values a person should check, and why."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from pagelm._core.schema import Schema
from pagelm._core.schema.values import pointer, walk
from pagelm._core.spans import Span
from pagelm._values.locating import locate

DOUBTFUL_BELOW = 0.8
_SURENESS_IF_NOT_IN_TEXT = 0.5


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

    @property
    def reason_for_doubt(self) -> str | None:
        if None in self.spans.values():
            return "Not in the text"
        lowest = self.lowest_confidence
        if lowest is not None and lowest < DOUBTFUL_BELOW:
            return f"Only {int(lowest * 100)}% sure"
        return None

    def is_doubtful(self, path: str) -> bool:
        return self._sureness(path) < DOUBTFUL_BELOW

    def _sureness(self, path: str) -> float:
        ceiling = _SURENESS_IF_NOT_IN_TEXT if self.spans.get(path, True) is None else 1.0
        return min(self.confidence.get(path, 1.0), ceiling)
