"""What a stream reports while a turn runs."""

from dataclasses import dataclass
from typing import Any

from .history.messages import Message, ToolCall, ToolResult


@dataclass(frozen=True)
class TextDelta:
    """More of the draft."""

    text: str


@dataclass(frozen=True)
class PartialOutput:
    """The JSON value so far. It has not been validated."""

    value: Any


@dataclass(frozen=True)
class StepFinished:
    """The draft is complete, and is now `message` in the history."""

    message: Message


@dataclass(frozen=True)
class ToolCalled:
    call: ToolCall


@dataclass(frozen=True)
class ToolFinished:
    result: ToolResult


@dataclass(frozen=True)
class ApprovalNeeded:
    """The turn has paused until `call` is approved or denied."""

    call: ToolCall


@dataclass(frozen=True)
class Retrying:
    """The draft is withdrawn. The step's `attempt`-th retry starts in `delay` seconds."""

    attempt: int
    delay: float
    reason: str


@dataclass(frozen=True)
class ContextTrimmed:
    """The model no longer sees the first `dropped_messages` messages. The history keeps them."""

    dropped_messages: int


Event = (
    TextDelta
    | PartialOutput
    | StepFinished
    | ToolCalled
    | ToolFinished
    | ApprovalNeeded
    | Retrying
    | ContextTrimmed
)
