"""A Word file's text, in reading order.

python-docx needs lxml, which the page cannot have, and mammoth leaves out headers, footers and the
values of merge fields. Taking every run of text, whatever is wrapped around it, loses none.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring

from pagelm._core.errors import InputError

from .. import inline
from ..blocks import Block, Caption, Heading, Margin, Merged, TableRow, lines_of, table_blocks
from ..limits import open_archive
from .markup import Styles, child, is_on, setting, tag_of, value, within
from .numbering import Numbering
from .symbols import UNKNOWN, as_drawn

# Gives the blocks and the notes of a file that is part of this one.
ReadPart = Callable[[str, bytes], tuple[list[Block], list[str]]]

_PARTS_IN_ORDER = ("header", "document", "footnotes", "endnotes", "footer")
_PART = re.compile(rf"word/({'|'.join(_PARTS_IN_ORDER)})(\d*)\.xml")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_FORMULAS = ("f", "sSub", "sSup", "sSubSup", "nary", "rad", "d", "m", "eqArr", "func")
_NOT_READ = {
    "commentReference": "Its comments are left out.",
    "chart": "Its charts are not read.",
    "relIds": "Its SmartArt diagrams are not read.",
    "OLEObject": "Its embedded objects, such as workbooks or old equations, are not read.",
}
_INLINE = ("r", "t", "sym", "txbxContent", "checkBox", "ddList", *_CHARACTERS, *_FORMULAS)
_HEADING_STYLE = re.compile(r"(?i)heading ?\d|title$")
_BODY_LEVEL = "9"
_MAX_COLUMNS = 63  # Word has no more.


def word_blocks(name: str, content: bytes, read_part: ReadPart) -> tuple[list[Block], list[str]]:
    file = _WordFile(name, content, read_part)
    parts = sorted(
        (_PARTS_IN_ORDER.index(found[1]), int(found[2] or 0), found[1], member)
        for member in file.members
        if (found := _PART.fullmatch(member))
    )
    if not any(kind == "document" for *_, kind, _ in parts):
        raise ValueError("it has no main part")
    blocks: list[Block] = []
    seen: list[list[Block]] = []
    for *_, kind, member in parts:
        own = file.blocks_of_part(member)
        if kind in ("header", "footer"):
            # The first, odd and even pages often have the same one.
            own = [Margin(line) for line in lines_of(own)]
            own = [] if own in seen else own
            seen.append(own)
        blocks += ["", *own]
    return blocks, file.notes


class _WordFile:
    def __init__(self, name: str, content: bytes, read_part: ReadPart) -> None:
        self._archive, self._read_part = open_archive(name, content), read_part
        self.members = {each.replace("\\", "/"): each for each in self._archive.namelist()}
        self.notes: list[str] = []
        self._styles = Styles(self._xml("word/styles.xml"))
        self._numbering = Numbering(self._xml("word/numbering.xml"), self._styles)
        self._links: dict[str | None, str] = {}

    def blocks_of_part(self, member: str) -> list[Block]:
        root, links = self._xml(member), self._xml(f"word/_rels/{posixpath.basename(member)}.rels")
        self._links = {link.get("Id"): unquote(link.get("Target", "")) for link in links}
        tags = {tag_of(each) for each in root.iter()}
        self.notes += (note for tag, note in _NOT_READ.items() if tag in tags)
        if "blip" in tags and "document" in member:  # A header's picture is a logo.
            self.notes.append("Its pictures are not read.")
        return self._blocks(root)

    def _xml(self, member: str) -> Element:
        if member not in self.members:
            return Element("")
        return fromstring(self._archive.read(self.members[member]))

    def _blocks(self, element: Element) -> list[Block]:
        blocks: list[Block] = []
        for each in within(element, "p", "tbl", "altChunk"):
            if blocks and isinstance(blocks[-1], Caption) and tag_of(each) != "tbl":
                blocks[-1] = str(blocks[-1])  # It is a picture's, or stands under its table.
            if tag_of(each) == "tbl":
                blocks += ["", *table_blocks(map(self._row, _kept_rows(each))), ""]
            else:
                blocks += self._paragraph(each) if tag_of(each) == "p" else self._chunk(each)
        return blocks

    def _paragraph(self, paragraph: Element) -> list[Block]:
        style = value(child(paragraph, "pPr", "pStyle"))
        styles = self._styles.chain(style)
        text = inline.with_digits_apart(self._text(paragraph, styles)).rstrip().lstrip("\n")
        if not text and child(paragraph, "pPr", "rPr", "del") is not None:
            return []
        label = self._numbering.next_label([paragraph, *styles])
        text = text and label + text
        # Unlike its id, a style's name is English in every language's Word.
        style = value(setting(styles, "name")) or style
        level = value(setting([paragraph, *styles], "pPr", "outlineLvl"))
        if level != _BODY_LEVEL and (level or _HEADING_STYLE.match(style)):
            return ["", Heading(text.strip())]
        return [Caption(text) if style.lower() == "caption" else text]

    def _row(self, row: Element) -> TableRow:
        cells: list[list[Block] | Merged] = [[]] * _count(child(row, "trPr", "gridBefore"), 0)
        for cell in within(row, "tc"):
            blocks: list[Block] | Merged = self._blocks(cell)
            for tag, merged in (("vMerge", Merged.ABOVE), ("hMerge", Merged.LEFT)):
                mark = child(cell, "tcPr", tag)
                if mark is not None and value(mark) != "restart" and blocks in ([], [""]):
                    blocks = merged
            cells += [blocks, *[Merged.LEFT] * (_count(child(cell, "tcPr", "gridSpan"), 1) - 1)]
        holds_table = row.find(".//{*}tbl") is not None
        return TableRow(cells, holds_table, is_on(child(row, "trPr", "tblHeader")))

    def _chunk(self, chunk: Element) -> list[Block]:
        """A file that Word merges into the text when it opens it."""
        target = self._links.get(value(chunk, "id"), "")
        member = posixpath.normpath(posixpath.join("word", target)).lstrip("/")
        try:
            if member not in self.members:
                raise InputError(f"{member} is missing.")
            blocks, notes = self._read_part(member, self._archive.read(self.members.pop(member)))
        except InputError as error:
            blocks, notes = [], [f"A part of it was not read: {error.cause}"]
        self.notes += notes
        return blocks

    def _text(self, element: Element | None, styles: list[Element], font: str = "") -> str:
        parts: list[str] = []
        for each in () if element is None else within(element, *_INLINE):
            if (tag := tag_of(each)) == "r":
                text = self._run(each, styles)
                if parts and parts[-1].endswith(inline.SHIFT) and text.startswith(inline.SHIFT):
                    parts[-1], text = parts[-1][:-1], text[1:]  # One raised number in two runs.
            elif tag == "t":
                text = self._symbols(each.text or "", font)
            elif tag == "sym":  # A drawing has elements of this name too, and of a formula's.
                code = value(each, "char")
                text = code and self._symbols(chr(int(code, 16)), value(each, "font"))
            elif tag == "txbxContent":
                text = "\n".join(("", *lines_of(self._blocks(each)), ""))
            elif tag in _FORMULAS:
                text = self._formula(each, styles) if "/math}" in each.tag else ""
            else:
                text = _CHARACTERS.get(tag) or _choice(each)
            parts += [text] * bool(text)
        return "".join(parts)

    def _run(self, run: Element, inherited: list[Element]) -> str:
        sources = [run, *self._styles.chain(value(child(run, "rPr", "rStyle"))), *inherited]
        # The nearest setting wins.
        formats = {
            tag_of(each): each
            for source in reversed(sources)
            for group in source
            if tag_of(group) == "rPr"
            for each in group
        }
        text = self._text(run, inherited, value(formats.get("rFonts"), "ascii"))
        is_hidden = is_on(formats.get("vanish"))
        if is_hidden or is_on(formats.get("strike")) or is_on(formats.get("dstrike")):
            if text.strip():
                self.notes.append(inline.HIDDEN_NOTE if is_hidden else inline.STRUCK_OUT_NOTE)
            return ""
        is_shifted = value(formats.get("vertAlign")) in ("superscript", "subscript")
        return f"{inline.SHIFT}{text}{inline.SHIFT}" if is_shifted and text else text

    def _symbols(self, text: str, font: str) -> str:
        drawn = as_drawn(text, font)
        if UNKNOWN in drawn:
            self.notes.append(f"Some symbols have no letter, and are shown as {UNKNOWN}.")
        return drawn

    def _formula(self, formula: Element, styles: list[Element]) -> str:
        tag = tag_of(formula)

        def part(name: str) -> str:
            return self._text(child(formula, name), styles)

        def sign(name: str, usual: str) -> str:
            stated = child(formula, f"{tag}Pr", name)
            return usual if stated is None else value(stated)

        if tag == "f":
            return inline.fraction(part("num"), part("den"))
        if tag == "rad":
            return inline.root(part("e"), part("deg"))
        if tag == "func":
            return f"{part('fName')} {part('e')}"
        if tag == "nary":
            return f"{inline.scripted(sign('chr', '∫'), part('sub'), part('sup'))} {part('e')}"
        if tag.startswith("sS"):
            return inline.scripted(part("e"), part("sub"), part("sup"))
        rows = [*within(formula, "mr")] if tag == "m" else [formula]
        between = sign("sepChr", "|") if tag == "d" else ", "
        text = "; ".join(between.join(self._text(e, styles) for e in within(r, "e")) for r in rows)
        return f"{sign('begChr', '(')}{text}{sign('endChr', ')')}" if tag == "d" else text


def _choice(field: Element) -> str:
    """What a form's check box or drop-down list shows."""
    states = (child(field, tag) for tag in ("checked", "result", "default"))
    state = next((each for each in states if each is not None), None)
    if tag_of(field) == "checkBox":
        return "☒" if is_on(state) else "☐"
    entries = [value(entry) for entry in within(field, "listEntry")]
    return "".join(entries[int(value(state) or 0) :][:1])


def _kept_rows(table: Element) -> Iterator[Element]:
    return (row for row in within(table, "tr") if child(row, "trPr", "del") is None)


def _count(setting: Element | None, usual: int) -> int:
    return min(int(value(setting) or usual), _MAX_COLUMNS)
