"""Which format a file has, and reading it in that format."""

import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from pagelm._core.errors import InputError, UnavailableError
from pagelm._documents.decoding import decode
from pagelm._documents.document import Document

from .limits import MAX_UNPACKED_BYTES, check_length, check_size, encrypted, open_archive
from .mailbox import SEPARATOR, messages_in

if TYPE_CHECKING:
    from .blocks import Block

Format = Literal["PDF", "picture", "Word file", "workbook", "e-mail", "mailbox", "web page", "text"]

_ZIPPED: dict[str, Format] = {"word": "Word file", "xl": "workbook"}
_BY_SUFFIX: dict[str, Format] = {
    "pdf": "PDF",
    "docx": "Word file",
    "xlsx": "workbook",
    "xlsm": "workbook",
    "eml": "e-mail",
    "mbox": "mailbox",
    **dict.fromkeys(("html", "htm", "xhtml"), "web page"),
    **dict.fromkeys(("txt", "md", "csv", "tsv", "json", "jsonl", "log"), "text"),
}
_HTML = re.compile(rb"(?is)(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype html|html)\b")
_MAIL_HEADERS = re.compile(rb"(?:From .*\n)?(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+)++")
_ONLY_IN_MAIL = re.compile(rb"(?im)^(MIME-Version|Message-ID|Received):")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_IN_OUTLOOK_MESSAGE = "__properties_version1.0".encode("utf-16-le")
_RTF = b"{\\rtf"
_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP", re.S)
_OTHER_PICTURE = re.compile(rb"GIF8[79]a|II\*\0|MM\0\*|....ftyp(?:hei|mif1|avif)|BM....\0{4}", re.S)


@dataclass(frozen=True)
class UnreadFile:
    """`charset` is what its e-mail says. Nobody misses a decoration: a logo or a signature."""

    name: str
    content: bytes
    charset: str | None = None
    is_decoration: bool = False


def format_of(name: str, content: bytes) -> Format:
    """The first bytes count for more than the name, which is often wrong."""
    check_size(name, len(content))
    named = _BY_SUFFIX.get(name.rpartition(".")[2].lower())
    if content.startswith(b"%PDF-") or (named == "PDF" and b"%PDF-" in content[:1024]):
        return "PDF"
    if _PICTURE.match(content):
        return "picture"
    if content.startswith(b"PK\3\4"):
        return _zipped_format(name, content, named)
    if content.startswith(_OLD_OFFICE) and _IN_OUTLOOK_MESSAGE in content:
        return "e-mail"
    _refuse_what_is_not_read(name, content)
    if (first := SEPARATOR.match(content)) and SEPARATOR.search(content, first.end()):
        return "mailbox"
    if named in ("PDF", "Word file", "workbook"):
        raise InputError(f"{name} is damaged, or is not a {named}.", advice="Save it again.")
    if named:
        return named
    headers = _MAIL_HEADERS.match(content, 0, 2**16)
    if headers and _ONLY_IN_MAIL.search(headers[0]):
        return "e-mail"
    return "web page" if _HTML.match(content, 0, 1024) else "text"


def read(
    file: UnreadFile, format: Format, attached: list[UnreadFile]
) -> Generator[float, None, Document]:
    """Yields the share that is done. The files or e-mails in it are added to `attached`."""
    # Each reader is imported here, so that a start does not wait for it.
    name, content = file.name, file.content
    with _as_damage(name, format):
        if format == "workbook":
            from .workbook import read_workbook

            document = yield from read_workbook(name, content)
        elif format == "mailbox":
            messages = enumerate(messages_in(content), 1)
            attached += (UnreadFile(f"message {n}.eml", message) for n, message in messages)
            return Document("", name)
        elif format == "text":
            text, notes = decode(name, content, file.charset)
            document = Document(text, name, notes=tuple(notes))
        else:
            from .blocks import compose

            document = compose(name, *_blocks(file, format, attached))
    check_length(name, len(document))
    if not document.strip():
        raise InputError(f"{name} has no text.")
    return document


def _blocks(
    file: UnreadFile, format: Format, attached: list[UnreadFile]
) -> tuple[list["Block"], list[str]]:
    name, content = file.name, file.content
    if format == "Word file":
        from .word import word_blocks

        return word_blocks(name, content, _MergedFiles())
    if format == "web page":
        from .web_page import html_blocks

        return html_blocks(name, content, file.charset)
    from .mail import Mail

    if content.startswith(_OLD_OFFICE):
        from .outlook import as_mail

        content = as_mail(name, content)
    mail = Mail(name, content)
    attached += mail.attachments
    return mail.blocks, mail.notes


class _MergedFiles:
    """Reads the files that a Word file holds as parts of its text. They share one limit."""

    def __init__(self) -> None:
        self._bytes_left = MAX_UNPACKED_BYTES

    def __call__(self, name: str, content: bytes) -> tuple[list["Block"], list[str]]:
        from .mail import Mail
        from .outlook import rtf_text
        from .web_page import html_blocks
        from .word import word_blocks

        if content.startswith(_RTF):
            return [rtf_text(content).strip()], []
        format = format_of(name, content)
        with _as_damage(name, format):
            if format == "Word file":
                members = open_archive(name, content).infolist()
                self._bytes_left -= sum(member.file_size for member in members)
                if self._bytes_left < 0:
                    raise InputError(f"{name} is too large.")
                return word_blocks(name, content, self)
            if format == "e-mail":  # a web page in one file
                page = Mail(name, content, with_headers=False)
                return page.blocks, page.notes
            if format not in ("web page", "text") or name.endswith(".xml"):
                raise InputError(f"{name} is in a format that is not read there.")
            if format == "web page" or content.lstrip().startswith(b"<"):
                return html_blocks(name, content, None)
            text, notes = decode(name, content)
            return [text.strip()], notes


def _zipped_format(name: str, content: bytes, named: Format | None) -> Format:
    with _as_damage(name, named or "zip file"):
        members = open_archive(name, content).infolist()
    if any(member.flag_bits & 1 for member in members):
        raise encrypted(name)
    folders = {member.filename.replace("\\", "/").partition("/")[0] for member in members}
    if known := folders & _ZIPPED.keys():
        return _ZIPPED[min(known)]
    raise InputError(
        f"{name} is a zip file, but not a Word file or a workbook.",
        advice="Unpack it, or save it as PDF, .docx or .xlsx.",
    )


def _refuse_what_is_not_read(name: str, content: bytes) -> None:
    if not content:
        raise InputError(f"{name} is empty.")
    if _OTHER_PICTURE.match(content):
        raise InputError(
            f"{name} is a picture of a kind that is not read.",
            advice="Save it as JPEG, PNG, WebP or PDF.",
        )
    if content.startswith(_OLD_OFFICE) and "EncryptedPackage".encode("utf-16-le") in content:
        raise encrypted(name)
    if content.startswith((_OLD_OFFICE, _RTF)):
        raise InputError(
            f"{name} is in an older Office format (.doc, .xls or .rtf), which is not read.",
            advice="Save it as .docx, .xlsx or PDF.",
        )


@contextmanager
def _as_damage(name: str, format: str) -> Iterator[None]:
    """Parsers answer a broken file with every kind of exception."""
    try:
        yield
    except (InputError, UnavailableError):
        raise
    except ImportError as error:
        raise UnavailableError(
            f"The library for this kind of file, {error.name}, could not be fetched.",
            advice="Check the connection, and try again.",
        ) from error
    except Exception as error:
        detail = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        raise InputError(
            f"{name} is a damaged {format} ({detail}).", advice="Open it and save it again."
        ) from error
