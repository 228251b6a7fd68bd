"""What one call has said and spent so far."""

from collections.abc import Callable
from dataclasses import dataclass, field

from pagelm._core.events import Event
from pagelm._core.results import Usage

Listener = Callable[[Event], None]


@dataclass
class Report:
    listener: Listener | None = None
    text: str = ""
    usage: Usage = field(default_factory=Usage)
    # In the values of the latest answer, by JSON Pointer.
    confidence: dict[str, float] = field(default_factory=dict)

    def emit(self, event: Event) -> None:
        if self.listener:
            self.listener(event)
