"""A PDF's text layer, laid out as on the page."""

import io
import logging
import re
import textwrap
import unicodedata
from collections.abc import Generator, Iterator

from pypdf import PageObject, PdfReader
from pypdf.errors import DependencyError

from pagelm._core.errors import InputError
from pagelm._documents.document import Document

from .limits import MAX_PAGES, check_length, encrypted, too_large
from .pdf_forms import text_layers

_BETWEEN_PAGES = "\n\n"
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_NOT_TEXT = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff]")

# It logs every oddity that it copes with, which would otherwise go to the console as an error.
logging.getLogger("pypdf").addHandler(logging.NullHandler())


def read_pdf(name: str, content: bytes) -> Generator[float, None, Document]:
    try:
        reader = PdfReader(io.BytesIO(content))
        # A file that only forbids printing or editing opens with the empty password.
        if reader.is_encrypted and not reader.decrypt(""):
            raise encrypted(name)
        if (count := len(reader.pages)) > MAX_PAGES:
            raise too_large(name, f"it has {count:,} pages, and the limit is {MAX_PAGES:,}")
        texts, starts, length = [], [], 0
        for done, page in enumerate(reader.pages, 1):
            starts.append(length)
            texts.append(_page_text(page))
            check_length(name, length := length + len(texts[-1]) + len(_BETWEEN_PAGES))
            yield done / count
    except DependencyError:  # AES needs a compiled library, which a page cannot have.
        raise InputError(
            f"{name} is encrypted with AES, which is not read even if it needs no password.",
            advice="Open it, and print it to a new PDF.",
        ) from None
    if not any(texts):
        raise InputError(
            f"{name} has no text. It may be a scan.",
            advice="Run it through a program that recognises text (OCR) first.",
        )
    blank = [str(number) for number, text in enumerate(texts, 1) if not text]
    notes = (f"These pages have no text, and may be scans: {', '.join(blank)}.",) if blank else ()
    return Document(_BETWEEN_PAGES.join(texts), name, notes=notes, page_starts=tuple(starts))


def _page_text(page: PageObject) -> str:
    layers = (_tidied(_laid_out(layer)) for layer in text_layers(page))
    text = "\n\n".join([*layers, "\n".join(_filled_in(page))])
    return re.sub(r"\n{3,}", "\n\n", text).strip("\n")


def _tidied(text: str) -> str:
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    lines = [line.rstrip() for line in _NOT_TEXT.sub("", text).split("\n")]
    return textwrap.dedent("\n".join(lines))


def _laid_out(page: PageObject) -> str:
    """pypdf joins a narrow cell that outgrows its columns to the next: 2 and 12.50 are 212.50.

    With far more columns none does, but nothing lines up. So that is used only where they differ.
    """
    aligned, spread = (
        page.extract_text(
            extraction_mode="layout",
            layout_mode_strip_rotated=False,
            layout_mode_scale_weight=weight,
        ).split("\n")
        for weight in (1.25, 5)
    )
    return "\n".join(
        line if line.split() == apart.split() else re.sub("  +", "  ", apart)
        for line, apart in zip(aligned, spread, strict=True)
    )


def _filled_in(page: PageObject) -> Iterator[str]:
    """What was typed into a form is not part of the page's text."""
    seen = set()
    for annotation in page.annotations or ():
        widget = annotation.get_object()
        if not isinstance(widget, dict) or widget.get("/Subtype") != "/Widget":
            continue
        field = widget if "/T" in widget or "/Parent" not in widget else widget["/Parent"]
        value = field["/V"] if "/V" in field else None  # noqa: SIM401 (get() leaves references)
        if isinstance(value, str) and value.strip() and value != "/Off" and id(field) not in seen:
            seen.add(id(field))
            yield f"{field.get('/TU') or field.get('/T', '')}: {value.removeprefix('/')}"
