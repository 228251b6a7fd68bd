"""What a conversation is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pagelm._core.errors import InputError

MAX_ATTACHMENT_BYTES = 20 * 2**20

Role = Literal["user", "assistant", "tool"]
Modality = Literal["image", "audio"]


@dataclass(frozen=True)
class Text:
    """Words in a message.

    Attributes:
        text: The words.

    Example:
        >>> message = Message("user", [Text("Hello")])
    """

    text: str


@dataclass(frozen=True)
class ToolCall:
    """The model's request to run a tool.

    Attributes:
        id: What it is approved or denied by. It is unique in its conversation.
        name: The tool's name.
        arguments: The JSON that the model wrote. It is validated before the tool runs.

    Example:
        >>> questions = [f"Run {call.name} with {call.arguments}?" for call in chat.pending]
    """

    id: str
    name: str
    arguments: Any


@dataclass(frozen=True)
class ToolResult:
    """The one answer to a tool call.

    Attributes:
        call_id: The `id` of that call.
        name: The tool's name.
        value: What the tool returned, as JSON data.
        error: Why there is no value, such as a failure, a denial or an unknown outcome.

    Example:
        >>> result = ToolResult("call_1", "forecast", {"sky": "rain"})
    """

    call_id: str
    name: str
    value: Any = None
    error: str | None = None


@dataclass(frozen=True)
class Image:
    """An encoded image, as it would be in a file.

    Attributes:
        data: The file's bytes.
        media_type: Such as "image/png". It may be empty.

    Example:
        >>> reply = await model.prompt("What is this?", attachments=[Image(png, "image/png")])
    """

    data: bytes = field(repr=False)
    media_type: str = ""


@dataclass(frozen=True)
class Audio:
    """Encoded sound, as it would be in a file.

    Attributes:
        data: The file's bytes.
        media_type: Such as "audio/wav". It may be empty.

    Example:
        >>> reply = await model.prompt("What is said?", attachments=[Audio(wav, "audio/wav")])
    """

    data: bytes = field(repr=False)
    media_type: str = ""


Media = Image | Audio
Part = Text | ToolCall | ToolResult | Image | Audio


@dataclass(frozen=True)
class Message:
    """One entry of a conversation's history.

    Attributes:
        role: "user", "assistant", or "tool" for the results of one step's calls.
        parts: `Text`, `ToolCall`, `ToolResult`, `Image` and `Audio`, in the order produced.

    Example:
        >>> Message("user", [Text("Hello")]).text
        'Hello'
    """

    role: Role
    parts: Sequence[Part]

    def __post_init__(self) -> None:
        object.__setattr__(self, "parts", tuple(self.parts))

    @property
    def text(self) -> str:
        """Its `Text` parts, joined."""
        joined = ""
        for part in self.parts:
            if isinstance(part, Text):
                joined += separator(joined, part.text) + part.text
        return joined

    @property
    def calls(self) -> tuple[ToolCall, ...]:
        """Its `ToolCall` parts."""
        return tuple(part for part in self.parts if isinstance(part, ToolCall))


def said(role: Role, text: str) -> Message:
    return Message(role, (Text(text),))


def modality(media: Media) -> Modality:
    return "image" if isinstance(media, Image) else "audio"


def separator(before: str, after: str) -> str:
    """What keeps two stretches of narration from running into each other."""
    touching = before and after and not before[-1].isspace() and not after[0].isspace()
    return "\n\n" if touching else ""


def check_attachment_size(size: int) -> None:
    if not size:
        raise InputError("it is empty.")
    if size > MAX_ATTACHMENT_BYTES:
        raise InputError(f"it has {size / 2**20:.1f} MB, and the limit is 20 MB.")
