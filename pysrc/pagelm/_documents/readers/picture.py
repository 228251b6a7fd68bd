"""A photo or a scan, as one page of recognised text."""

import struct
from collections.abc import Awaitable, Callable

from pagelm._core.errors import InputError
from pagelm._core.history.messages import Image
from pagelm._documents.document import Document

from .limits import DRAWN_PIXELS, LONGEST_SIDE, MAX_PIXELS, RECOGNIZED_PIXELS
from .pages.scans import NEEDS_A_RECOGNIZER, Helpers, recognized_pieces
from .pages.writer import PageWriter

# From a file, a media type to write, and the most width, height and pixels, it makes the picture
# as a viewer shows it, with its width and height. It raises ValueError for a damaged file.
Fit = Callable[[bytes, str, int, int, int], Awaitable[tuple[bytes, int, int]]]

_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


async def read_picture(fit: Fit, name: str, content: bytes, helpers: Helpers) -> Document:
    if not helpers.recognize:
        raise InputError(
            f"{name} is a picture, and nothing here recognises text.", advice=NEEDS_A_RECOGNIZER
        )
    image, width, height = await _fitted(fit, name, content, LONGEST_SIDE, RECOGNIZED_PIXELS)
    writer = PageWriter(name)
    writer.add_page(recognized_pieces(await helpers.recognize(image, (0, 1)), 1), width, height)
    if writer.is_empty:
        raise InputError(
            f"{name} has no text that could be recognised.",
            advice="If it shows text, take it again closer, sharper and in better light.",
        )
    return writer.document(())


async def render_picture(fit: Fit, name: str, content: bytes, width: int) -> Image:
    return (await _fitted(fit, name, content, width, DRAWN_PIXELS))[0]


async def _fitted(
    fit: Fit, name: str, content: bytes, most_width: int, most_pixels: int
) -> tuple[Image, int, int]:
    media_type = "image/jpeg" if content.startswith(b"\xff") else "image/png"
    try:
        if (pixels := _pixels(content)) > MAX_PIXELS:
            raise InputError(
                f"{name} is too large: it has {pixels / 1e6:.0f} megapixels, and the limit is "
                f"{MAX_PIXELS / 1e6:.0f}.",
                advice="Save it at a smaller size.",
            )
        data, width, height = await fit(content, media_type, most_width, LONGEST_SIDE, most_pixels)
    except InputError:
        raise
    except (ValueError, struct.error) as error:
        raise InputError(f"{name} is a damaged picture.", advice="Save it again.") from error
    return Image(data, media_type), width, height


def _pixels(content: bytes) -> int:
    """By its header. A browser tells the size only once it has decoded the whole picture."""
    width: int
    height: int
    if content.startswith(b"\x89PNG"):
        width, height = struct.unpack_from(">II", content, 16)
    elif content.startswith(b"\xff"):
        marker = at = 0
        while marker not in _JPEG_FRAMES:
            at = content.index(b"\xff", at)
            marker, length = struct.unpack_from(">xBH", content, start := at)
            at += {0xFF: 1, 0xD8: 2, 0: 2}.get(marker, 2 + length)
        height, width = struct.unpack_from(">HH", content, start + 5)
    elif content[12:16] == b"VP8X":
        width, height = (int.from_bytes(content[at : at + 3], "little") + 1 for at in (24, 27))
    elif content[12:16] == b"VP8L":
        (bits,) = struct.unpack_from("<I", content, 21)
        width, height = (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    else:
        width, height = (side & 0x3FFF for side in struct.unpack_from("<HH", content, 26))
    return width * height
