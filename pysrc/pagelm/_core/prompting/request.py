"""What a caller asks of a turn."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pagelm._core.results import LANGUAGE_MODEL
from pagelm._core.schema import Schema
from pagelm._core.tools import AnyTool

from .fingerprint import SessionSpec


@dataclass(frozen=True)
class Briefing:
    """What a session reads before its first prompt. The fields are those of `SessionSpec`."""

    system: str
    examples: tuple[tuple[str, str], ...] = ()
    written_from: Any = None

    def applied_to(self, spec: SessionSpec) -> SessionSpec:
        return replace(spec, **vars(self))


@dataclass(frozen=True)
class TurnRequest:
    system: str = ""
    tools: Mapping[str, AnyTool] = field(default_factory=dict)
    schema: Schema | None = None
    # One-shot calls share a warm session, which reads about their schema once. A conversation's
    # schema changes from turn to turn, so it is described beside the prompt.
    one_shot: bool = True
    # From a caller that has worded the schema itself. It takes the place of `system`.
    briefing: Briefing | None = None
    # A narrower constraint than the schema's own, until an answer needs a repair.
    first_constraint: Any = None
    # Those that its caller has already used, of `max_repairs`.
    repairs_made: int = 0
    # There is one best answer, so the model is to sample as little as it can.
    predictable: bool = False
    api: str = LANGUAGE_MODEL
    api_options: Mapping[str, Any] = field(default_factory=dict)
