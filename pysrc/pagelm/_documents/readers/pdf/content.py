"""The text and the pictures that a page draws."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from pagelm._documents.readers.pages.lines import NO_SPACE, SPACE, Piece

from .file import Page, Rectangle

_TEXT, _IMAGE, _FORM = 1, 3, 5
_NOT_DRAWN = 3
_BOLD = re.compile("bold|black|heavy|demi|cmbx", re.I)
# PDFium writes U+0002 for a hyphen at the end of a line.
_HYPHENS = str.maketrans("\2\xad\ufffe", "---")
_UNKNOWN = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff]")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
# The ligatures of lam and alef come in either order. Like all else, they must be as they are seen.
_AS_SEEN = {f"\u0644{alef}": f"{alef}\u0644" for alef in "\u0622\u0623\u0625\u0627"}

Matrix = tuple[float, ...]


@dataclass
class Content:
    pieces: list[Piece] = field(default_factory=list)
    pictures: list[Rectangle] = field(default_factory=list)
    text_objects: list[int] = field(default_factory=list)
    is_blank: bool = True
    is_cropped: bool = False


def content_of(page: Page) -> Content:
    api = page.api
    pieces = list(_pieces(page))
    content = Content(shown := _within_the_crop(page, pieces), is_cropped=len(shown) < len(pieces))
    count = api.FPDFPage_CountObjects(page.handle)
    content.is_blank = count <= 0
    _add_objects(
        page, [api.FPDFPage_GetObject(page.handle, at) for at in range(count)], [], content
    )
    return content


def _within_the_crop(page: Page, pieces: list[Piece]) -> list[Piece]:
    """A sheet may be cropped to each of its halves in turn. What only runs off a page is kept."""
    api = page.api
    crop, sheet = (
        api.floats(box, page.handle, 4, apart=True)
        for box in (api.FPDFPage_GetCropBox, api.FPDFPage_GetMediaBox)
    )
    if not any(crop) or crop == sheet:
        return pieces
    return [
        each
        for each in pieces
        if -each.size < each.baseline < page.height + each.size
        and each.right > 0
        and each.left < page.width
    ]


def hide_text(page: Page, content: Content) -> None:
    for each in content.text_objects:
        page.api.FPDFTextObj_SetTextRenderMode(each, _NOT_DRAWN)


def _pieces(page: Page) -> Iterator[Piece]:
    api = page.api
    text_page = api.FPDFText_LoadPage(page.handle)
    try:
        runs = api.engine.runs(text_page)
    finally:
        api.FPDFText_ClosePage(text_page)
    is_bold = {
        font: bool(_BOLD.search(api.string(api.FPDFFont_GetBaseFontName, font, encoding="latin-1")))
        for font in {run[-1] for run in runs}
    }
    turned, shown = 90 * page.quarter_turns, page.shown
    for text, x, y, length, size, angle, before, font in runs:
        if not text.isprintable():
            text = _printable(text)
        if text and size > 0:
            text = _AS_SEEN.get(text, text)
            start = shown(x, y)
            left, angle = start.real, (turned - angle) % 360
            yield Piece(text, left, left + length, start.imag, size, angle, before, is_bold[font])


def _printable(text: str) -> str:
    """A glyph that the file gives no character for must not join its neighbours unseen."""
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = _UNKNOWN.sub("\ufffd", _INVISIBLE.sub("", text).translate(_HYPHENS))
    return " ".join(text.split())


def _add_objects(page: Page, objects: list[int], forms: list[Matrix], content: Content) -> None:
    """`forms` are the matrices of the form objects that they are in, the innermost first."""
    api = page.api
    for each in objects:
        kind = api.FPDFPageObj_GetType(each)
        if kind == _IMAGE:
            left, bottom, right, top = api.floats(api.FPDFPageObj_GetBounds, each, 4, apart=True)
            corners = (*_placed(left, bottom, forms), *_placed(right, top, forms))
            content.pictures.append(page.rectangle(*corners))
        elif kind == _FORM:
            inner = range(api.FPDFFormObj_CountObjects(each))
            inside = [api.floats(api.FPDFPageObj_GetMatrix, each, 6), *forms]
            _add_objects(
                page, [api.FPDFFormObj_GetObject(each, at) for at in inner], inside, content
            )
        elif kind == _TEXT:
            content.text_objects.append(each)
            for at in range(api.FPDFPageObj_CountMarks(each)):
                mark = api.FPDFPageObj_GetMark(each, at)
                if api.mark_text(mark, page.file.key("ActualText"), 0, 0):
                    _add_actual_text(page, each, mark, forms, content.pieces)


def _add_actual_text(
    page: Page, text_object: int, mark: int, forms: list[Matrix], pieces: list[Piece]
) -> None:
    """PDFium passes over a glyph without an outline, even if the file says what it stands for."""
    api = page.api
    left, _, right, _ = api.floats(api.FPDFPageObj_GetBounds, text_object, 4, apart=True)
    if right - left > 0.01:
        return
    raw = api.string(api.mark_text, mark, page.file.key("ActualText"), encoding="latin-1")
    is_unicode = raw.startswith("\xfe\xff")
    text = (raw + "\0" * (len(raw) % 2)).encode("latin-1").decode("utf-16") if is_unicode else raw
    x, y = api.floats(api.FPDFPageObj_GetMatrix, text_object, 6)[4:]
    start = page.shown(*_placed(x, y, forms))
    beside = [each for each in pieces if abs(each.baseline - start.imag) < each.size / 4]
    if not (text := _printable(text)) or not beside:
        return
    size = beside[0].size
    for each in beside:
        if abs(each.left - start.real) < size / 20 and each.text == text:
            pieces.remove(each)  # Some versions of it give the text, but no width.
    after = [
        each.left for each in beside if each.left > start.real + size / 20 and each.before != SPACE
    ]
    end = min([start.real + 0.6 * size * len(text), *after])
    pieces.append(Piece(text, start.real, end, start.imag, size, before=NO_SPACE))


def _placed(x: float, y: float, forms: list[Matrix]) -> tuple[float, float]:
    for a, b, c, d, e, f in forms:
        x, y = a * x + c * y + e, b * x + d * y + f
    return x, y
