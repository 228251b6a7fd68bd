"""An e-mail: its headers and its body as text, and the files attached to it."""

import email.policy
import io
import mimetypes
from collections.abc import Iterator
from email.message import EmailMessage
from typing import cast

from pagelm._core.errors import InputError
from pagelm._documents.decoding import codec_for, notes_on, open_text
from pagelm._documents.document import Document

from .web_page import html_text

_HEADERS = ("From", "Reply-To", "To", "Cc", "Bcc", "Date", "Subject")


def read_mail(name: str, content: bytes) -> tuple[Document, list[tuple[str, bytes, str | None]]]:
    """The document, and each attachment's name, content and charset."""
    content = content.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n")
    message = email.message_from_bytes(content, policy=email.policy.default)
    if not message.keys():
        raise InputError(f"{name} is damaged, or is not an e-mail: it has no headers.")
    sections = ["\n".join(_header_lines(message))]
    files: list[tuple[str, bytes, str | None]] = []
    notes: list[str] = []
    for part in _parts(name, message):
        if _is_body(part):
            body, guesses = _text(name, part)
            sections.append(body)
            notes += guesses
        else:
            suffix = mimetypes.guess_extension(part.get_content_type()) or ""
            file_name = part.get_filename() or f"attachment {len(files) + 1}{suffix}"
            files.append((file_name, _content(part), _charset(part)))
    if any(part.defects for part in message.walk()):
        notes.append("It is malformed or cut short, so some of it may be missing.")
    text = "\n\n".join(filter(None, (section.strip() for section in sections)))
    if "\ufffd" in text:
        notes.append("Some characters could not be decoded, and are shown as \ufffd.")
    return Document(text, name, notes=tuple(dict.fromkeys(notes))), files


def _header_lines(message: EmailMessage) -> Iterator[str]:
    """Each is read as a subject is, since the parser of addresses drops what is not standard."""
    for key in _HEADERS:
        for found, value in message.raw_items():
            if found.lower() == key.lower():
                yield f"{key}: {email.policy.default.header_fetch_parse('Subject', value).strip()}"


def _parts(name: str, message: EmailMessage) -> Iterator[EmailMessage]:
    if message.get_content_maintype() != "multipart" or not message.is_multipart():
        yield message
        return
    inner = [list(_parts(name, cast(EmailMessage, part))) for part in message.iter_parts()]
    if message.get_content_subtype() == "alternative":
        # The last is the fullest. The plain one often says only "view this in a browser".
        bodies = [[part for part in parts if _is_body(part)] for parts in inner]
        said = (parts for parts in bodies[::-1] if any(_text(name, p)[0].strip() for p in parts))
        files = [[part for part in parts if not _is_body(part)] for parts in inner]
        inner = [next(said, []), *files]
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


def _text(name: str, part: EmailMessage) -> tuple[str, tuple[str, ...]]:
    """The text, and the notes on its encoding."""
    # Mailers put these two on any text.
    is_default = part.get_content_charset() in ("us-ascii", "utf-8")
    declared = None if is_default else _charset(part)
    opened = open_text(name, io.BytesIO(_content(part)), declared)
    text = opened.read()
    is_html = part.get_content_subtype() == "html"
    return html_text(text) if is_html else text, notes_on(opened, declared)
