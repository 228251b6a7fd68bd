"""An e-mail: its headers and its body as text, and the files attached to it."""

import email.policy
import io
import mimetypes
from collections.abc import Iterator
from email.message import EmailMessage
from typing import cast

from pagelm._core.documents.decoding import codec_for, open_text
from pagelm._core.documents.document import Document
from pagelm._core.errors import InputError

from .web_page import html_text

_HEADERS = ("From", "Reply-To", "To", "Cc", "Bcc", "Date", "Subject")


def read_mail(name: str, content: bytes) -> tuple[Document, list[tuple[str, bytes, str | None]]]:
    """The document, and each attachment's name, content and charset."""
    content = content.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n")
    message = email.message_from_bytes(content, policy=email.policy.default)
    if not message.keys():
        raise InputError(f"{name} is damaged, or is not an e-mail: it has no headers.")
    lines = (f"{key}: {value}" for key in _HEADERS for value in message.get_all(key, ()))
    # The parser leaves a header's raw UTF-8 as escaped bytes.
    sections = ["\n".join(lines).encode(errors="surrogateescape").decode(errors="replace")]
    files: list[tuple[str, bytes, str | None]] = []
    notes = []
    for part in _parts(name, message):
        if _is_body(part):
            sections.append(_text(name, part))
        else:
            suffix = mimetypes.guess_extension(part.get_content_type()) or ""
            file_name = part.get_filename() or f"attachment {len(files) + 1}{suffix}"
            files.append((file_name, _content(part), _charset(part)))
    if any(part.defects for part in message.walk()):
        notes.append("It is malformed or cut short, so some of it may be missing.")
    text = "\n\n".join(filter(None, (section.strip() for section in sections)))
    if "\ufffd" in text:
        notes.append("Some characters could not be decoded, and are shown as \ufffd.")
    return Document(text, name, notes=tuple(notes)), files


def _parts(name: str, message: EmailMessage) -> Iterator[EmailMessage]:
    if message.get_content_maintype() != "multipart" or not message.is_multipart():
        yield message
        return
    inner = [list(_parts(name, cast(EmailMessage, part))) for part in message.iter_parts()]
    if message.get_content_subtype() == "alternative":
        # The last is the fullest. The plain one often says only "view this in a browser".
        bodies = [[part for part in parts if _is_body(part)] for parts in inner]
        said = [parts for parts in bodies if any(_text(name, part).strip() for part in parts)]
        inner = [*said[-1:], *([part for part in parts if not _is_body(part)] for parts in inner)]
    for parts in inner:
        yield from parts


def _is_body(part: EmailMessage) -> bool:
    is_unparsed = part.get_content_maintype() == "multipart"
    is_text = part.get_content_type() in ("text/plain", "text/html") or is_unparsed
    return is_text and not part.is_attachment() and not part.get_filename()


def _charset(part: EmailMessage) -> str | None:
    return codec_for(part.get_content_charset())


def _content(part: EmailMessage) -> bytes:
    if part.is_multipart():  # a forwarded message, or a report on a delivery
        policy = email.policy.SMTPUTF8.clone(refold_source="none")
        inner = cast(list[EmailMessage], part.get_payload())
        return b"".join(each.as_bytes(policy=policy) for each in inner)
    return cast(bytes, part.get_payload(decode=True))


def _text(name: str, part: EmailMessage) -> str:
    file = io.BytesIO(_content(part))
    charset = part.get_content_charset() != "us-ascii" and _charset(part)  # It is only the default.
    text = (io.TextIOWrapper(file, charset, "replace") if charset else open_text(name, file)).read()
    return html_text(text) if part.get_content_subtype() == "html" else text
