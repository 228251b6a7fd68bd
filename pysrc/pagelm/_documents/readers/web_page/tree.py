"""HTML as a tree, with the end tags that it may leave out.

The parsers that follow the standard in full take five times as long.
"""

from html.parser import HTMLParser
from xml.etree.ElementTree import Element, SubElement

TABLE_PARTS = {"table", "caption", "thead", "tbody", "tfoot", "tr", "td", "th"}
BLOCKS = {
    *("address", "article", "aside", "blockquote", "center", "dd", "details", "div", "dl", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6"),
    *("header", "hr", "legend", "li", "main", "nav", "ol", "p", "pre", "section", "summary"),
    *("table", "ul"),
}
_EMPTY = {
    *("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param"),
    *("source", "track", "wbr"),
}
# A start tag ends an open element of the first set, unless one of the second is nearer.
_ENDS = {
    **dict.fromkeys(BLOCKS, ({"p"}, TABLE_PARTS | BLOCKS)),
    "li": ({"li"}, {"ol", "ul", *TABLE_PARTS}),
    **dict.fromkeys(("dd", "dt"), ({"dd", "dt"}, {"dl", *TABLE_PARTS})),
    **dict.fromkeys(("option", "optgroup"), ({"option"}, {"select"})),
    **dict.fromkeys(("td", "th"), ({"td", "th", "caption"}, {"table"})),
    "tr": ({"tr", "caption"}, {"table"}),
    **dict.fromkeys(("thead", "tbody", "tfoot"), (TABLE_PARTS - {"table"}, {"table"})),
    **dict.fromkeys(("rt", "rp"), ({"rt", "rp"}, {"ruby"})),
}
# Old pages never close their tags. Past this depth, only tables and scripts nest, and not for long.
_MAX_DEPTH = 150
_MAX_TABLE_DEPTH = 200


def parse(html: str) -> Element:
    builder = _Builder()
    builder.feed(html)
    builder.close()
    builder.flush()
    return builder.open[0]


class _Builder(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.open = [Element("html")]
        self._text: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.flush()
        if tag in _ENDS:
            self._end(*_ENDS[tag])
        if tag in ("td", "th") and self.open[-1].tag in ("table", "thead", "tbody", "tfoot"):
            self.handle_starttag("tr", [])
        attributes = {name: value or "" for name, value in reversed(attrs)}
        element = SubElement(self.open[-1], tag, attributes)
        limit = _MAX_TABLE_DEPTH if tag in TABLE_PARTS else _MAX_DEPTH
        if tag in ("script", "style") or (tag not in _EMPTY and len(self.open) < limit):
            self.open.append(element)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        if self.open[-1].tag == tag and tag not in BLOCKS:
            self.open.pop()

    def handle_endtag(self, tag: str) -> None:
        if tag not in ("body", "html"):
            self._end({tag}, {"table"} if tag in TABLE_PARTS else TABLE_PARTS, nearest=True)

    def handle_data(self, data: str) -> None:
        self._text.append(data)

    def flush(self) -> None:
        if text := "".join(self._text):
            parent = self.open[-1]
            if len(parent):
                parent[-1].tail = (parent[-1].tail or "") + text
            else:
                parent.text = (parent.text or "") + text
            self._text.clear()

    def _end(self, tags: set[str], barriers: set[str], *, nearest: bool = False) -> None:
        for depth in range(len(self.open) - 1, 0, -1):
            if (tag := self.open[depth].tag) in tags:
                self.flush()
                del self.open[depth:]
                if nearest:
                    return
            elif tag in barriers:
                return
