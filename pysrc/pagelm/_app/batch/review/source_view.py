"""A row's source with its values marked, in which the user points at the right words."""

from collections.abc import Callable, Mapping
from typing import Any

from pagelm import Document, Span
from pagelm.ui._base.evidence import MarkStyle, highlighted, reveal, selected_span
from pagelm.ui._base.html import Html, button, join, tag
from pagelm.ui._base.shown_text import ShownText
from pagelm.ui._base.view import Action, View

_TEXT_SHOWN = 200_000


class SourceView(View):
    """`on_pick` gets the words that the user has chosen for the field in the list under it."""

    notice_id = "source-notice"

    def __init__(self, root: Any, on_pick: Callable[[Span], None]) -> None:
        super().__init__(root)
        self._on_pick = on_pick
        self._document = Document("")
        self._text = ShownText("")
        self._marks: Mapping[Span, MarkStyle] = {}
        self._revealed: Span | None = None
        root.innerHTML = _layout()
        box = self["source"]
        # Unlike `readonly`, this leaves a caret, with which the keyboard can select.
        self.listen(box, "beforeinput", lambda event: event.preventDefault())
        self.listen(box, "scroll", self._scroll_marks)
        self.listen(box, "keydown", self._key)
        for kind in ("select", "selectionchange"):
            self.listen(box, kind, self._offer_selection)

    def open(self, document: Document) -> None:
        self._document, self._marks, self._revealed = document, {}, None
        self._show_text()

    def mark(self, marks: Mapping[Span, MarkStyle], *, is_doubtful: bool) -> None:
        """`is_doubtful` is about the active value."""
        self._marks = marks
        self["source-marks"].classList.toggle("warn", is_doubtful)
        self._draw_marks()

    def reveal(self, span: Span) -> None:
        self._revealed = span
        reveal(self["source"], self["source-marks"], self._text.from_source(span))

    def on_layout(self, _: Action) -> None:
        self._show_text()
        if self._revealed:
            self.reveal(self._revealed)

    def on_use_selection(self, _: object = None) -> None:
        if span := selected_span(self["source"]):
            self._on_pick(self._text.to_source(span))

    def _key(self, event: Any) -> None:
        if event.key == "Enter" and not (event.ctrlKey or event.metaKey or event.shiftKey):
            event.preventDefault()
            self.on_use_selection()

    def _show_text(self) -> None:
        """A PDF keeps its columns if they fit into the box, or if the user asks for them."""
        box, is_pdf = self["source"], bool(self._document.page_starts)
        # A text box would drop a carriage return, and shift every span after it.
        text = self._document[:_TEXT_SHOWN].replace("\r", " ")
        self._text = ShownText(text)
        box.value = self._text.text
        box.parentNode.classList.toggle("paged", is_pdf)
        is_wide = is_pdf and not 0 < box.scrollWidth <= box.clientWidth  # 0 in a hidden view
        self["review-layout"].parentNode.hidden = not is_wide
        if is_wide and not self["review-layout"].checked:
            self._text = ShownText(text, squeezed=True)
            box.value = self._text.text
            box.parentNode.classList.remove("paged")
        box.scrollTo(0, 0)
        cut = f"Only the first {_TEXT_SHOWN:,} characters are shown."
        self.show("source-about", join(len(self._document) > _TEXT_SHOWN and cut))
        self._offer_selection()
        self._draw_marks()

    def _draw_marks(self) -> None:
        marks = {self._text.from_source(span): style for span, style in self._marks.items()}
        self.show("source-marks", highlighted(self._text.text, marks))
        self._scroll_marks()

    def _offer_selection(self, _: object = None) -> None:
        self["review-use"].disabled = selected_span(self["source"]) is None

    def _scroll_marks(self, _: object = None) -> None:
        self["source-marks"].scrollTo(self["source"].scrollLeft, self["source"].scrollTop)


def _layout() -> Html:
    text = tag(
        "div.marked",
        tag("div.marks", id="source-marks", dir="auto", aria_hidden="true"),
        tag(
            "textarea", id="source", dir="auto", spellcheck="false", inputmode="none",
            aria_label="Source", aria_readonly="true", placeholder="There is no text.",
        ),
    )  # fmt: skip
    return join(
        tag("div", id="source-notice"),
        text,
        tag("div.hint", id="source-about"),
        tag(
            "div.row",
            button("Use the selected text", "use_selection", id="review-use", disabled=True),
            tag("span.hint", "as"),
            tag("select", id="review-target", data_change="target", aria_label="Field to fill"),
            tag(
                "label.row.hint.push",
                tag("input", type="checkbox", id="review-layout", data_change="layout"),
                "Page layout",
            ),
        ),
    )
