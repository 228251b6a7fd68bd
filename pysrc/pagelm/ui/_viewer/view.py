"""The viewer: its two panes, the bar that steers them, and what it says of the reading."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from pagelm import Document, Image, Span
from pagelm._core.spans import is_read_in_part
from pagelm.ui._base.dom import js_value
from pagelm.ui._base.html import Html, button, join, plural, switches, tag
from pagelm.ui._base.reading import ReadingView
from pagelm.ui._base.view import Action, View

from .marks import Marks, MarkStyle
from .page_pane import ZOOMS, PagePane
from .picker import WordPicker
from .text_pane import TextPane

_HOW_TO_PICK = (
    "Click or drag over words to use them. Or move with the arrow keys, add words with Shift, and "
    "press Enter."
)


class DocumentViewer(View):
    """Spans are those of the document. `on_pick` gets the place and the text of chosen words.

    If `root` already has the bar and the text box, the viewer is built around them.
    """

    notice_id = "viewer-notice"

    def __init__(
        self,
        root: Any,
        *,
        on_pick: Callable[[Span, str], object] | None = None,
        label: str = "Source",
    ) -> None:
        super().__init__(root)
        self._on_pick = on_pick
        self._document, self._note = "", ""
        self._marks: Marks = {}
        self._notable: dict[MarkStyle, Sequence[Span]] = {}
        self._revealed: Span | None = None
        self._wants_pages = True
        self._width = 0
        _build(root, label, can_pick=bool(on_pick))
        self._reading = self.nest(ReadingView(self["password"]))
        self._text = self.nest(TextPane(root.querySelector(".marked-text"), self._draw))
        self._pages = self.nest(PagePane(self["pages"], self._render, self._draw))
        self._picker = on_pick and WordPicker(self._pages, self._picked)
        self.listen(self["pages"], "keydown", self._page_key)
        self.listen(self._text.box, "input", lambda _: self._draw_bar())
        if on_pick:
            self.listen(self._text.box, "keydown", self._text_key)
            for kind in ("select", "selectionchange"):
                self.listen(self._text.box, kind, self._offer_selection)
        self.watch_size(root, self._resized)

    @property
    def tools(self) -> Any:
        """A node for the owner's controls, after the words that ask for a selection."""
        return self["tools"]

    @property
    def text(self) -> str:
        """The document, or what the visitor has made of it in a box that can be edited."""
        return self._text.text

    def open(self, document: str, *, note: str = "") -> None:
        if (document is self.text and note == self._note) or self.closed:
            return
        self._document, self._note = document, note
        self._marks, self._notable, self._revealed = {}, {}, None
        self._pages.open(document if isinstance(document, Document) else Document(""))
        self._show_pane(self._has_pages and self._wants_pages)
        self._text.open(document)
        self._draw()

    def mark(self, marks: Marks, *, read: Sequence[Span] = (), unused: Sequence[Span] = ()) -> None:
        """`read` and `unused` are those of an `Extraction`."""
        notable: dict[MarkStyle, Sequence[Span]] = {"unused": unused}
        if is_read_in_part(self.text, read):
            notable = {"read": read, **notable}
        marks = {**{span: style for style in notable for span in notable[style]}, **marks}
        if (marks, notable) != (self._marks, self._notable):
            self._marks, self._notable = marks, notable
            self._draw()

    def reveal(self, span: Span, *, focus: bool = False) -> None:
        """Move to a place that is marked. With `focus` the keyboard and the window go there too."""
        self._revealed = span
        if self._picker:
            self._picker.start = span.start
        if focus:
            shown = self["pages"] if self._pane is self._pages else self._text.box
            shown.focus(js_value({"preventScroll": True}))
            shown.scrollIntoView(js_value({"block": "nearest"}))
        self._pane.reveal(span)
        if focus and self._pane is self._text:
            self._text.select(span)

    def cite(self, document: str, span: Span) -> None:
        """Show one passage."""
        self.open(document)
        self.mark({span: "active"})
        self.reveal(span)

    def on_pane(self, action: Action) -> None:
        self._wants_pages = action.key == PagePane.unit
        self._show_pane(self._wants_pages)
        self._lay_out()

    def on_columns(self, action: Action) -> None:
        self._text.keeps_columns = action.control.checked
        self._lay_out()

    def on_leaf(self, action: Action) -> None:
        self._pane.turn_to(self._pane.number + int(action.key))

    def on_leaf_to(self, action: Action) -> None:
        if action.control.value.strip().isdecimal():
            self._pane.turn_to(int(action.control.value))
        action.control.value = self._pane.number

    def on_zoom(self, action: Action) -> None:
        self._pages.step_zoom(int(action.key))

    def on_next_notable(self, action: Action) -> None:
        spans = next(spans for style, spans in self._notable.items() if style == action.key)
        after = spans.index(self._revealed) + 1 if self._revealed in spans else 0
        self.reveal(spans[after % len(spans)])

    def on_use_selection(self, _: object = None) -> None:
        if span := self._text.selection:
            self._picked(span, self._document[span.start : span.end])

    @property
    def _has_pages(self) -> bool:
        return isinstance(self._document, Document) and self._document.original is not None

    @property
    def _pane(self) -> PagePane | TextPane:
        return self._text if self["pages"].hidden else self._pages

    def _show_pane(self, pages: bool) -> None:
        self["pages"].hidden, self._text.root.hidden = not pages, pages
        self["password"].hidden = not pages

    async def _render(self, page: int, width: int) -> Image:
        document = self._pages.document

        async def attempt(password: str | None) -> Image:
            opened = replace(document, password=password) if password else document
            return await opened.render(page, width=width)

        return await self._reading.unlock(document.name, attempt)

    def _picked(self, span: Span, text: str) -> None:
        if self._on_pick:
            self._call(self._on_pick, span, text)

    def _page_key(self, event: Any) -> None:
        if event.ctrlKey or event.metaKey or event.altKey:
            return
        if steps := {"+": 1, "=": 1, "-": -1}.get(event.key):
            self._pages.step_zoom(steps)
        elif self._pages.count > 1 and (steps := {"PageDown": 1, "PageUp": -1}.get(event.key)):
            event.preventDefault()
            self._pages.turn_to(self._pages.number + steps)

    def _text_key(self, event: Any) -> None:
        if event.key == "Enter" and not (event.ctrlKey or event.metaKey or event.shiftKey):
            event.preventDefault()
            self.on_use_selection()

    def _offer_selection(self, _: object = None) -> None:
        self["use"].disabled = self._text.selection is None

    def _resized(self) -> None:
        """Nothing can be measured or scrolled while the viewer is out of sight."""
        was_hidden, self._width = not self._width, self.root.clientWidth
        if self._width and was_hidden:
            self._lay_out()
        elif self._width:
            self._draw()

    def _lay_out(self) -> None:
        if self._pane is self._text and not self._text.is_editable:
            self._text.lay_out()
        self._draw()
        if self._revealed:
            self._pane.reveal(self._revealed)

    def _draw(self) -> None:
        self._pane.draw(self._marks)
        self._draw_bar()
        remarks = [self._note and tag("p.hint", self._note), *map(self._remark, self._notable)]
        self.show("remarks", join(remarks))
        if self._on_pick:
            self["use"].hidden = self._pane is self._pages
            self["how"].hidden = self._pane is self._text
            self._offer_selection()

    def _draw_bar(self) -> None:
        pane, controls = self._pane, list[object]()
        # The pages are of no use once the text has been edited.
        if self._has_pages and self.text is self._document:
            switch = switches("pane", [(PagePane.unit, "Page"), (TextPane.unit, "Text")], pane.unit)
            controls.append(tag("div.row.switch", switch, role="group", aria_label="Show"))
        if pane.count > 1:
            controls.append(_pager(pane))
        if pane is self._pages:
            zoom = self._pages.zoom
            out = _stepper("−", "zoom", -1, "Zoom out", zoom == ZOOMS[0])
            controls.append(
                tag("div.row", out, _stepper("+", "zoom", 1, "Zoom in", zoom == ZOOMS[-1]))
            )
        elif self._text.is_too_wide:
            tick = tag(
                "input", type="checkbox", checked=self._text.keeps_columns, data_change="columns"
            )
            controls.append(tag("label.row.hint", tick, "Page layout"))
        self.show("controls", join(controls))

    def _remark(self, style: MarkStyle) -> Html | None:
        if not (spans := self._notable[style]):
            return None
        if style == "read":
            about = f"Only {plural(len(spans), 'passage')} of this long text"
            about += " was read." if len(spans) == 1 else " were read."
            label = "Show the next passage that was read"
        else:
            about = f"{plural(len(spans), 'line')} that may hold a record gave none."
            label = "Show the next unused line"
        step = button("Show", "next_notable", "link", style, aria_label=label, data_repeats=True)
        return tag("p.row.hint", tag(f"mark.{style}.legend"), tag("span", about), step)


def _pager(pane: PagePane | TextPane) -> Html:
    number = tag(
        "input", value=pane.number, inputmode="numeric", aria_label=pane.unit.capitalize(),
        data_change="leaf_to",
    )  # fmt: skip
    return tag(
        "div.row.hint.pager",
        _stepper("‹", "leaf", -1, f"{pane.unit.capitalize()} before", pane.number == 1),
        number,
        f"of {pane.count:,}",
        _stepper("›", "leaf", 1, f"{pane.unit.capitalize()} after", pane.number == pane.count),
    )


def _stepper(sign: str, action: str, steps: int, label: str, is_at_end: bool) -> Html:
    """It is never disabled, so that it keeps the focus."""
    return button(
        sign, action, "quiet.step", steps, aria_label=label, title=label, data_repeats=True,
        aria_disabled="true" if is_at_end else None,
    )  # fmt: skip


def _build(root: Any, label: str, *, can_pick: bool) -> None:
    root.classList.add("viewer")
    if not root.querySelector(".marked-text"):
        box = tag(
            "textarea", dir="auto", spellcheck="false", inputmode="none", aria_label=label,
            aria_readonly="true", placeholder="There is no text.",
        )  # fmt: skip
        marks = tag("div.marks", dir="auto", aria_hidden="true", data_node="marks")
        root.innerHTML = join(tag("div.viewer-bar"), tag("div.marked-text.fixed", marks, box))
    # An element that is taken over, or put back into the page, still has its last viewer's nodes.
    for node in root.querySelectorAll(":scope > [data-node], .controls"):
        node.remove()
    root.querySelector(".marked-text").hidden = False
    root.firstElementChild.insertAdjacentHTML(
        "beforeend", tag("div.controls", data_node="controls")
    )
    root.firstElementChild.insertAdjacentHTML("afterend", tag("div", data_node="password"))
    pages = tag(
        "div.page-frame", role="group", aria_label="The page", tabindex=0, hidden=True,
        aria_description=_HOW_TO_PICK if can_pick else None, data_node="pages",
    )  # fmt: skip
    picking = tag(
        "div.row",
        button("Use the selected text", "use_selection", disabled=True, data_node="use"),
        tag("span.hint", "Click or drag over words to use them", hidden=True, data_node="how"),
        tag("div.tools", data_node="tools"),
    )
    below = tag("div", data_node="remarks"), tag("div", data_node="viewer-notice")
    root.insertAdjacentHTML("beforeend", join(pages, below, can_pick and picking))
