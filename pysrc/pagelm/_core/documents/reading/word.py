"""A Word file's text, in reading order.

python-docx needs lxml, which the page cannot have, and mammoth leaves out headers, footers and the
values of merge fields. Taking every run of text, whatever is wrapped around it, loses none.
"""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, fromstring

from pagelm._core.documents.document import Document

from .limits import open_archive
from .tables import row_text

_PARTS_IN_ORDER = ("header", "document", "footnotes", "endnotes", "footer")
_PART = re.compile(rf"word/({'|'.join(_PARTS_IN_ORDER)})(\d*)\.xml")
# Deleted text, the second copy of a text box, a pronunciation guide, and a paragraph's tab stops.
_UNSEEN = {"del", "moveFrom", "Fallback", "rt", "pPr"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def read_word(name: str, content: bytes) -> Document:
    archive = open_archive(name, content)
    parts = sorted(
        (_PARTS_IN_ORDER.index(found[1]), int(found[2] or 0), member)
        for member in archive.namelist()
        if (found := _PART.fullmatch(member.replace("\\", "/")))
    )
    if not any("document" in member for _, _, member in parts):
        raise ValueError("it has no main part")
    texts = ("\n".join(_lines(fromstring(archive.read(member)))) for _, _, member in parts)
    # The first, odd and even pages often have the same header.
    text = "\n\n".join(dict.fromkeys(text.strip("\n") for text in texts))
    return Document(re.sub(r"\n{3,}", "\n\n", text).strip("\n"), name)


def _lines(element: Element) -> Iterator[str]:
    for child in _within(element, "p", "tbl"):
        if _tag(child) == "tbl":
            yield from ("", *map(_row, _within(child, "tr")), "")
            continue
        if child.find("{*}pPr/{*}outlineLvl") is not None or _style(child).startswith("Heading"):
            yield ""
        is_item = child.find("{*}pPr/{*}numPr") is not None
        text = "".join(_runs(child)).rstrip()
        yield f"- {text}" if is_item and text else text


def _row(row: Element) -> str:
    cells = [""] * _count(row, "{*}trPr/{*}gridBefore", 0)
    for cell in _within(row, "tc"):
        cells += ["\n".join(_lines(cell)), *[""] * (_count(cell, "{*}tcPr/{*}gridSpan", 1) - 1)]
    # A table that holds tables, or has one cell to a row, only lays the page out.
    lays_out = row.find(".//{*}tbl") is not None or len(cells) == 1
    return "\n".join(filter(None, cells)) if lays_out else row_text(cells)


def _runs(element: Element) -> Iterator[str]:
    for child in _within(element, "t", "txbxContent", "checkBox", *_CHARACTERS):
        if (tag := _tag(child)) == "t":
            yield child.text or ""
        elif tag == "txbxContent":
            yield "\n".join(("", *_lines(child), ""))
        elif tag == "checkBox":
            states = [each for state in ("default", "checked") for each in _within(child, state)]
            yield "☒" if states and _value(states[-1]) not in ("0", "false") else "☐"
        else:
            yield _CHARACTERS[tag]


def _within(element: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements of these kinds, through links, fields and other wrappers."""
    for child in element:
        if (tag := _tag(child)) in tags:
            yield child
        elif tag not in _UNSEEN:
            yield from _within(child, *tags)


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _value(element: Element | None) -> str:
    attributes = {} if element is None else element.attrib
    return next((value for key, value in attributes.items() if key.endswith("}val")), "")


def _style(paragraph: Element) -> str:
    return _value(paragraph.find("{*}pPr/{*}pStyle"))


def _count(element: Element, path: str, default: int) -> int:
    return min(int(_value(element.find(path)) or default), 63)  # Word has no more columns.
