"""An open PDF and its pages."""

import functools
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from pagelm._core.errors import InputError, PasswordError
from pagelm._core.history.messages import Image

from .engine import Pdfium

_WRONG_PASSWORD, _UNKNOWN_SECURITY = 4, 5
_WITH_ANNOTATIONS, _AS_RGB = 0x01, 0x10
_FLATTENED = 1
_BGR, _WHITE = 2, 0xFFFFFFFF
# More than FPDF_FORMFILLINFO has, all of it empty but for the version.
_FORM_INFO = struct.pack("<i", 1).ljust(512, b"\0")

# Left, top, right and bottom, in points from the top left corner of the page as it is shown.
Rectangle = tuple[float, float, float, float]


class Api:
    """PDFium's functions as attributes, and ways to call those that answer through a pointer."""

    def __init__(self, engine: Pdfium, cleanup: ExitStack) -> None:
        self.engine, self._cleanup = engine, cleanup
        self._answer = self.keep(bytes(32))

    def __getattr__(self, name: str) -> Callable[..., Any]:
        setattr(self, name, function := self.engine.function(name))
        return function

    def keep(self, content: bytes) -> int:
        """A pointer that lasts as long as the file is open."""
        self._cleanup.callback(self.engine.free, pointer := self.engine.allocate(content))
        return pointer

    def floats(
        self, function: Callable[..., Any], handle: int, count: int, *, apart: bool = False
    ) -> tuple[float, ...]:
        """What it writes to one pointer, or to one for each. They are 0 if it fails."""
        if not function(handle, *range(self._answer, self._answer + 4 * count, 4 if apart else 32)):
            return (0.0,) * count
        return struct.unpack(f"<{count}f", self.engine.read(self._answer, 4 * count))

    def string(self, function: Callable[..., int], *given: int, encoding: str = "utf-16-le") -> str:
        """What it writes to a buffer, after it has said how large that must be."""
        size = function(*given, 0, 0)
        pointer = self.engine.allocate(bytes(size + 2))
        function(*given, pointer, size)
        content = self.engine.read(pointer, size)
        self.engine.free(pointer)
        return content.decode(encoding, "replace").rstrip("\0")

    def mark_text(self, mark: int, key: int, buffer: int, size: int) -> int:
        """FPDFPageObjMark_GetParamBlobValue, in the shape that `string` takes."""
        if not self.FPDFPageObjMark_GetParamBlobValue(mark, key, buffer, size, self._answer):
            return 0
        return int.from_bytes(self.engine.read(self._answer, 4), "little")


class PdfFile:
    def __init__(self, api: Api, name: str, handle: int, form: int) -> None:
        self.api, self.name, self.handle, self.form = api, name, handle, form
        self.page_count: int = api.FPDF_GetPageCount(handle)
        # A pointer to the name of a dictionary's entry.
        self.key = functools.cache(lambda name: api.keep(f"{name}\0".encode()))

    @contextmanager
    def page(self, number: int) -> Iterator["Page | None"]:
        """None if the page is damaged."""
        if not (handle := self.api.FPDF_LoadPage(self.handle, number - 1)):
            yield None
            return
        page = Page(self, number, handle)
        try:
            yield page
        finally:
            page.close()


@contextmanager
def open_pdf(engine: Pdfium, name: str, content: bytes, password: str | None) -> Iterator[PdfFile]:
    with ExitStack() as cleanup:
        api = Api(engine, cleanup)
        data = api.keep(content)
        # A file that only forbids printing or editing opens with the empty password.
        for attempt in dict.fromkeys((password or "", "")):
            secret = api.keep(attempt.encode(errors="replace") + b"\0")
            if handle := api.FPDF_LoadMemDocument(data, len(content), secret):
                break
        else:
            raise _refusal(name, api.FPDF_GetLastError(), password)
        cleanup.callback(api.FPDF_CloseDocument, handle)
        form = api.FPDFDOC_InitFormFillEnvironment(handle, api.keep(_FORM_INFO))
        cleanup.callback(api.FPDFDOC_ExitFormFillEnvironment, form)
        yield PdfFile(api, name, handle, form)


def _refusal(name: str, code: int, password: str | None) -> InputError:
    if code == _WRONG_PASSWORD:
        why = "that is not its password" if password else "needs its password"
        return PasswordError(f"{name} is encrypted, and {why}.", advice="Give it as password=.")
    if code == _UNKNOWN_SECURITY:
        return InputError(
            f"{name} is encrypted with a certificate or a plug-in.",
            advice="Open it, and print it to a new PDF.",
        )
    return damaged(name)


def damaged(name: str) -> InputError:
    return InputError(f"{name} is a damaged PDF.", advice="Open it and save it again.")


class Page:
    def __init__(self, file: PdfFile, number: int, handle: int) -> None:
        self.file, self.api, self.number, self.handle = file, file.api, number, handle
        self.api.FORM_OnAfterLoadPage(handle, file.form)
        left, top, right, bottom = self.api.floats(self.api.FPDF_GetPageBoundingBox, handle, 4)
        self.quarter_turns: int = self.api.FPDFPage_GetRotation(handle) % 4
        self._turn = (1, 1j, -1, -1j)[self.quarter_turns]
        one, other = complex(left, -top) * self._turn, complex(right, -bottom) * self._turn
        self._corner = complex(min(one.real, other.real), min(one.imag, other.imag))
        self.width, self.height = abs((other - one).real) or 1, abs((other - one).imag) or 1

    def close(self) -> None:
        self.api.FORM_OnBeforeClosePage(self.handle, self.file.form)
        self.api.FPDF_ClosePage(self.handle)

    def flatten(self) -> None:
        """Make the annotations that are not hidden part of what the page draws."""
        if self.api.FPDFPage_Flatten(self.handle, 0) == _FLATTENED:
            self.close()
            self.handle = self.api.FPDF_LoadPage(self.file.handle, self.number - 1)

    def shown(self, x: float, y: float) -> complex:
        """A point of the PDF's own, as it is on the page that a viewer shows."""
        return complex(x, -y) * self._turn - self._corner

    def rectangle(self, x: float, y: float, other_x: float, other_y: float) -> Rectangle:
        one, other = self.shown(x, y), self.shown(other_x, other_y)
        left, right = sorted((one.real, other.real))
        top, bottom = sorted((one.imag, other.imag))
        return left, top, right, bottom

    def render(self, width: int, height: int, *, annotations: bool = True) -> Image:
        api = self.api
        if not (bitmap := api.FPDFBitmap_CreateEx(width, height, _BGR, 0, 0)):
            raise InputError(f"There is not enough memory to draw a page of {self.file.name}.")
        try:
            api.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, _WHITE)
            flags = _AS_RGB | (_WITH_ANNOTATIONS if annotations else 0)
            api.FPDF_RenderPageBitmap(bitmap, self.handle, 0, 0, width, height, 0, flags)
            if annotations:
                api.FPDF_FFLDraw(self.file.form, bitmap, self.handle, 0, 0, width, height, 0, flags)
            stride = api.FPDFBitmap_GetStride(bitmap)
            pixels = api.engine.read(api.FPDFBitmap_GetBuffer(bitmap), stride * height)
        finally:
            api.FPDFBitmap_Destroy(bitmap)
        return _png([pixels[at : at + 3 * width] for at in range(0, len(pixels), stride)], width)


def _png(rows: list[bytes], width: int) -> Image:
    """A page has no imaging library, and a PNG is little more than its rows compressed."""
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, len(rows), 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(b"\0".join([b"", *rows]), 1),
        b"IEND",
    )
    framed = ((len(each) - 4).to_bytes(4) + each + zlib.crc32(each).to_bytes(4) for each in chunks)
    return Image(b"\x89PNG\r\n\x1a\n" + b"".join(framed), "image/png")
