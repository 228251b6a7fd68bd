"""What was typed into a form or onto a page, which is no part of the page's own text."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pagelm._documents.readers.pages.lines import Piece

from .file import Page, Rectangle

_COMMENT, _FREE_TEXT, _STAMP, _WIDGET, _WATERMARK = 1, 3, 13, 20, 24
_CHECK_BOX, _RADIO_BUTTON, _COMBO_BOX, _LIST_BOX, _TEXT_FIELD = range(2, 7)
_HIDDEN, _NOT_SHOWN = 0x02, 0x20
_FONT_SIZE = re.compile(r"(\d+(?:\.\d*)?)\s+Tf")
_USUAL_SIZE = 10.0


@dataclass(frozen=True)
class Typed:
    """`name` is that of its field."""

    text: str
    place: Rectangle
    size: float
    name: str = ""


@dataclass
class Annotations:
    typed: list[Typed]
    has_comments: bool = False


def annotations_of(page: Page) -> Annotations:
    """Those that have text only in how they are drawn, such as stamps, become part of the page."""
    api, found = page.api, Annotations([])
    others, has_drawn_text = [], False
    for index in range(api.FPDFPage_GetAnnotCount(page.handle)):
        annotation = api.FPDFPage_GetAnnot(page.handle, index)
        kind = api.FPDFAnnot_GetSubtype(annotation)
        if api.FPDFAnnot_GetFlags(annotation) & (_HIDDEN | _NOT_SHOWN):
            kind = None
        typed = _typed(page, annotation, kind) if kind in (_FREE_TEXT, _WIDGET) else None
        found.has_comments |= kind == _COMMENT
        if typed:
            found.typed.append(typed)
        if not typed and kind in (_FREE_TEXT, _STAMP, _WATERMARK):
            has_drawn_text = True
        else:
            others.append(index)
        api.FPDFPage_CloseAnnot(annotation)
    if has_drawn_text:
        for index in others:
            annotation = api.FPDFPage_GetAnnot(page.handle, index)
            api.FPDFAnnot_SetFlags(annotation, _HIDDEN)
            api.FPDFPage_CloseAnnot(annotation)
        page.flatten()
    return found


def _typed(page: Page, annotation: int, kind: int) -> Typed | None:
    api, form = page.api, page.file.form
    name = ""
    if kind == _FREE_TEXT:
        text = api.string(api.FPDFAnnot_GetStringValue, annotation, page.file.key("Contents"))
    else:
        text = _value(page, annotation)
        name = api.string(api.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
        name = name or api.string(api.FPDFAnnot_GetFormFieldName, form, annotation)
        name = name or api.string(api.FPDFAnnot_GetStringValue, annotation, page.file.key("T"))
    if not text.strip():
        return None
    style = _FONT_SIZE.search(
        api.string(api.FPDFAnnot_GetStringValue, annotation, page.file.key("DA"))
    )
    place = page.rectangle(*api.floats(api.FPDFAnnot_GetRect, annotation, 4))
    return Typed(text, place, (style and float(style[1])) or _USUAL_SIZE, name)


def _value(page: Page, widget: int) -> str:
    api, form = page.api, page.file.form
    kind = api.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in (_CHECK_BOX, _RADIO_BUTTON):
        state = api.string(api.FPDFAnnot_GetStringValue, widget, page.file.key("AS"))
        is_on = state != "Off" if state else api.FPDFAnnot_IsChecked(form, widget)
        return "☒" if is_on else "☐"
    if kind in (_COMBO_BOX, _LIST_BOX):
        options = range(api.FPDFAnnot_GetOptionCount(form, widget))
        if chosen := [at for at in options if api.FPDFAnnot_IsOptionSelected(form, widget, at)]:
            labels = (api.string(api.FPDFAnnot_GetOptionLabel, form, widget, at) for at in chosen)
            return ", ".join(labels)
    if kind in (_COMBO_BOX, _LIST_BOX, _TEXT_FIELD):
        return api.string(api.FPDFAnnot_GetFormFieldValue, form, widget)
    # A field that its form does not list has only what stands in it.
    value = api.string(api.FPDFAnnot_GetStringValue, widget, page.file.key("V"))
    return "" if value == "Off" else value


def pieces_of(texts: list[Typed], printed: list[Piece], page_height: float) -> Iterator[Piece]:
    """A field that has no place on the page follows it."""
    margin, foot = min((each.left for each in printed), default=0), page_height
    for typed in texts:
        left, top, right, bottom = typed.place
        if left == right or top == bottom:
            top, foot = foot, foot + 1.2 * typed.size * len(typed.text.splitlines())
            typed = replace(typed, place=(margin, top, math.inf, foot))
        yield from _words(typed, printed)


def _words(typed: Typed, printed: list[Piece]) -> Iterator[Piece]:
    """They are spread over its place. A field with no words beside it is given its name."""
    left, top, right, bottom = typed.place
    size = typed.size
    lines = typed.text.strip().splitlines()
    beside = [each for each in printed if top < each.baseline - each.size / 3 < bottom]
    if typed.name and not beside:
        lines[0] = f"{typed.name}: {lines[0]}"
    is_one_line = len(lines) == 1 and bottom - top < 2.5 * size
    baseline = (top + bottom) / 2 + size / 3 if is_one_line else top + size
    if is_one_line and beside:
        baseline = min(beside, key=lambda each: abs(each.left - left)).baseline
    for line in lines:
        step = min(size / 2, (right - left) / max(len(line), 1))
        for word in re.finditer(r"\S+", line):
            start, end = (left + step * at for at in word.span())
            yield Piece(word[0], start, end, baseline, size, is_spelled=True)
        baseline += 1.2 * size
