"""The conversation that the chat has open: what it holds, and how its turn is going."""

from collections.abc import Callable, Collection
from contextlib import ExitStack

from pagelm import (
    ContextTrimmed,
    Conversation,
    Message,
    Retrying,
    StepFinished,
    Stream,
    Text,
    ToolCalled,
    ToolFinished,
)
from pagelm.ui._base.explain import without_error_names
from pagelm.ui._base.html import Html, join, plural, tag, working

from .transcript import Transcript
from .writing import Writing, has_prompt


class OpenChat:
    def __init__(self, chat: Conversation) -> None:
        self.chat = chat
        self.on_close = ExitStack()
        self.on_close.callback(chat.close)
        self.stream: Stream | None = None
        self.doing: Html | None = None
        self.is_busy_elsewhere = False
        self.previews: dict[str, str] = {}  # by call id
        self._before: list[Message] = []  # the history when the stream began
        self._forgotten = 0

    @property
    def is_replacing(self) -> bool:
        """Whether the last answer is being written again. It stays until the new one is there."""
        last = self.chat.messages[-1:]
        is_old = bool(last and self._before) and last[0] is self._before[-1]
        return bool(self.stream) and is_old and last[0].role == "assistant"

    @property
    def is_unfinished(self) -> bool:
        return self.chat.interrupted and not self.chat.pending and not self.is_busy_elsewhere

    async def follow(self, stream: Stream, redraw: Callable[[], None]) -> None:
        self.stream, self._before = stream, self.chat.messages
        redraw()
        async with stream:
            async for event in stream:
                match event:
                    case Retrying(attempt, _, reason):
                        note = f"Retrying (attempt {attempt}). {without_error_names(reason)}"
                        self.doing = working(note, tone="warn")
                    case ToolCalled(call):
                        self.doing = working(f"Running {call.name}…")
                    case StepFinished() | ToolFinished():
                        self.doing = None
                    case ContextTrimmed(dropped):
                        self._forgotten = dropped
                redraw()

    def holds(self, sending: Writing) -> bool:
        """Whether the stream has put `sending` into the history."""
        at = sending.edit.index if sending.edit else len(self._before)
        new = self.chat.messages[at:]
        is_old = any(old is each for old, each in zip(self._before[at:], new[:1], strict=False))
        return bool(self.stream) and not is_old and has_prompt(new, sending.text)

    def transcript(self, sending: Writing, tools: Collection[str]) -> Transcript:
        messages = self.chat.messages
        if sending and self.stream and not sending.edit:
            messages.append(Message("user", [Text(sending.text)]))
        return Transcript(self.chat, messages, tools, self.previews)

    def meter(self) -> str:
        used = self.chat.context_usage if self.chat.messages else 0
        if used is None or not (room := self.chat.context_window):
            return ""
        forgotten = self._forgotten
        return join(
            forgotten > 0 and tag("span", f"{plural(forgotten, 'early message')} out of view ·"),
            tag("progress", value=used, max=room, aria_label="Context used"),
            tag("span", f"{used:,} / {room:,} tokens"),
        )
