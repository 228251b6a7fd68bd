"""What the visitor is writing: a new message, or an edit with a new one set aside."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pagelm import Audio, Image, Message
from pagelm.ui._base.preferences import read_tab_setting, write_tab_setting
from pagelm.ui._frame.attachments import AttachmentsView


@dataclass(frozen=True)
class Edit:
    index: int
    history: str  # a digest of the history that the visitor has seen


@dataclass(frozen=True)
class Writing:
    text: str = ""
    files: list[Any] = field(default_factory=list)
    edit: Edit | None = None

    def __bool__(self) -> bool:
        return bool(self.text.strip() or self.files)

    def __add__(self, other: "Writing") -> "Writing":
        """Both as one new message."""
        return Writing("\n".join(filter(None, [self.text, other.text])), self.files + other.files)


class Composer:
    """Nothing that was typed is lost unless the visitor discards it. Its text outlasts a reload."""

    def __init__(self, box: Any, banner: Any, attachments: AttachmentsView) -> None:
        self.edit: Edit | None = None
        self.sending = Writing()  # taken from the box, and not in the history yet
        self._box = box
        self._banner = banner
        self._attachments = attachments
        self._set_aside = Writing()
        self._key: str | None = None

    @property
    def writing(self) -> Writing:
        return Writing(self._box.value, self._attachments.files, self.edit)

    def begin_edit(self, index: int, history: Sequence[Message]) -> None:
        earlier = self.edit and history[self.edit.index : self.edit.index + 1]
        if not earlier or earlier[0].text != self.writing.text:
            self._set_aside += self.writing
        self._show(Writing(history[index].text, _media(history[index]), _edit(index, history)))

    def discard(self) -> None:
        """Empty the box, or end the edit and bring back what was set aside."""
        self._show(self._take_set_aside())

    def catch_up(self, history: Sequence[Message]) -> bool:
        """Base the edit on `history`, and say whether that is news."""
        before, self.edit = self.edit, self.edit and _edit(self.edit.index, history)
        return before != self.edit

    def follow(self, history: Sequence[Message]) -> None:
        """An edit of a prompt that is gone becomes a new message."""
        if self.edit and not _is_prompt(history, self.edit.index):
            self._show(self.writing + self._take_set_aside())

    def take(self) -> Writing:
        self.sending = self.writing
        self.discard()
        return self.sending

    def sent(self) -> None:
        self.sending = Writing()
        self.save()

    def give_back(self, unsent: Writing, *, as_edit: bool) -> None:
        """Also after `sent()`: a prompt that proves too long is taken out of the history again."""
        self.sending = Writing()
        if unsent.edit and as_edit:
            self._set_aside += self.writing
            self._show(unsent)
        else:
            self._show(unsent + self.writing)

    def leave(self) -> None:
        """An edit stays with its conversation. A new message stays in the box."""
        if self.edit:
            self._key = None
            self.discard()

    def keep_under(self, key: str | None, history: Sequence[Message]) -> None:
        """Move to another place in the browser's storage, and bring back what is there."""
        if key == self._key:
            return
        if self._key:
            write_tab_setting(self._key, "")
        self._key = key
        stored = None
        with suppress(ValueError):
            stored = json.loads((key and read_tab_setting(key)) or "null")
        match stored:
            case {"text": str(text)} if text not in self.writing.text:
                self._box.value = (Writing(text) + self.writing).text
        match stored:
            case {"edit": {"text": str(text), "index": int(index), "history": str(seen)}}:
                self._set_aside += self.writing
                files = _media(history[index]) if _is_prompt(history, index) else []
                self._show(Writing(text, files, Edit(index, seen)))
                self.follow(history)
        self.save()

    def save(self) -> None:
        if not self._key:
            return
        new = Writing()
        stored: dict[str, object] = {}
        for each in (self.sending, self.writing, self._set_aside):
            if each.edit and not stored:
                stored["edit"] = {"text": each.text, **vars(each.edit)}
            else:
                new += each
        fields = {"text": new.text, **stored}
        write_tab_setting(self._key, json.dumps(fields) if new.text or stored else "")

    def _take_set_aside(self) -> Writing:
        set_aside, self._set_aside = self._set_aside, Writing()
        return set_aside

    def _show(self, writing: Writing) -> None:
        self._box.value, self.edit = writing.text, writing.edit
        self._attachments.replace(list(writing.files))
        self._banner.hidden = writing.edit is None
        self.save()


def _edit(index: int, history: Sequence[Message]) -> Edit:
    return Edit(index, hashlib.sha256(ascii(list(history)).encode()).hexdigest())


def _is_prompt(history: Sequence[Message], index: int) -> bool:
    return 0 <= index < len(history) and history[index].role == "user"


def _media(message: Message) -> list[Any]:
    return [part for part in message.parts if isinstance(part, Image | Audio)]
