"""A record with its evidence, and a list of them."""

from dataclasses import dataclass, field
from typing import Any

from pagelm._core.spans import Span


@dataclass(frozen=True)
class Found:
    """The pointers of `spans` and `confidence` begin inside the record."""

    output: Any
    spans: dict[str, Span | None]
    confidence: dict[str, float | None]


@dataclass
class Gathered:
    """What has been found so far. `unused` is known at the end."""

    records: list[Any] = field(default_factory=list)
    spans: dict[str, Span | None] = field(default_factory=dict)
    confidence: dict[str, float | None] = field(default_factory=dict)
    unused: tuple[Span, ...] = ()

    def add(self, found: Found) -> None:
        index = len(self.records)
        self.records.append(found.output)
        self.spans |= {f"/{index}{path}": span for path, span in found.spans.items()}
        self.confidence |= {f"/{index}{path}": sure for path, sure in found.confidence.items()}
