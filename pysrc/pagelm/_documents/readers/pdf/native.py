"""PDFium in CPython. web/readers/pdfium.js is its twin, and gives the same runs."""

import ctypes
import functools
import math
from collections.abc import Callable
from typing import Any

import pypdfium2.raw

from .engine import Run


@functools.cache
def _function(name: str) -> Callable[..., Any]:
    """It keeps the interpreter's lock, since PDFium must not run in two threads at once."""
    typed = getattr(pypdfium2.raw, name)
    result, *arguments = (
        ctypes.c_void_p if hasattr(each, "contents") or each is ctypes.c_char_p else each
        for each in (typed.restype, *typed.argtypes)
    )
    plain: Any = ctypes.cast(typed, ctypes.PYFUNCTYPE(result, *arguments))
    return (lambda *given: plain(*given) or 0) if result is ctypes.c_void_p else plain


class NativePdfium:
    def __init__(self) -> None:
        self._buffers: dict[int, object] = {}

    def function(self, name: str) -> Callable[..., Any]:
        return _function(name)

    def allocate(self, content: bytes) -> int:
        buffer = ctypes.create_string_buffer(content, len(content))
        self._buffers[pointer := ctypes.addressof(buffer)] = buffer
        return pointer

    def free(self, pointer: int) -> None:
        del self._buffers[pointer]

    def read(self, pointer: int, size: int) -> bytes:
        return ctypes.string_at(pointer, size)

    def runs(self, text_page: int) -> list[Run]:
        unicode, is_generated = _function("FPDFText_GetUnicode"), _function("FPDFText_IsGenerated")
        object_of, origin = _function("FPDFText_GetTextObject"), _function("FPDFText_GetCharOrigin")
        loose_box = _function("FPDFText_GetLooseCharBox")
        point, box = (ctypes.c_double * 2)(), (ctypes.c_float * 4)()
        x_at = ctypes.addressof(point)
        runs: list[list[Any]] = []
        before, last, drawn_by, first, start, end = 0, 0, None, 0.0, 0.0, 0.0
        for index in range(_function("FPDFText_CountChars")(text_page)):
            code = unicode(text_page, index)
            if code in (9, 10, 13, 32, 160):
                before = max(before, 1 if is_generated(text_page, index) else 2)
                continue
            is_new = drawn_by != (drawn_by := object_of(text_page, index))
            if is_new:
                size, cos, sin, angle, font = _style(text_page, index, drawn_by)
            origin(text_page, index, x_at, x_at + 8)
            loose_box(text_page, index, box)
            x, y = point
            left, top, right, bottom = box
            along = x * cos + y * sin
            reach = (right if cos > 0 else left) * cos + (top if sin > 0 else bottom) * sin
            is_again = code == last and 0 < along - start < min(size * 0.15, (end - start) / 2)
            if is_again and not is_new:  # Drawn twice, to look bold.
                continue
            if is_new or before or along < start or along - end > size / 10:
                runs.append(["", x, y, 0, size, angle, before, font])
                first = end = along
            before, last, start, end = 0, code, along, max(end, reach)
            runs[-1][0] += chr(code) if code < 0x110000 else "\ufffd"
            runs[-1][3] = end - first
        return list(map(tuple, runs))


def _style(text_page: int, index: int, drawn_by: int) -> tuple[float, float, float, float, int]:
    matrix = (ctypes.c_float * 6)()
    _function("FPDFText_GetMatrix")(text_page, index, matrix)
    size = _function("FPDFText_GetFontSize")(text_page, index)
    a, b, c, d = (each * size for each in matrix[:4])
    width = math.hypot(a, b) or 1
    font = _function("FPDFTextObj_GetFont")(drawn_by)
    return abs(a * d - b * c) / width, a / width, b / width, math.degrees(math.atan2(b, a)), font
