"""What a caller asks of a turn."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pagelm._core.results import LANGUAGE_MODEL
from pagelm._core.schema import Schema
from pagelm._core.tools import AnyTool

from .worked_examples import WorkedExample


@dataclass(frozen=True)
class TurnRequest:
    system: str = ""
    tools: Mapping[str, AnyTool] = field(default_factory=dict)
    schema: Schema | None = None
    # One-shot calls share a warm session, which reads about their schema once. A conversation's
    # schema changes from turn to turn, so it is described beside the prompt.
    one_shot: bool = True
    extracting: bool = False
    # An extraction of one label, whose `system` lists the labels.
    classifying: bool = False
    examples: tuple[WorkedExample, ...] = ()
    api: str = LANGUAGE_MODEL
    api_options: Mapping[str, Any] = field(default_factory=dict)
