"""What a visitor has not sent, in the browser's storage (docs/storage-format.md)."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from pagelm import Audio, Document, Image, Message
from pagelm.ui._base.dom import new_file, read_bytes
from pagelm.ui._base.kept_input import KeptFiles, LastingText
from pagelm.ui._base.preferences import take_setting
from pagelm.ui._frame.attachments import name_of

from .writing import Edit, Writing, has_prompt, media_of

_DOCUMENT = "application/x-pagelm-document"
_PARTS = ("new", "edit", "sending")


@dataclass(frozen=True)
class Unsent:
    new: Writing = field(default_factory=Writing)
    edit: Writing = field(default_factory=Writing)
    # On its way into the history, where it will stand at `sending_at` or soon after.
    sending: Writing = field(default_factory=Writing)
    sending_at: int = 0


class KeptDraft:
    """One tab's for one conversation. What a closed tab has left goes to the next that opens it."""

    def __init__(self, key: str) -> None:
        self._text = LastingText(key)
        self._files = {part: KeptFiles(f"{key}/files/{part}") for part in _PARTS}
        self._as_files: list[tuple[Any, Any]] = []
        self._written: dict[str, list[Any]] = {}

    async def read(self, history: Sequence[Message]) -> tuple[Unsent, list[str]]:
        """What is there and not in `history`, and the names of attachments that were not kept."""
        attached = {part: await self._read_files(part) for part in _PARTS}
        left = [*await self._text.inherit(), take_setting(self._text.key)]
        new, edit, lost = Writing(), Writing(), []
        for text in filter(None, dict.fromkeys([self._text.read(), *left])):
            for part, writing, names in _unsent_parts(text, history):
                whole = replace(writing + attached.pop(part, Writing()), edit=writing.edit)
                lost += [name for name in names if name not in _names(whole)]
                if whole.edit and not edit.edit:
                    edit = whole
                else:
                    new += whole
        self.write_text(unsent := Unsent(new, edit))
        return unsent, lost

    @property
    def exists(self) -> bool:
        return bool(self._text.read())

    def write_text(self, unsent: Unsent) -> None:
        stored = _fields(unsent.new)
        if unsent.edit.edit:
            stored["edit"] = _fields(unsent.edit)
        if unsent.sending:
            stored["sending"] = _fields(unsent.sending) | {"at": unsent.sending_at}
        self._text.write(json.dumps(stored) if any(stored.values()) else "")

    async def write_files(self, unsent: Unsent) -> None:
        parts = {part: _attachments(getattr(unsent, part)) for part in _PARTS}
        self._as_files = [(each, self._file_of(each)) for part in parts.values() for each in part]
        files = {part: [self._file_of(each) for each in given] for part, given in parts.items()}
        if files != self._written:  # most calls are for a keystroke
            self._written = files
            await asyncio.gather(*(self._files[part].write(files[part]) for part in _PARTS))

    def _file_of(self, attachment: Any) -> Any:
        """Always the same `File`, so that it is stored once."""
        known = next((file for each, file in self._as_files if each is attachment), None)
        if known or not isinstance(attachment, Document | Image | Audio):
            return known or attachment
        if isinstance(attachment, Document):
            stored, original = attachment.to_json(), attachment.original or b""
            return new_file(attachment.name, stored, "\n", original, media_type=_DOCUMENT)
        return new_file(name_of(attachment), attachment.data, media_type=attachment.media_type)

    async def _read_files(self, part: str) -> Writing:
        found = Writing()
        for file in (await self._files[part].read())[0]:
            if file.type != _DOCUMENT:
                found.files.append(file)
                continue
            stored, _, original = (await read_bytes(file)).partition(b"\n")
            found.documents.append(Document.from_json(stored.decode(), original=original or None))
            self._as_files.append((found.documents[-1], file))
        return found


def _attachments(writing: Writing) -> list[Any]:
    return [*writing.files, *writing.documents]


def _names(writing: Writing) -> list[str]:
    return [name_of(each) for each in _attachments(writing)]


def _fields(writing: Writing) -> dict[str, Any]:
    edit = vars(writing.edit) if writing.edit else {}
    return {"text": writing.text, "files": _names(writing), **edit}


def _unsent_parts(stored: str, history: Sequence[Message]) -> list[tuple[str, Writing, list[str]]]:
    fields: dict[str, Any] = {}
    parts: list[tuple[str, Writing, Any]] = []
    with suppress(ValueError, TypeError):
        fields = dict(json.loads(stored))
    for part in ("sending", "edit", "new"):
        match fields if part == "new" else fields.get(part):
            case {"text": str(text), "at": int(at)} if has_prompt(history[at:], text):
                pass
            case {"text": str(text), "index": int(index), "history": str(seen), **more}:
                edit = Edit(index, seen)
                # An edit that was stored without `files` has those of its prompt.
                media = (
                    media_of(history[index]) if "files" not in more and edit.fits(history) else []
                )
                parts.append((part, Writing(text, media, edit=edit), more.get("files", [])))
            case {"text": str(text), **more}:
                parts.append((part, Writing(text), more.get("files", [])))
    return parts
