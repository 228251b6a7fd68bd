"""Joins the readers of files to the browser, which fetches their libraries and has the worker."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ._browser.files import Caller, load_library, off_the_page, read_blob
from ._core.errors import InputError
from ._documents.document import Document
from ._documents.readers.formats import Format, UnreadFile, format_of, read
from ._documents.readers.limits import MAX_NESTING, check_length, check_size
from ._documents.recognition import Recognizer
from ._read_pages import read_pages, recognition, render_page
from ._runtime.backend import OnProgress
from ._runtime.engine import report_progress
from ._runtime.waiting import Pacer

# A document knows nothing of pages and workers, so it is told how it is drawn.
Document._render_page = staticmethod(render_page)

_PAGED = ("PDF", "picture")
_LOGO_BYTES = 15_000


async def read_document(
    source: Any,
    *,
    name: str | None = None,
    password: str | None = None,
    languages: Sequence[str] | None = None,
    recognizer: Recognizer | None = None,
    on_progress: OnProgress | None = None,
) -> Document:
    """Read a PDF, a picture, a Word file, a workbook, e-mails, a web page or plain text.

    In a page, a worker does the long work. Cancel the task to stop it.

    Args:
        source: Bytes, a browser `File` or `Blob`, a path, or a file opened in binary mode.
        name: The file's name, if `source` has none. It goes into errors, and helps to tell the
            format.
        password: That of an encrypted PDF.
        languages: Those of a picture or a scan, as tags such as "de". In a page they are by default
            all that the site has.
        recognizer: What finds the words in pictures and scans. A page has its own, and CPython has
            none. It is called with an `Image` and the languages, may be async, and gives a
            `RecognizedWord` for each word.
        on_progress: Called with the share that has been read, from 0 to 1.

    Returns:
        The document, which every call that takes a text accepts.

    Raises:
        PasswordError: The PDF needs a password, or another one.
        InputError: The file has no text, or is encrypted, damaged, too large or of another format.
        UnavailableError: The library or engine for its format could not be fetched.
        TypeError: `source` is not a file, or `languages` is not a list of tags.

    Example:
        >>> document = await pagelm.read_document(data, name="invoice.pdf")
        >>> bill = await model.extract(document, Bill)
    """
    reported = 0.0

    def advance(fraction: float) -> None:
        nonlocal reported
        if reported < fraction < 1:
            report_progress(on_progress, reported := fraction)

    if isinstance(languages, str):
        raise TypeError(f"languages must be a list, such as [{languages!r}].")
    file = await _opened(source, name)
    report_progress(on_progress, 0.0)
    caller = Caller(advance, recognition(recognizer, languages, advance))
    document = await _read(file, password, 0, caller)
    report_progress(on_progress, 1.0)
    return document


async def _read(file: UnreadFile, password: str | None, depth: int, caller: Caller) -> Document:
    format = format_of(file.name, file.content)
    if format in _PAGED:
        work = partial(read_pages, file, format, password)
        document = await off_the_page("read", file.name, work, caller)
        return replace(document, original=file.content, password=password)
    work = partial(_read_here, file, format, password, depth)
    return await off_the_page("read", file.name, work, caller)


async def _read_here(
    file: UnreadFile, format: Format, password: str | None, depth: int, caller: Caller
) -> Document:
    if format == "workbook":
        await load_library("openpyxl")
    attached: list[UnreadFile] = []
    steps, pause = read(file, format, attached), Pacer()
    while True:
        try:
            caller.advance(next(steps))
        except StopIteration as end:
            document = await _with_attachments(end.value, attached, password, depth, caller)
            return _as_mailbox(document) if format == "mailbox" else document
        await pause()


async def _with_attachments(
    document: Document, files: list[UnreadFile], password: str | None, depth: int, caller: Caller
) -> Document:
    """A file that cannot be read is no reason to refuse the e-mail that it came in."""
    attachments, unread, notes, length = [], [], list(document.notes), len(document)
    for done, file in enumerate(files):
        caller.advance(done / len(files))
        try:
            if depth == MAX_NESTING:
                raise InputError(f"{file.name} is inside more than {MAX_NESTING} e-mails.")
            if file.is_decoration and len(file.content) < _LOGO_BYTES:
                raise InputError(f"{file.name} is taken for a logo or a signature.")
            attachments.append(
                await _read(file, password, depth + 1, Caller(recognize=caller.recognize))
            )
        except InputError as error:
            notes.append(f"An attachment was not read: {error.cause}")
            unread += [(file.name, error)] * (not file.is_decoration)
        else:
            check_length(document.name, length := length + len(attachments[-1]))
    return replace(
        document, attachments=tuple(attachments), unread=tuple(unread), notes=tuple(notes)
    )


def _as_mailbox(box: Document) -> Document:
    """Its e-mails have been read as attachments."""
    if not (messages := box.attachments):
        raise InputError(f"{box.name} is damaged, or is not a mailbox: it has no e-mails.")
    notes = [f"An e-mail was not read: {error.cause}" for _, error in box.unread]
    notes += (f"{message.name}: {note}" for message in messages for note in message.notes)
    files = tuple(file for message in messages for file in message.attachments)
    text = "\n\n".join(messages)
    return replace(box, text=text, messages=messages, attachments=files, notes=tuple(notes))


async def _opened(source: Any, name: str | None) -> UnreadFile:
    if isinstance(source, str | os.PathLike):
        return _from_path(Path(source), name)
    name = name or os.path.basename(str(getattr(source, "name", ""))) or "The file"
    if hasattr(source, "arrayBuffer"):
        check_size(name, source.size)
        return UnreadFile(name, await read_blob(name, source))
    if hasattr(source, "byteLength"):  # JavaScript's bytes
        source = source.to_bytes()
    elif hasattr(source, "read"):
        source = source.read()
    if not isinstance(source, bytes | bytearray | memoryview):
        raise TypeError(f"source must be bytes, a File or a path, not {type(source).__name__}.")
    return UnreadFile(name, bytes(source))


def _from_path(path: Path, name: str | None) -> UnreadFile:
    name = name or path.name[:200]
    try:
        if not path.is_file():
            raise InputError(f"{name} cannot be read: there is no such file.")
        check_size(name, path.stat().st_size)
        return UnreadFile(name, path.read_bytes())
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from None
