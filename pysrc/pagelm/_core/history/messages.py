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
    text: str


@dataclass(frozen=True)
class ToolCall:
    """The model's request to run a tool. `id` is unique in its conversation."""

    id: str
    name: str
    arguments: Any


@dataclass(frozen=True)
class ToolResult:
    """The one answer to a call: a JSON `value`, or an `error` that says why there is none."""

    call_id: str
    name: str
    value: Any = None
    error: str | None = None


@dataclass(frozen=True)
class Image:
    """An encoded image, as it would be in a file."""

    data: bytes = field(repr=False)
    media_type: str = ""


@dataclass(frozen=True)
class Audio:
    """Encoded sound, as it would be in a file."""

    data: bytes = field(repr=False)
    media_type: str = ""


Media = Image | Audio
Part = Text | ToolCall | ToolResult | Image | Audio


@dataclass(frozen=True)
class Message:
    """One speaker's parts, in the order produced."""

    role: Role
    parts: Sequence[Part]

    def __post_init__(self) -> None:
        object.__setattr__(self, "parts", tuple(self.parts))

    @property
    def text(self) -> str:
        joined = ""
        for part in self.parts:
            if isinstance(part, Text):
                joined += separator(joined, part.text) + part.text
        return joined

    @property
    def calls(self) -> tuple[ToolCall, ...]:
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
