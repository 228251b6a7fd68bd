"""The files of ELD, the library that names a text's language in a page."""

from pathlib import Path

from pagelm._site.cache import Progress
from pagelm._site.vendor import npm_install

DETECTOR = {"eld": "2.1.1"}
# Its larger tables are hardly better, and up to five times the download.
_FILES = ("*.js", "*/*extrasmall.js")


def detector_files(on_progress: Progress) -> dict[str, Path]:
    source = npm_install(DETECTOR, on_progress) / "eld/src"
    files = (file for pattern in _FILES for file in sorted(source.glob(pattern)))
    return {f"eld/{file.relative_to(source).as_posix()}": file for file in files}
