"""Gives the readers of PDFs and pictures the engines that a page or CPython has."""

import inspect
import sys
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from ._browser import page_engines
from ._browser.files import Caller, off_the_page
from ._core.history.messages import Image
from ._documents.document import Document
from ._documents.readers.formats import Format, UnreadFile, format_of
from ._documents.readers.pdf.engine import Pdfium
from ._documents.recognition import Recognize, RecognizedWord, Recognizer
from ._runtime.backend import OnProgress
from ._runtime.waiting import Pacer

# The readers are imported when a file needs them, so that a start does not wait for them.
if TYPE_CHECKING:
    from ._documents.readers.picture import Fit


def recognition(
    recognizer: Recognizer | None, languages: Sequence[str] | None, advance: OnProgress
) -> Recognize | None:
    """The caller's own recognizer, or else the site's. CPython has none."""

    async def with_own(own: Recognizer, image: Image, _shares: object) -> list[RecognizedWord]:
        found = own(image, tuple(languages or ("en",)))
        words = list(await found if inspect.isawaitable(found) else found)
        if not all(isinstance(word, RecognizedWord) for word in words):
            raise TypeError("A recognizer must give a RecognizedWord for each word.")
        return words

    async def with_the_sites(image: Image, shares: tuple[float, float]) -> list[RecognizedWord]:
        start, end = shares
        return await page_engines.recognize(
            image, languages, lambda share: advance(start + (end - start) * share)
        )

    if recognizer:
        return partial(with_own, recognizer)
    return with_the_sites if sys.platform == "emscripten" else None


async def read_pages(
    file: UnreadFile, format: Format, password: str | None, caller: Caller
) -> Document:
    from ._documents.readers.pages.scans import Helpers

    pause = Pacer()

    async def advance(share: float) -> None:
        caller.advance(share)
        await pause()

    helpers = Helpers(advance, caller.recognize)
    if format == "picture":
        from ._documents.readers.picture import read_picture

        return await read_picture(_fit(), file.name, file.content, helpers)
    from ._documents.readers.pdf.reader import read_pdf

    return await read_pdf(await _pdfium(), file.name, file.content, password, helpers)


async def render_page(
    name: str, content: bytes, password: str | None, page: int, width: int
) -> Image:
    work = partial(_render, name, content, password, page, width)
    return await off_the_page("render", name, work, Caller())


async def _render(
    name: str, content: bytes, password: str | None, page: int, width: int, _caller: Caller
) -> Image:
    if format_of(name, content) == "picture":
        from ._documents.readers.picture import render_picture

        return await render_picture(_fit(), name, content, width)
    from ._documents.readers.pdf.reader import render_pdf

    return render_pdf(await _pdfium(), name, content, password, page, width)


async def _pdfium() -> Pdfium:
    if sys.platform == "emscripten":
        return await page_engines.PagePdfium.load()
    from ._documents.readers.pdf.native import NativePdfium

    return NativePdfium()


def _fit() -> "Fit":
    if sys.platform == "emscripten":
        return page_engines.fit
    from ._documents.readers.picture_native import fit

    return fit
