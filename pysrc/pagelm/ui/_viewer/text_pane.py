"""A text in a box. Its marks are a copy of it, laid out the same way behind the box."""

import bisect
from collections.abc import Callable
from typing import Any

from pagelm import Span
from pagelm.ui._base.dom import scroll_to, utf16_length
from pagelm.ui._base.view import View

from .marks import Marks, highlighted, within
from .shown_text import ShownText, parts_of


class TextPane(View):
    """A box that cannot be edited shows a long text in parts. `on_change` hears of a new part."""

    unit = "part"

    def __init__(self, root: Any, on_change: Callable[[], None]) -> None:
        super().__init__(root)
        self.box = root.querySelector("textarea")
        self.is_editable = not self.box.hasAttribute("aria-readonly")
        self.number = 1
        self.is_too_wide = False  # for the columns of its pages
        self.keeps_columns = False
        self._on_change = on_change
        self._document, self._in_box = "", ShownText("")
        self._parts = [Span(0, 0)]
        self._mark_ends: list[int] = []
        self.listen(self.box, "scroll", self._scroll_marks)
        if not self.is_editable:
            # Unlike `readonly`, this leaves a caret, with which the keyboard can select.
            self.listen(self.box, "beforeinput", lambda event: event.preventDefault())

    @property
    def count(self) -> int:
        return len(self._parts)

    @property
    def text(self) -> str:
        """The document itself, with its columns and all else, until the visitor edits it."""
        if self.is_editable and (typed := str(self.box.value)) != self._in_box.text:
            return typed
        return self._document

    @property
    def selection(self) -> Span | None:
        """What is selected, without the white space around it."""
        units = self._in_box.text.encode("utf-16-le", "surrogatepass")
        first, last = self.box.selectionStart, self.box.selectionEnd
        before, selected = (
            units[2 * start : 2 * end].decode("utf-16-le", "surrogatepass")
            for start, end in ((0, first), (first, last))
        )
        if not selected.strip():
            return None
        start = len(before) + len(selected) - len(selected.lstrip())
        return self._in_box.to_source(Span(start, start + len(selected.strip())))

    def open(self, document: str) -> None:
        self._document, self.number = document, 1
        self._parts = [Span(0, len(document))] if self.is_editable else parts_of(document)
        self.lay_out()

    def turn_to(self, number: int) -> None:
        if (number := min(max(number, 1), self.count)) != self.number:
            self.number = number
            self.lay_out()
            self._on_change()

    def lay_out(self) -> None:
        """Pages keep their columns if these fit into the box, or if the visitor asks for them."""
        part, box = self._parts[self.number - 1], self.box
        has_columns = bool(getattr(self._document, "page_starts", ()))
        self._fill(part, squeezed=has_columns and self.is_editable)
        self.is_too_wide = False
        if has_columns and not self.is_editable:
            self.root.classList.add("columned")
            self.is_too_wide = box.scrollWidth > box.clientWidth
            if self.is_too_wide and not self.keeps_columns:
                self._fill(part, squeezed=True)
        box.scrollTo(0, 0)

    def draw(self, marks: Marks) -> None:
        shown = self._as_it_stands()
        inside = [(shown.from_source(span), style) for span, style in within(marks, shown.part)]
        markup, self._mark_ends = highlighted(shown.text if inside else "", inside)
        self.show("marks", markup)
        self._scroll_marks()

    def reveal(self, span: Span) -> None:
        """Scroll to a place that is marked."""
        self.turn_to(bisect.bisect_right(self._parts, span.start, key=lambda part: part.start))
        index = bisect.bisect_right(self._mark_ends, self._as_it_stands().from_source(span).start)
        if mark := self["marks"].children.item(index):
            left, top = mark.offsetLeft, mark.offsetTop
            scroll_to(self.box, left, top, left + mark.offsetWidth, top + mark.offsetHeight)

    def select(self, span: Span) -> None:
        shown = self._as_it_stands()
        self.box.setSelectionRange(*(utf16_length(shown.text[:n]) for n in shown.from_source(span)))

    def _fill(self, part: Span, *, squeezed: bool) -> None:
        self._in_box = ShownText(self._document, part, squeezed=squeezed)
        self.root.classList.remove("columned")
        self.box.value = self._in_box.text

    def _as_it_stands(self) -> ShownText:
        return self._in_box if (text := self.text) is self._document else ShownText(text)

    def _scroll_marks(self, _: object = None) -> None:
        self["marks"].scrollTo(self.box.scrollLeft, self.box.scrollTop)
