"""A Word file's text, in reading order.

python-docx needs lxml, which the page cannot have, and mammoth leaves out headers, footers and the
values of merge fields. Taking every run of text, whatever is wrapped around it, loses none.
"""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, fromstring

from pagelm._documents.document import Document

from .limits import open_archive
from .tables import row_text

_PARTS_IN_ORDER = ("header", "document", "footnotes", "endnotes", "footer")
_PART = re.compile(rf"word/({'|'.join(_PARTS_IN_ORDER)})(\d*)\.xml")
# Deleted text, the second copy of a text box, a pronunciation guide, and a paragraph's tab stops.
_UNSEEN = {"del", "moveFrom", "Fallback", "rt", "pPr"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_OFF = ("0", "false", "off")
_MAX_STYLE_DEPTH = 16
# These stand around raised or lowered text until its neighbours are known. XML cannot hold them.
_SHIFT, _UNSHIFT = "\x0e", "\x0f"
_SHIFT_BETWEEN_DIGITS = re.compile(rf"(?<=\d)[{_SHIFT}{_UNSHIFT}](?=\d)")


def read_word(name: str, content: bytes) -> Document:
    archive = open_archive(name, content)
    parts = sorted(
        (_PARTS_IN_ORDER.index(found[1]), int(found[2] or 0), member)
        for member in archive.namelist()
        if (found := _PART.fullmatch(member.replace("\\", "/")))
    )
    if not any("document" in member for _, _, member in parts):
        raise ValueError("it has no main part")
    styles = {
        _value(style, "styleId"): style
        for member in archive.namelist()
        if member.replace("\\", "/") == "word/styles.xml"
        for style in _within(fromstring(archive.read(member)), "style")
    }
    texts, has_hidden = [], False
    for _, _, member in parts:
        root = fromstring(archive.read(member))
        has_hidden |= _apply_formats(root, styles)
        texts.append("\n".join(_lines(root)))
    # The first, odd and even pages often have the same header.
    text = "\n\n".join(dict.fromkeys(text.strip("\n") for text in texts))
    notes = ("Its hidden text is left out.",) if has_hidden else ()
    return Document(re.sub(r"\n{3,}", "\n\n", text).strip("\n"), name, notes=notes)


def _apply_formats(root: Element, styles: dict[str, Element]) -> bool:
    """Empties hidden runs and marks raised or lowered ones. Tells whether text was hidden."""
    has_hidden = False
    for paragraph in root.findall(".//{*}p"):
        inherited = list(_with_bases(_style(paragraph), styles))
        for run in _within(paragraph, "r"):
            own = _with_bases(_value(run.find("{*}rPr/{*}rStyle")), styles)
            sources = [run, *own, *inherited]
            if _format(sources, "vanish") not in (None, *_OFF):
                has_hidden |= bool("".join(_runs(run)).strip())
                run.clear()
            elif _format(sources, "vertAlign") in ("superscript", "subscript"):
                for text in run.findall("{*}t"):
                    text.text = f"{_SHIFT}{text.text or ''}{_UNSHIFT}"
    return has_hidden


def _with_bases(name: str, styles: dict[str, Element]) -> Iterator[Element]:
    for _ in range(_MAX_STYLE_DEPTH):
        if not name or name not in styles:
            return
        yield styles[name]
        name = _value(styles[name].find("{*}basedOn"))


def _format(sources: list[Element], tag: str) -> str | None:
    """The value in the first of a run and its styles that sets it."""
    found = (each for source in sources for rpr in source if _tag(rpr) == "rPr" for each in rpr)
    return next((_value(each) for each in found if _tag(each) == tag), None)


def _with_digits_apart(text: str) -> str:
    """Or 100 with a raised 2 would be 1002."""
    text = _SHIFT_BETWEEN_DIGITS.sub(" ", text.replace(_UNSHIFT + _SHIFT, ""))
    return text.replace(_SHIFT, "").replace(_UNSHIFT, "")


def _lines(element: Element) -> Iterator[str]:
    for child in _within(element, "p", "tbl"):
        if _tag(child) == "tbl":
            yield from ("", *map(_row, _within(child, "tr")), "")
            continue
        if child.find("{*}pPr/{*}outlineLvl") is not None or _style(child).startswith("Heading"):
            yield ""
        is_item = child.find("{*}pPr/{*}numPr") is not None
        text = _with_digits_apart("".join(_runs(child))).rstrip()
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
            yield "☒" if states and _value(states[-1]) not in _OFF else "☐"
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


def _value(element: Element | None, name: str = "val") -> str:
    attributes = {} if element is None else element.attrib
    return next((value for key, value in attributes.items() if key.endswith(f"}}{name}")), "")


def _style(paragraph: Element) -> str:
    return _value(paragraph.find("{*}pPr/{*}pStyle"))


def _count(element: Element, path: str, default: int) -> int:
    return min(int(_value(element.find(path)) or default), 63)  # Word has no more columns.
