"""Joins the readers of files to the browser, which fetches their libraries and has the worker."""

import asyncio
import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from ._browser.files import answer_page, has_worker, load_library, read_blob, read_in_worker
from ._core.errors import InputError
from ._documents.document import Document
from ._documents.readers.formats import LIBRARIES, UnreadFile, format_of, read
from ._documents.readers.limits import MAX_NESTING, check_length, check_size
from ._runtime.backend import OnProgress
from ._runtime.engine import report_progress

_SECONDS_BETWEEN_PAUSES = 0.03
# Up to this size, what needs no library and no unpacking is read sooner than a worker starts.
_QUICK_BYTES = 100_000


async def read_document(
    source: Any, *, name: str | None = None, on_progress: OnProgress | None = None
) -> Document:
    """Read a PDF, a Word file, a workbook, an e-mail, a web page or plain text.

    In a page, a worker does the long work. Cancel the task to stop it.

    Args:
        source: Bytes, a browser `File` or `Blob`, a path, or a file opened in binary mode.
        name: The file's name, if `source` has none. It goes into errors, and helps to tell the
            format.
        on_progress: Called with the share that has been read, from 0 to 1.

    Returns:
        The document, which every call that takes a text accepts.

    Raises:
        InputError: The file has no text, or is encrypted, damaged, too large or of another format.
        UnavailableError: The library for its format could not be fetched.
        TypeError: `source` is not a file.

    Example:
        >>> document = await pagelm.read_document(data, name="invoice.pdf")
        >>> bill = await model.extract(document, Bill)
    """
    reported = 0.0

    def advance(fraction: float) -> None:
        nonlocal reported
        if reported < fraction < 1:
            report_progress(on_progress, reported := fraction)

    file = await _opened(source, name)
    report_progress(on_progress, 0.0)
    document = await _read(file, advance)
    report_progress(on_progress, 1.0)
    return document


async def read_for_page(job: Any, emit: OnProgress) -> Any:
    """What web/file-reader-worker.js calls."""
    return await answer_page(_read, job, emit)


async def _read(file: UnreadFile, advance: OnProgress, depth: int = 0) -> Document:
    format = format_of(file.name, file.content)
    is_quick = format in ("text", "web page", "e-mail") and len(file.content) <= _QUICK_BYTES
    if not is_quick and has_worker() and (done := await read_in_worker(file, advance, depth)):
        return done
    if format in LIBRARIES:
        await load_library(LIBRARIES[format])
    attached: list[UnreadFile] = []
    steps, paused = read(file, format, attached), 0.0
    while True:
        try:
            advance(next(steps))
        except StopIteration as end:
            return await _with_attachments(end.value, attached, depth)
        if time.monotonic() - paused > _SECONDS_BETWEEN_PAUSES:
            await asyncio.sleep(0)
            paused = time.monotonic()


async def _with_attachments(document: Document, files: list[UnreadFile], depth: int) -> Document:
    """A logo or a scan that cannot be read is no reason to refuse the e-mail that it came in."""
    attachments, notes, length = [], list(document.notes), len(document)
    for file in files:
        try:
            if depth == MAX_NESTING:
                raise InputError(f"{file.name} is inside more than {MAX_NESTING} e-mails.")
            attachments.append(await _read(file, lambda _: None, depth + 1))
        except InputError as error:
            notes.append(f"An attachment was not read: {error.cause}")
        else:
            check_length(document.name, length := length + len(attachments[-1]))
    return replace(document, attachments=tuple(attachments), notes=tuple(notes))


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
