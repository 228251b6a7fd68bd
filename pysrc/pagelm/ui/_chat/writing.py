"""A message that is not sent yet."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pagelm import Audio, Document, Image, Message


@dataclass(frozen=True)
class Edit:
    index: int
    history: str  # a digest of the history that the visitor has seen

    @classmethod
    def of(cls, index: int, history: Sequence[Message]) -> "Edit":
        return cls(index, hashlib.sha256(ascii(list(history)).encode()).hexdigest())

    def fits(self, history: Sequence[Message]) -> bool:
        return 0 <= self.index < len(history) and history[self.index].role == "user"


@dataclass(frozen=True)
class Writing:
    text: str = ""
    files: list[Any] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)
    edit: Edit | None = None

    def __bool__(self) -> bool:
        """Whether it can be sent. Documents need a question."""
        return bool(self.text.strip() or self.files)

    def __add__(self, other: "Writing") -> "Writing":
        """Both as one new message."""
        text = "\n".join(filter(None, [self.text, other.text]))
        documents = self.documents + without(other.documents, self.documents)
        return Writing(text, self.files + other.files, documents)


def without(documents: Sequence[Document], others: Sequence[Document]) -> list[Document]:
    known = {(each.name, each.text) for each in others}
    return [each for each in documents if (each.name, each.text) not in known]


def media_of(message: Message) -> list[Image | Audio]:
    return [part for part in message.parts if isinstance(part, Image | Audio)]


def has_prompt(messages: Sequence[Message], text: str) -> bool:
    return any(each.role == "user" and each.text == text for each in messages)
