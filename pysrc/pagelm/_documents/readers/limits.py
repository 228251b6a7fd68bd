"""What is refused. A small file can stand for a great deal, so each stage has a limit."""

import io
import zipfile

from pagelm._core.errors import InputError

MAX_FILE_BYTES = 50 * 2**20
MAX_UNPACKED_BYTES = 100 * 2**20
MAX_CHARACTERS = 20_000_000
MAX_PAGES = 5_000
MAX_CELLS = 2_000_000
MAX_NESTING = 8
MAX_PIXELS = 80_000_000
# A picture is scaled down to these: what a browser can draw, and a page at 300 dots an inch.
LONGEST_SIDE = 16_000
DRAWN_PIXELS = 25_000_000
RECOGNIZED_PIXELS = 9_000_000


def encrypted(name: str) -> InputError:
    return InputError(f"{name} is encrypted.", advice="Save a copy without its password.")


def too_large(name: str, how: str) -> InputError:
    return InputError(f"{name} is too large: {how}.", advice="Split it up.")


def check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise too_large(name, f"it has {size / 2**20:.1f} MB, and the limit is 50 MB")


def check_length(name: str, characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise too_large(name, f"its text is over the limit of {MAX_CHARACTERS:,} characters")


def open_archive(name: str, content: bytes) -> zipfile.ZipFile:
    """zipfile never gives more of a member than its declared size, so that can be trusted."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    size = sum(member.file_size for member in archive.infolist())
    if size > MAX_UNPACKED_BYTES:
        raise too_large(name, f"it expands to {size / 2**20:.0f} MB, and the limit is 100 MB")
    return archive
