"""Which format a file has, and reading it in that format."""

import io
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from pagelm._core.errors import InputError
from pagelm._documents.decoding import notes_on, open_text
from pagelm._documents.document import Document

from .limits import check_length, check_size, encrypted, open_archive

Format = Literal["PDF", "picture", "Word file", "workbook", "e-mail", "web page", "text"]
LIBRARIES: dict[Format, str] = {"workbook": "openpyxl"}

_ZIPPED: dict[str, Format] = {"word": "Word file", "xl": "workbook"}
_BY_SUFFIX: dict[str, Format] = {
    "pdf": "PDF",
    "docx": "Word file",
    "xlsx": "workbook",
    "xlsm": "workbook",
    "eml": "e-mail",
    **dict.fromkeys(("html", "htm", "xhtml"), "web page"),
    **dict.fromkeys(("txt", "md", "csv", "tsv", "json", "jsonl", "log"), "text"),
}
_HTML = re.compile(rb"(?is)(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype html|html)\b")
_MAIL_HEADERS = re.compile(rb"(?:From .*\n)?(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+)++")
_ONLY_IN_MAIL = re.compile(rb"(?im)^(MIME-Version|Message-ID|Received):")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP", re.S)
_OTHER_PICTURE = re.compile(rb"GIF8[79]a|II\*\0|MM\0\*|....ftyp(?:hei|mif1|avif)|BM....\0{4}", re.S)


@dataclass(frozen=True)
class UnreadFile:
    """`charset` is what the e-mail that the file came in says of it."""

    name: str
    content: bytes
    charset: str | None = None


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
    _refuse_what_is_not_read(name, content)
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
    """Yields the share that is done. An e-mail's files are added to `attached`."""
    # Each reader is imported here, so that a start does not wait for it.
    name, content = file.name, file.content
    with _as_damage(name, format):
        if format == "workbook":
            from .workbook import read_workbook

            document = yield from read_workbook(name, content)
        elif format == "Word file":
            from .word import read_word

            document = read_word(name, content)
        elif format == "e-mail":
            from .mail import read_mail

            document, files = read_mail(name, content)
            attached += (UnreadFile(*each) for each in files)
        else:
            document = _read_text(file, is_html=format == "web page")
    check_length(name, len(document))
    if not document.strip():
        raise InputError(f"{name} has no text.")
    return document


def _read_text(file: UnreadFile, *, is_html: bool) -> Document:
    from .web_page import declared_charset, html_text

    declared = file.charset or (declared_charset(file.content) if is_html else None)
    opened = open_text(file.name, io.BytesIO(file.content), declared)
    text, notes = opened.read(), notes_on(opened, declared)
    return Document(html_text(text) if is_html else text, file.name, notes=notes)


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
    if content.startswith((_OLD_OFFICE, b"{\\rtf")):
        raise InputError(
            f"{name} is in an older Office format (.doc, .xls, .msg or .rtf), which is not read.",
            advice="Save it as .docx, .xlsx, .eml or PDF.",
        )


@contextmanager
def _as_damage(name: str, format: str) -> Iterator[None]:
    """Parsers answer a broken file with every kind of exception."""
    try:
        yield
    except (InputError, ImportError):
        raise
    except Exception as error:
        detail = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        raise InputError(
            f"{name} is a damaged {format} ({detail}).", advice="Open it and save it again."
        ) from error
