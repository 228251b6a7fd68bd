"""Reads a PDF page by page, and has the pages recognised that are pictures of text."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from pagelm._core.errors import InputError
from pagelm._core.history.messages import Image
from pagelm._documents.document import Document
from pagelm._documents.readers.limits import (
    DRAWN_PIXELS,
    LONGEST_SIDE,
    MAX_PAGES,
    RECOGNIZED_PIXELS,
    too_large,
)
from pagelm._documents.readers.pages.lines import Piece
from pagelm._documents.readers.pages.scans import (
    NEEDS_A_RECOGNIZER,
    Helpers,
    recognized_pieces,
    unless_typed,
)
from pagelm._documents.readers.pages.writer import PageWriter
from pagelm._documents.recognition import Recognize

from .annotations import annotations_of, pieces_of
from .content import Content, content_of, hide_text
from .engine import Pdfium
from .file import Page, PdfFile, damaged, open_pdf

# A scan is drawn at 300 dots an inch, if its page is of a usual size.
_SCAN_SCALE = 300 / 72
_FEWEST_SCAN_PIXELS = 2_000_000
# A scan may have a stamp or a footer typed on it. With more than this, its text has been typed.
_MOST_TYPED_CHARACTERS, _MOST_TYPED_LINES = 500, 8
# Shares of the page: pictures that may be a scan, and those that are more than a logo.
_MOST_OF_IT, _MORE_THAN_A_LOGO = 0.5, 0.12
_MOST_UNKNOWN = 0.08
_XFA_FORM = 2

_DAMAGED = "These pages are damaged, and were not read"
_NOT_RECOGNIZED = "These pages may be scans, and no recognizer was given to read them"
_NOTHING_RECOGNIZED = "No text was recognised in the pictures on these pages"
_RECOGNIZED = "The text of these pages was recognised from a picture, and may have mistakes"
_PICTURES = "These pages have large pictures, in which no text was looked for"
_UNKNOWN = "These pages have characters that the file does not name, which are shown as \ufffd"
_CROPPED = "Text that is cropped off these pages is left out"
_BLANK = "These pages are blank"
_COMMENTS = "The comments on these pages are left out"


async def read_pdf(
    engine: Pdfium, name: str, content: bytes, password: str | None, helpers: Helpers
) -> Document:
    writer = PageWriter(name)
    notes: dict[str, list[int]] = defaultdict(list)
    with open_pdf(engine, name, content, password) as file:
        if (count := file.page_count) > MAX_PAGES:
            raise too_large(name, f"it has {count:,} pages, and the limit is {MAX_PAGES:,}")
        for number in range(1, count + 1):
            with file.page(number) as page:
                if not page:
                    writer.add_page([], 1, 1)
                for note in await _read_page(page, writer, helpers) if page else [_DAMAGED]:
                    notes[note].append(number)
            await helpers.advance(number / count)
        others = list(_notes_on_the_file(file))
    if not writer.is_empty:
        return writer.document(
            [*(f"{note}: {_listed(on)}." for note, on in notes.items()), *others]
        )
    if _DAMAGED in notes or not count:
        raise damaged(name)
    if _NOT_RECOGNIZED in notes:
        raise InputError(f"{name} has no text. It is a scan.", advice=NEEDS_A_RECOGNIZER)
    tried = " that could be recognised" if _NOTHING_RECOGNIZED in notes else ""
    raise InputError(f"{name} has no text{tried}.")


def render_pdf(
    engine: Pdfium, name: str, content: bytes, password: str | None, number: int, width: int
) -> Image:
    with open_pdf(engine, name, content, password) as file, file.page(number) as page:
        if not page:
            raise InputError(f"Page {number} of {name} is damaged.")
        return page.render(*_size(page, width / page.width, DRAWN_PIXELS))


def _notes_on_the_file(file: PdfFile) -> Iterator[str]:
    if file.api.FPDFDoc_GetAttachmentCount(file.handle) > 0:
        yield "The files that are attached to it are not read."
    if file.api.FPDF_GetFormType(file.handle) == _XFA_FORM:
        yield "It is an XFA form, whose fields are not read. Print it to a new PDF."


async def _read_page(page: Page, writer: PageWriter, helpers: Helpers) -> list[str]:
    """Adds it to `writer`, and gives the notes that hold for it."""
    annotations, content = annotations_of(page), content_of(page)
    notes = [_COMMENTS] if annotations.has_comments else []
    notes += [_CROPPED] if content.is_cropped else []
    pieces = content.pieces
    text = "".join([piece.text for piece in pieces])
    is_garbled = text.count("\ufffd") > max(_MOST_UNKNOWN * len(text), 3)
    covered = _covered(page, content)
    is_scan = _is_scan(content, covered)
    if helpers.recognize and is_garbled:
        if found := await _recognized(page, helpers.recognize):
            pieces, text = found, ""
            notes.append(_RECOGNIZED)
    elif helpers.recognize and is_scan:
        hide_text(page, content)
        found = unless_typed(await _recognized(page, helpers.recognize), pieces)
        notes.append(_RECOGNIZED if found else _NOTHING_RECOGNIZED)
        pieces = found + pieces
    elif is_scan:
        notes.append(_NOT_RECOGNIZED)
    elif not (pieces or annotations.typed):
        notes.append(_BLANK)
    elif _MORE_THAN_A_LOGO < covered < 0.9:  # One that fills the page is its background.
        notes.append(_PICTURES)
    if "\ufffd" in text:
        notes.append(_UNKNOWN)
    typed = list(pieces_of(annotations.typed, pieces, page.height))
    writer.add_page(pieces + typed, page.width, page.height)
    return notes


async def _recognized(page: Page, recognize: Recognize) -> list[Piece]:
    width, height = _size(page, _scan_scale(page), RECOGNIZED_PIXELS)
    shares = ((page.number - 1) / page.file.page_count, page.number / page.file.page_count)
    words = await recognize(page.render(width, height, annotations=False), shares)
    return recognized_pieces(words, page.width / width)


def _is_scan(content: Content, covered: float) -> bool:
    if not (typed := content.pieces):  # Its letters may be drawn as shapes, too.
        return not content.is_blank
    if covered <= _MORE_THAN_A_LOGO:
        return False
    if covered > _MOST_OF_IT:
        typed = [piece for piece in typed if _is_on(piece, content)]
    return (
        sum(len(piece.text) for piece in typed) <= _MOST_TYPED_CHARACTERS
        or len({round(piece.baseline) for piece in typed}) <= _MOST_TYPED_LINES
    )


def _is_on(piece: Piece, content: Content) -> bool:
    return any(
        left <= piece.left <= right and top <= piece.baseline <= bottom
        for left, top, right, bottom in content.pictures[:100]
    )


def _covered(page: Page, content: Content) -> float:
    """The share of the page that its pictures take. A scan may be stored in strips."""
    area = sum(
        max(min(right, page.width) - max(left, 0), 0) * max(min(end, page.height) - max(top, 0), 0)
        for left, top, right, end in content.pictures
    )
    return area / (page.width * page.height)


def _scan_scale(page: Page) -> float:
    return max(_SCAN_SCALE, math.sqrt(_FEWEST_SCAN_PIXELS / (page.width * page.height)))


def _size(page: Page, scale: float, most_pixels: int) -> tuple[int, int]:
    width, height = page.width, page.height
    scale = min(scale, math.sqrt(most_pixels / width / height), LONGEST_SIDE / max(width, height))
    return max(round(width * scale), 1), max(round(height * scale), 1)


def _listed(pages: list[int]) -> str:
    """Such as "1, 3 to 7"."""
    stretches = groupby(enumerate(pages), lambda each: each[1] - each[0])
    numbers = ([page for _, page in stretch] for _, stretch in stretches)
    return ", ".join(
        f"{each[0]} to {each[-1]}" if len(each) > 2 else ", ".join(map(str, each))
        for each in numbers
    )
