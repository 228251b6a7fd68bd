"""Turns what a caller passes into a user's message."""

import mimetypes
import os
from collections.abc import Iterable
from pathlib import Path

from pagelm._core.errors import InputError
from pagelm._core.history.messages import Media, Message, Part, Text, check_attachment_size
from pagelm._documents.document import Document

from .backend import Backend

# Each is bytes, a path, an Image or Audio, or the browser's Blob, File or canvas.
Attachments = Iterable[object]
_FILES = (bytes, os.PathLike)


class Prompt:
    """Checked at once, and read when the model that is to answer is known.

    `context` is a part of its own, ahead of the text, so that a model can be kept from quoting it.
    """

    def __init__(
        self, text: str, attachments: Attachments | None = None, *, context: str = ""
    ) -> None:
        self._context = context
        self.text = require_text(text)
        self.attachments = _listed(attachments)
        if not text.strip() and not self.attachments:
            raise InputError("The text is empty, so there is nothing for the model to read.")

    async def message(self, backend: Backend) -> Message:
        parts: list[Part] = [Text(text) for text in (self._context, self.text) if text]
        for number, source in enumerate(self.attachments, 1):
            try:
                parts.append(await _read(source, backend))
            except InputError as error:
                name = os.fspath(source) if isinstance(source, str | os.PathLike) else None
                name = source.name if isinstance(source, Document) else name
                label = repr(name[:100]) if name else number
                raise InputError(
                    f"Attachment {label} cannot be used: {error.cause}", advice=error.advice
                ) from error
        return Message("user", parts)


def require_text(text: object, name: str = "The text") -> str:
    if not isinstance(text, str):
        advice = " To read a file, use read_document()." if isinstance(text, _FILES) else ""
        raise TypeError(f"{name} must be a str, not {type(text).__name__}.{advice}")
    return text.text if isinstance(text, Document) else text


def _listed(attachments: object) -> list[object]:
    if attachments is None:
        return []
    binary = isinstance(attachments, bytes | bytearray | memoryview) or hasattr(
        attachments, "buffer"
    )
    several = not binary and not isinstance(attachments, str)
    return list(attachments) if several and isinstance(attachments, Iterable) else [attachments]


async def _read(source: object, backend: Backend) -> Media:
    media_type = ""
    if isinstance(source, Document):
        raise InputError("it is a document.", advice="Pass it as the text.")
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        try:
            if not path.is_file():
                raise InputError("there is no such file.")
            check_attachment_size(path.stat().st_size)
            source, media_type = path.read_bytes(), mimetypes.guess_type(path)[0] or ""
        except OSError as error:
            raise InputError(f"its file cannot be read ({error.strerror}).") from None
    elif isinstance(source, Media):
        media_type, source = source.media_type, source.data
    if isinstance(source, bytes | bytearray | memoryview):
        source = bytes(source)
        check_attachment_size(len(source))
    return await backend.decode(source, media_type)
