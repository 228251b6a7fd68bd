"""What a field's value may be, and what is said for it."""

import dataclasses
import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Literal

from pagelm._core.schema.values import Path, identity
from pagelm._core.spans import Span

from .fields import Field

# What the sources think of a candidate, by name. The ranker has a weight for each.
Features = dict[str, float]

# Who has been heard. Each stage has weights of its own, and "tallies" is a step of the next three.
Stage = Literal["model", "tallies", "examples", "examples and model", "examples and a vote"]

# The value of the candidate that stands for all that no source has proposed.
UNKNOWN: Any = ...

_UNIMPORTANT = re.compile(r"[\s,]+|^[^\w+-]+|\W+$")


@dataclass(eq=False)
class Candidate:
    """`span` is where the value was taken from. None as the value leaves the field empty."""

    value: Any
    span: Span | None = None
    features: Features = dataclasses.field(default_factory=dict)
    # The text could as well mean another value, as with 03/04/2025.
    is_guess: bool = False
    # A model wrote exactly this.
    is_as_written: bool = False
    # The model's features, until the slot is weighed.
    opinion: Features = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        self.key = key_of(self.value)


@dataclass(eq=False)
class Slot:
    """One choice to make: a field, or one item of it."""

    field: Field
    path: Path
    stage: Stage
    # Which weights suit it: those of a phrase, prose, a text, a mention, a choice or a free value.
    style: str
    candidates: list[Candidate]
    # How many times likelier than the model's answer another value has to be, to take its place.
    lead: float = 1
    # One for each candidate, from its own features.
    scores: list[float] = dataclasses.field(default_factory=list)


def key_of(value: Any) -> Hashable:
    """Equal for two spellings of one value."""
    if isinstance(value, str):
        return _UNIMPORTANT.sub("", value.casefold()) or value
    return identity(value)


def overlap(one: Span, other: Span) -> bool:
    return one.start < other.end and other.start < one.end
