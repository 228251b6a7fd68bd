"""HTML as the text that a browser shows, with each row of a table on one line."""

import codecs
import math
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from pagelm._documents.decoding import decode

from .. import inline
from ..blocks import Block, Caption, Heading, Merged, TableRow, lines_of, row_text, table_blocks
from .styles import Style, styles_of
from .tree import BLOCKS, TABLE_PARTS, parse

_CHARSET = re.compile(rb"""(?i)<meta[^<>]{0,200}?charset\s*=\s*["']?(?!utf)([\w-]+)""")
_UNSEEN = {
    *("script", "style", "template", "title", "noscript", "datalist", "rt", "rp"),
    *("annotation", "annotation-xml", "iframe"),
}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_PARAGRAPHS = {*_HEADINGS, "p", "table", "pre", "blockquote", "hr"}
_SIDE_BY_SIDE = {"flex", "inline-flex", "grid", "inline-grid", "table-row", "-webkit-box"}
_FORMULAS = {"mfrac", "msub", "msup", "msubsup", "msqrt", "mroot"}
_UNREAD_INPUTS = {"hidden", "password", "image", "file", "submit", "reset", "button"}
_LIST_TYPES = {"a": "lower-alpha", "A": "upper-alpha", "i": "lower-roman", "I": "upper-roman"}
_LIST_FORM = re.compile(r"(lower|upper)-\w+|decimal|disc|none")
_MAX_SPANNED = 50  # or a small page could stand for a vast grid
_MAX_COVERED_COLUMNS = 100
_SPACES = re.compile(r"[ \t\r\n\f\xa0]+")
_ZERO = re.compile(r"0*\.?0+[a-z%]*")


def html_blocks(name: str, content: bytes, charset: str | None) -> tuple[list[Block], list[str]]:
    """The blocks and the notes. `charset` is what an e-mail says, which outranks the page."""
    own = None if content.startswith(codecs.BOM_UTF8) else _CHARSET.search(content, 0, 4096)
    html, notes = decode(name, content, charset or (own[1].decode() if own else None))
    page = _Page(parse(html))
    return page.blocks_of(page.root), notes + page.notes


class _Flow:
    """The blocks of the page, or of one cell."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.marker = ""  # of a list's item, which waits for its first text
        self._line: list[str] = []
        self._space = False

    def add(self, text: str) -> None:
        if text:
            self._line += [self.marker, " " * (self._space and bool(self._line)), text]
            self.marker, self._space = "", False

    def add_words(self, text: str | None) -> None:
        text = _SPACES.sub(" ", text or "")
        self._space |= text.startswith(" ")
        self.add(text.strip(" "))
        self._space |= text.endswith(" ")

    def shift(self) -> None:
        if self._line:
            self._line.append(inline.SHIFT)

    def end_line(self, *, gap: bool = False) -> None:
        if self._line:
            self.blocks.append(inline.with_digits_apart("".join(self._line)))
        if gap:
            self.blocks.append("")
        self._line = []

    def break_line(self) -> None:
        self.end_line(gap=not self._line)


class _List:
    def __init__(self, element: Element, style: Style) -> None:
        usual = _LIST_TYPES.get(element.get("type", ""), "") if element.tag == "ol" else "disc"
        stated = _LIST_FORM.search(style.get("list-style-type", style.get("list-style", "")))
        self._form = stated[0] if stated else usual
        self._number = _number(element.get("start")) - 1

    def next_marker(self, item: Element) -> str:
        self._number = _number(item.get("value")) if "value" in item.attrib else self._number + 1
        is_counted = self._form not in ("disc", "none")
        return f"{inline.numeral(self._number, self._form)}. " if is_counted else "- "


class _Page:
    def __init__(self, root: Element) -> None:
        self.root = root
        self.notes: list[str] = []
        self._styles = styles_of(root)
        self._has_other_styles = any("stylesheet" in a.get("rel", "") for a in root.iter("link"))
        self._has_scripts = root.find(".//script") is not None
        self._is_preformatted = False
        self._list = _List(root, {})
        self._tables = 0

    def blocks_of(self, element: Element) -> list[Block]:
        self._write_content(element, flow := _Flow())
        flow.end_line()
        return flow.blocks

    def _text_of(self, element: Element) -> str:
        return " ".join(filter(None, lines_of(self.blocks_of(element))))

    def _is_shown(self, element: Element) -> bool:
        if element.tag in _UNSEEN:
            return False
        style = self._styles.get(element, {})
        lines = style.get("text-decoration-line", style.get("text-decoration"))
        if _is_hidden(element, style, has_scripts=self._has_scripts):
            note = inline.HIDDEN_NOTE
        elif "line-through" in lines if lines else element.tag in ("s", "strike", "del"):
            note = inline.STRUCK_OUT_NOTE
        else:
            return True
        if note not in self.notes and "".join(element.itertext()).strip():
            self.notes.append(note)
        return False

    def _write_content(self, element: Element, flow: _Flow) -> None:
        add = flow.add if self._is_preformatted else flow.add_words
        add(element.text or "")
        for child in element:
            if self._is_shown(child):
                self._write(child, flow)
            else:
                flow.shift()
            add(child.tail or "")

    def _write(self, element: Element, flow: _Flow) -> None:
        tag, style = element.tag, self._styles.get(element, {})
        display = style.get("display", "block" if tag in BLOCKS | TABLE_PARTS else "inline")
        is_block = not display.startswith("inline") and display not in ("table-cell", "contents")
        is_block &= style.get("float", "none") == "none" or tag in _PARAGRAPHS
        was_preformatted = self._is_preformatted
        self._is_preformatted |= tag == "pre" or style.get("white-space", "").startswith("pre")
        self._set_off(element, flow, display, is_block=is_block)
        if tag == "br":
            flow.break_line()
        elif tag == "table":
            flow.end_line()
            flow.blocks += self._table(element)
        elif tag in _HEADINGS:
            flow.end_line()
            flow.blocks.append(Heading(self._text_of(element)))
        elif tag in ("input", "select"):
            flow.add_words(f" {_control_text(element)} ")
        elif tag in _FORMULAS:
            flow.add(self._formula(element))
        elif display in _SIDE_BY_SIDE and len(element):
            self._write_side_by_side(element, style, flow)
        elif tag in ("ol", "ul"):
            outer, self._list = self._list, _List(element, style)
            self._write_content(element, flow)
            self._list = outer
        elif tag == "li":
            flow.marker = self._list.next_marker(element)
            self._write_content(element, flow)
            flow.marker = ""
        else:
            self._write_content(element, flow)
        self._set_off(element, flow, display, is_block=is_block)
        self._is_preformatted = was_preformatted

    def _set_off(self, element: Element, flow: _Flow, display: str, *, is_block: bool) -> None:
        tag, style = element.tag, self._styles.get(element, {})
        is_shifted = style.get("vertical-align", "baseline") != "baseline"
        may_be_styled = self._has_other_styles and "class" in element.attrib
        if is_block:
            flow.end_line(gap=tag in _PARAGRAPHS)
        elif display != "inline" or tag in ("button", "textarea", "mtd") or _stands_apart(style):
            flow.add_words(" ")
        elif tag in ("sup", "sub", "img") or is_shifted or may_be_styled:
            flow.shift()

    def _write_side_by_side(self, element: Element, style: Style, flow: _Flow) -> None:
        """The items of a flex box or a grid are a row's cells, unless one has several lines."""
        items: list[list[Block]] = [[(element.text or "").strip()]]
        for child in element:
            if self._is_shown(child):
                self._write(child, inner := _Flow())
                inner.end_line()
                items.append(inner.blocks)
            items.append([(child.tail or "").strip()])
        items = [item for item in items if any(item)]
        lines = [line for item in items for line in lines_of(item) if line]
        if len(lines) > len(items):
            flow.end_line()
            flow.blocks += (block for item in items for block in item)
            return
        columns = _columns(style) or len(lines) or 1
        for start in range(0, len(lines), columns):
            if start:
                flow.end_line()
            flow.add(row_text(lines[start : start + columns]))

    def _formula(self, element: Element) -> str:
        if element.tag == "msqrt":
            return inline.root(self._text_of(element), "")
        first, second, third, *_ = *map(self._part_of_formula, element), "", "", ""
        if element.tag in ("mfrac", "mroot"):
            return (inline.fraction if element.tag == "mfrac" else inline.root)(first, second)
        return inline.scripted(first, *(("", second) if element.tag == "msup" else (second, third)))

    def _part_of_formula(self, element: Element) -> str:
        return self._formula(element) if element.tag in _FORMULAS else self._text_of(element)

    def _table(self, table: Element) -> list[Block]:
        self._tables += 1
        outside, rows = _Flow(), []
        # By column, how many more rows a cell from above reaches down.
        covered: dict[int, float] = {}
        last_group = table
        parts = self._parts(table, {"tr"}, outside, table)
        for group, row in sorted(parts, key=lambda part: part[0].tag == "tfoot"):
            if group is not last_group:
                covered, last_group = {}, group
            tables, cells = self._tables, list[list[Block] | Merged]()
            own = [cell for _, cell in self._parts(row, {"td", "th"}, outside, group)]
            for cell in own:
                while covered.get(len(cells), 0) > 0:
                    cells.append(Merged.ABOVE)
                columns = min(_number(cell.get("colspan")) or 1, _MAX_SPANNED)
                spanned = range(len(cells), min(len(cells) + columns, _MAX_COVERED_COLUMNS))
                if (down := _number(cell.get("rowspan"))) != 1:
                    covered |= dict.fromkeys(spanned, down or math.inf)
                cells += [self.blocks_of(cell), *[Merged.LEFT] * (columns - 1)]
            while covered.get(len(cells), 0) > 0:
                cells.append(Merged.ABOVE)
            covered = {column: left - 1 for column, left in covered.items() if left > 1}
            is_header = group.tag == "thead" or all(cell.tag == "th" for cell in own)
            rows.append(TableRow(cells, self._tables > tables, is_header))
        outside.end_line()
        return [*outside.blocks, *table_blocks(row for row in rows if row.cells)]

    def _parts(
        self, parent: Element, tags: set[str], outside: _Flow, group: Element
    ) -> Iterator[tuple[Element, Element]]:
        """Rows or cells, each with its group of rows. Anything else is shown above the table."""
        outside.add_words(parent.text)
        for child in parent:
            if not self._is_shown(child):
                display = self._styles.get(child, {}).get("display")
                if child.tag in ("td", "th") and display != "none" and "hidden" not in child.attrib:
                    yield group, Element(child.tag, child.attrib)  # It keeps its column.
            elif child.tag in tags:
                yield group, child
            elif child.tag == "caption":
                outside.blocks.append(Caption(self._text_of(child)))
            elif child.tag != "table" and any(child.find(f".//{t}") is not None for t in tags):
                yield from self._parts(child, tags, outside, child)
            else:
                self._write(child, outside)
            outside.add_words(child.tail)


def _is_hidden(element: Element, style: Style, *, has_scripts: bool) -> bool:
    """Scripts show the whole page once it is ready, and fade its parts in."""
    if element.tag in ("html", "body"):
        return False
    is_closed = element.tag == "dialog" and "open" not in element.attrib
    height = style.get("max-height", style.get("height", ""))
    is_cut_off = _ZERO.fullmatch(height) and "hidden" in style.get("overflow", "")
    # A box's letters are often set to nothing to close the gaps between the boxes in it.
    is_too_small = _ZERO.fullmatch(style.get("font-size", "")) and not len(element)
    return bool(
        style.get("display", "none" if is_closed or "hidden" in element.attrib else "") == "none"
        or style.get("visibility") in ("hidden", "collapse")
        or (_ZERO.fullmatch(style.get("opacity", "")) and not has_scripts)
        or is_cut_off
        or is_too_small
    )


def _stands_apart(style: Style) -> bool:
    gaps = (value for name, value in style.items() if name.startswith(("margin", "padding")))
    return (
        style.get("float", "none") != "none"
        or style.get("position") == "absolute"
        or any(not _ZERO.fullmatch(gap.rpartition(" ")[2]) for gap in gaps)
    )


def _columns(style: Style) -> int:
    """How many items stand side by side. 0 is all of them."""
    if "grid" not in style.get("display", ""):
        return int("column" in style.get("flex-direction", style.get("flex-flow", "")))
    tracks = style.get("grid-template-columns", "")
    if repeated := re.fullmatch(r"repeat\(\s*(\d{1,3})\s*,\s*([^\s(]+|\w+\(.*\))\s*\)", tracks):
        return int(repeated[1])
    return 0 if "repeat" in tracks else len(re.sub(r"\(.*?\)|\[.*?\]", "", tracks).split()) or 1


def _control_text(control: Element) -> str:
    if control.tag == "select":
        options = list(control.iter("option"))
        chosen = [option for option in options if "selected" in option.attrib]
        chosen = chosen if "multiple" in control.attrib else chosen[-1:] or options[:1]
        return ", ".join(each.get("label") or "".join(each.itertext()).strip() for each in chosen)
    kind = control.get("type", "").lower()
    if kind in ("checkbox", "radio"):
        return "☒" if "checked" in control.attrib else "☐"
    return "" if kind in _UNREAD_INPUTS else control.get("value", "")


def _number(attribute: str | None) -> int:
    return int(attribute) if attribute and attribute.isdecimal() and len(attribute) < 9 else 1
