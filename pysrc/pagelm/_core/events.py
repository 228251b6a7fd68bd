"""What a stream reports while a turn runs."""

from dataclasses import dataclass
from typing import Any

from .history.messages import Message, ToolCall, ToolResult


@dataclass(frozen=True)
class TextDelta:
    """The model has written more of its draft.

    Attributes:
        text: The new text. `Stream.text` has all of it, without the drafts that were withdrawn.

    Example:
        >>> if isinstance(event, pagelm.TextDelta):
        ...     box.textContent = stream.text
    """

    text: str


@dataclass(frozen=True)
class PartialOutput:
    """More of an answer with a schema has come.

    Attributes:
        value: The JSON value so far. It has not been validated.

    Example:
        >>> if isinstance(event, pagelm.PartialOutput):
        ...     box.textContent = json.dumps(event.value)
    """

    value: Any


@dataclass(frozen=True)
class StepFinished:
    """The draft is complete, and is in the history.

    Attributes:
        message: The message that it has become.

    Example:
        >>> if isinstance(event, pagelm.StepFinished):
        ...     print(event.message.text)
    """

    message: Message


@dataclass(frozen=True)
class ToolCalled:
    """The model has asked for a tool.

    Attributes:
        call: The tool's name and its arguments.

    Example:
        >>> if isinstance(event, pagelm.ToolCalled):
        ...     print("Running", event.call.name)
    """

    call: ToolCall


@dataclass(frozen=True)
class ToolFinished:
    """A tool call has its result.

    Attributes:
        result: The value, or the error in its place.

    Example:
        >>> if isinstance(event, pagelm.ToolFinished):
        ...     print(event.result.error or event.result.value)
    """

    result: ToolResult


@dataclass(frozen=True)
class ApprovalNeeded:
    """The turn has paused until a call is approved or denied.

    Attributes:
        call: The call. It is also in `Conversation.pending`.

    Example:
        >>> if isinstance(event, pagelm.ApprovalNeeded):
        ...     print(f"May I run {event.call.name}?")
    """

    call: ToolCall


@dataclass(frozen=True)
class Retrying:
    """The draft and its partial values are withdrawn, and the model will be asked again.

    Attributes:
        attempt: Which retry of this step it is, from 1.
        delay: In how many seconds it starts.
        reason: What went wrong.

    Example:
        >>> if isinstance(event, pagelm.Retrying):
        ...     print("Trying again:", event.reason)
    """

    attempt: int
    delay: float
    reason: str


@dataclass(frozen=True)
class ContextTrimmed:
    """The window is full, so the model is not shown the oldest turns. The history keeps them.

    Attributes:
        dropped_messages: How many of the first messages it does not see.

    Example:
        >>> if isinstance(event, pagelm.ContextTrimmed):
        ...     forgotten = chat.messages[: event.dropped_messages]
    """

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
