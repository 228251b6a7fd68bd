"""HTML as the text that a browser shows, with each row of a table on one line."""

import math
import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from pagelm._documents.decoding import codec_for

from .tables import row_text

_CHARSET = re.compile(rb"""(?i)<meta[^<>]{0,200}?charset\s*=\s*["']?([\w-]+)""")
_UNSEEN = {"script", "style", "template", "title", "noscript", "datalist"}
_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "table", "pre", "blockquote", "hr"}
_BLOCKS = {
    *("address", "article", "aside", "caption", "center", "dd", "details", "div", "dl", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "legend", "li", "main"),
    *("nav", "ol", "option", "section", "summary", "ul"),
}
_ROW_GROUPS = {"thead", "tbody", "tfoot"}
_MAX_COVERED_COLUMNS = 100  # or a small page could stand for a vast grid
_SPACES = re.compile(r"[ \t\r\n\f\xa0]+")


def declared_charset(content: bytes) -> str | None:
    found = _CHARSET.search(content, 0, 4096)
    codec = codec_for(found[1].decode()) if found else None
    return None if not codec or codec.startswith("utf") else codec  # Those show in the bytes.


def html_text(html: str) -> str:
    page = _Page()
    page.feed(html)
    page.close()
    while page.tables:
        page.handle_endtag("table")
    return page.flow.text


@dataclass
class _Flow:
    """The page's text, or one cell's. Breaks wait for the text that follows them."""

    parts: list[str] = field(default_factory=list)
    breaks: int = 0
    space: bool = False
    has_table: bool = False

    @property
    def text(self) -> str:
        return "".join(self.parts)

    def add(self, text: str) -> None:
        if text:
            between = "\n" * min(self.breaks, 2) or " " * self.space
            self.parts += [between if self.parts else "", text]
            self.breaks, self.space = 0, False

    def add_words(self, text: str) -> None:
        text = _SPACES.sub(" ", text)
        self.space |= text.startswith(" ")
        self.add(text.strip(" "))
        self.space |= text.endswith(" ")

    def end_line(self, breaks: int = 1) -> None:
        self.breaks = max(self.breaks, breaks)


@dataclass
class _Table:
    around: _Flow
    row: list[_Flow] = field(default_factory=list)
    columns_spanned: int = 1
    row_number: int = 0
    # By column, the last row that a cell from above reaches down to.
    covered: dict[int, float] = field(default_factory=dict)

    def add_cell(self, cell: _Flow, columns: int, rows: int) -> None:
        """A place that another cell spans stays empty. No `rows` means all that follow."""
        self.row += (_Flow() for _ in range(self.columns_spanned - 1))
        while self.covered.get(len(self.row), -1) >= self.row_number:
            self.row.append(_Flow())
        if rows != 1:
            spanned = range(len(self.row), min(len(self.row) + columns, _MAX_COVERED_COLUMNS))
            self.covered |= dict.fromkeys(spanned, self.row_number + (rows or math.inf) - 1)
        self.row.append(cell)
        self.columns_spanned = columns

    def end_row(self) -> None:
        texts = [cell.text for cell in self.row]
        # A table that holds tables, or has one cell to a row, only lays the page out.
        lays_out = any(cell.has_table for cell in self.row) or len(texts) == 1
        for text in texts if lays_out else [row_text(texts)]:
            self.around.end_line()
            self.around.add(text)
        self.row, self.columns_spanned = [], 1


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.flow = _Flow()
        self.tables: list[_Table] = []
        self._unseen: str | None = None
        self._preformatted = False
        # For each open list, the next item's number, if it has numbers.
        self._lists: list[int | None] = []
        self._marker = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._unseen or tag in _UNSEEN:
            self._unseen = self._unseen or tag
            return
        self._break_at(tag)
        named = {name: value or "" for name, value in attrs}
        if tag == "br":
            self.flow.breaks += 1
        elif tag == "pre":
            self._preformatted = True
        elif tag == "table":
            self.flow.has_table = True
            self.tables.append(_Table(self.flow))
        elif tag in ("td", "th") and self.tables:
            self.flow, columns = _Flow(), min(_number(named.get("colspan")) or 1, 50)
            self.tables[-1].add_cell(self.flow, columns, _number(named.get("rowspan")))
        elif tag == "tr" and self.tables:
            self.tables[-1].row_number += 1
        elif tag in ("ol", "ul"):
            self._lists.append(_number(named.get("start")) if tag == "ol" else None)
        elif tag == "li":
            number = self._lists[-1] if self._lists else None
            self._marker = "- " if number is None else f"{number}. "
            if number is not None:
                self._lists[-1] = number + 1
        elif tag == "input" and named.get("type", "text") in ("text", "email", "number", "date"):
            self.flow.add_words(f" {named.get('value', '')} ")

    def handle_endtag(self, tag: str) -> None:
        if self._unseen:
            self._unseen = None if tag == self._unseen else self._unseen
            return
        if tag == "table" and self.tables:
            self._break_at("tr")
            self.tables.pop()
        elif tag in ("ol", "ul") and self._lists:
            self._lists.pop()
        elif tag == "li":
            self._marker = ""
        elif tag == "pre":
            self._preformatted = False
        self._break_at(tag)

    def handle_data(self, data: str) -> None:
        if self._unseen:
            return
        if self._marker and data.strip():
            data, self._marker = self._marker + data, ""
        (self.flow.add if self._preformatted else self.flow.add_words)(data)

    def _break_at(self, tag: str) -> None:
        if tag == "tr" and self.tables:
            self.tables[-1].end_row()
            self.flow = self.tables[-1].around
        elif tag in _ROW_GROUPS and self.tables:
            self.tables[-1].covered.clear()
        elif tag in _PARAGRAPHS or tag in _BLOCKS:
            self.flow.end_line(2 if tag in _PARAGRAPHS else 1)
        elif tag in ("sup", "button", "td", "th"):  # or 5<sup>1</sup> would be 51
            self.flow.space = True


def _number(attribute: str | None) -> int:
    return int(attribute) if attribute and attribute.isdecimal() and len(attribute) < 9 else 1
