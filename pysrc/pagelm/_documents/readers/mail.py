"""An e-mail: its headers and its body as text, and the files attached to it."""

import email.header
import email.policy
import mimetypes
import re
from email.errors import HeaderParseError
from email.message import EmailMessage
from typing import cast

from pagelm._core.errors import InputError
from pagelm._documents.decoding import decode

from .blocks import Block, lines_of
from .formats import UnreadFile
from .web_page import html_blocks

_HEADERS = ("From", "Reply-To", "To", "Cc", "Bcc", "Date", "Subject")
_ENCODED_WORD = r"=\?[^?\s]+\?[BbQq]\?[^?]*\?="
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s*{_ENCODED_WORD})*")
_LINK = re.compile(r"(?:https?|cid|mailto|tel):\S+|\[\d+\]|^\W*\d+[.)] ", re.M)
_WORD = re.compile(r"\d+|[^\W\d]+")


class Mail:
    def __init__(self, name: str, content: bytes, *, with_headers: bool = True) -> None:
        message = _parsed(name, content)
        self.notes: list[str] = []
        self.attachments: list[UnreadFile] = []
        self._name = name
        headers = (f"{key}: {each}" for key in _HEADERS for each in message.get_all(key, ()))
        self.blocks: list[Block] = [*(headers if with_headers else ()), *self._body(message)]
        if any(part.defects for part in message.walk()):
            self.notes.append("It is malformed or cut short, so some of it may be missing.")

    def _body(self, part: EmailMessage) -> list[Block]:
        kind = part.get_content_type()
        if kind.startswith("multipart/") and part.is_multipart():
            parts = cast(list[EmailMessage], part.get_payload())
            bodies = [self._body(each) for each in parts]
            if kind != "multipart/alternative":
                return [block for body in bodies for block in body]
            pages = (each for each in part.walk() if each.get_content_type() == "text/html")
            has_picture = any(b"<img" in _content(each).lower() for each in pages)
            return _fullest([body for body in bodies if any(body)], has_picture=has_picture)
        is_text = kind in ("text/plain", "text/html") or kind.startswith("multipart/")
        if not is_text or part.get_content_disposition() == "attachment" or part.get_filename():
            self._attach(part)
            return []
        if kind == "text/html":
            blocks, notes = html_blocks(self._name, _content(part), part.get_content_charset())
        else:
            text, notes = decode(self._name, _content(part), part.get_content_charset())
            blocks = [text.strip()]
        self.notes += notes
        return ["", *blocks]

    def _attach(self, part: EmailMessage) -> None:
        kind = part.get_content_type()
        suffix = mimetypes.guess_extension(kind) or ""
        name = part.get_filename() or f"attachment {len(self.attachments) + 1}{suffix}"
        is_shown = kind.startswith("image/") and "Content-ID" in part
        is_shown &= part.get_content_disposition() != "attachment"
        is_decoration = is_shown or kind.endswith("-signature")
        charset = part.get_content_charset() if kind.startswith("text/") else None
        self.attachments.append(UnreadFile(name, _content(part), charset, is_decoration))


def _parsed(name: str, content: bytes) -> EmailMessage:
    def header_text(_: str, value: str) -> str:
        """The standard parser drops addresses that are not standard, and knows fewer charsets."""
        if not value.isascii():
            value = decode(name, value.encode("utf-8", "surrogateescape"), "latin1")[0]
        return _ENCODED_WORDS.sub(lambda found: _decoded_words(name, found[0]), value).strip()

    content = content.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n")
    policy = email.policy.default.clone(header_factory=header_text)
    message = email.message_from_bytes(content, policy=policy)
    if not message.keys():
        raise InputError(f"{name} is damaged, or is not an e-mail: it has no headers.")
    return message


def _decoded_words(name: str, words: str) -> str:
    try:
        parts = email.header.decode_header(words)
        return "".join(decode(name, content, charset)[0] for content, charset in parts)
    except (HeaderParseError, InputError):
        return words


def _fullest(versions: list[list[Block]], *, has_picture: bool) -> list[Block]:
    """The last version is the one that is shown. The first fills in what that has as a picture.

    The first often says only "view this in a browser", so it must have something more to give.
    """
    if len(versions) < 2:
        return versions[0] if versions else []
    shown = set(_words("\n".join(lines_of(versions[-1]))))
    plain = "\n".join(lines_of(versions[0]))
    missing = set(_words(plain)) - shown
    if not any(map(str.isdecimal, missing)) and not (has_picture and len(missing) > len(shown)):
        return versions[-1]
    lines = (line for line in plain.split("\n") if not missing.isdisjoint(_words(line)))
    return [*versions[-1], "", *lines]


def _words(text: str) -> list[str]:
    return _WORD.findall(_LINK.sub(" ", text).casefold())


def _content(part: EmailMessage) -> bytes:
    if part.is_multipart():  # a forwarded message, or a report on a delivery
        policy = email.policy.SMTPUTF8.clone(refold_source="none")
        inner = cast(list[EmailMessage], part.get_payload())
        return b"".join(each.as_bytes(policy=policy) for each in inner)
    return cast(bytes, part.get_payload(decode=True))
