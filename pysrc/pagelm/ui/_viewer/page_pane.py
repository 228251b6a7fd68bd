"""One page of a PDF or a picture, with its marks. A page is drawn when it is turned to."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from typing import Any

from pagelm import Box, Document, Image, Span
from pagelm.ui._base.dom import scroll_to, show_image, window
from pagelm.ui._base.explain import explain
from pagelm.ui._base.html import button, notice, tag, working
from pagelm.ui._base.view import View

from .marks import Marks, MarkStyle, boxed, within
from .page_words import page_span

ZOOMS = (1, 1.5, 2, 3, 4)  # times the frame's width
_PIXELS_A_STEP, _MOST_PIXELS = 800, 3200
_PICTURES_KEPT = 6
# Of a word's height. A wide frame puts up with less, to show the whole width of its page.
_LEGIBLE_PIXELS, _LEAST_PIXELS, _WIDE_FRAME = 7, 5, 480


class PagePane(View):
    """`render` gives a page at a width. `on_change` hears of a new page or zoom."""

    unit = "page"

    def __init__(
        self,
        root: Any,
        render: Callable[[int, int], Awaitable[Image]],
        on_change: Callable[[], None],
    ) -> None:
        super().__init__(root)
        self.document = Document("")
        self.number = 1
        self.zoom: float = 1
        self.aspect = 0.0  # the picture's height over its width, once it shows
        self._render, self._on_change = render, on_change
        self._is_zoom_chosen = False
        self._marks: Marks = {}
        self._picked: list[Box] = []
        self._wanted: Box | None = None  # to scroll to, once the picture is there
        self._pictures: dict[tuple[int, int], Image] = {}
        self._asked: tuple[int, int] | None = None
        self._drawing: asyncio.Task[None] | None = None
        root.innerHTML = tag("div", data_node="waiting") + tag(
            "div.sheet",
            tag("div", data_node="picture"),
            tag(
                "svg",
                viewBox="0 0 1 1",
                preserveAspectRatio="none",
                aria_hidden="true",
                data_node="boxes",
            ),
            tag("span.unseen", aria_live="polite", data_node="spoken"),
            data_node="sheet",
        )

    @property
    def count(self) -> int:
        return len(self.document.page_starts)

    def open(self, document: Document) -> None:
        self.document, self._marks, self._pictures = document, {}, {}
        self._leave_page(1)
        if not self._is_zoom_chosen:
            self._set_zoom(1)

    def turn_to(self, number: int) -> None:
        if (number := min(max(number, 1), self.count)) != self.number:
            self._leave_page(number)
            self._on_change()

    def step_zoom(self, steps: int) -> None:
        """What is in the middle of the frame stays there."""
        frame, self._is_zoom_chosen = self.root, True
        middle = frame.scrollLeft + frame.clientWidth / 2, frame.scrollTop + frame.clientHeight / 2
        before = self.zoom
        self._set_zoom(ZOOMS[min(max(ZOOMS.index(before) + steps, 0), len(ZOOMS) - 1)])
        x, y = (each * self.zoom / before for each in middle)
        frame.scrollTo(x - frame.clientWidth / 2, y - frame.clientHeight / 2)
        self._on_change()

    def draw(self, marks: Marks) -> None:
        self._marks = marks
        pixels = self.root.clientWidth * self.zoom * window.devicePixelRatio
        width = min(math.ceil(pixels / _PIXELS_A_STEP) * _PIXELS_A_STEP, _MOST_PIXELS)
        if width and (not self._asked or self._asked[1] < width):
            self._stop_drawing()
            self._asked = (self.number, width)
            self._drawing = self.spawn(self._draw_picture(self._asked))
        self._draw_boxes()

    def outline(self, boxes: list[Box]) -> None:
        """Show the words that are being picked."""
        if boxes != self._picked:
            self._picked = boxes
            self._draw_boxes()

    def reveal(self, span: Span) -> None:
        if page := self.document.page_of(span):
            self.turn_to(page)
            on_page = Span(span.start, min(span.end, page_span(self.document, page).end))
            if boxes := self.document.boxes_of(on_page):
                self.bring_in(boxes[0])

    def bring_in(self, box: Box) -> None:
        self._wanted = None if self.aspect else box
        if not (self.aspect and self.root.clientWidth):
            return
        height = (box.bottom - box.top) * self.aspect * self.root.clientWidth
        least = _LEAST_PIXELS if self.root.clientWidth >= _WIDE_FRAME else _LEGIBLE_PIXELS
        if not self._is_zoom_chosen and height * self.zoom < least:
            self._set_zoom(next((z for z in ZOOMS if height * z >= _LEGIBLE_PIXELS), ZOOMS[-1]))
            self._on_change()
        across, down = self["sheet"].offsetWidth, self["sheet"].offsetHeight
        scroll_to(
            self.root, box.left * across, box.top * down, box.right * across, box.bottom * down
        )

    def report(self, error: BaseException) -> None:
        self.show("waiting", notice(explain(error), button("Try again", "draw_page"), tone="error"))

    def on_draw_page(self, _: object) -> None:
        self._leave_page(self.number)
        self.draw(self._marks)
        self.root.focus()

    def _leave_page(self, number: int) -> None:
        self._stop_drawing()
        self.number, self.aspect = number, 0.0
        self._asked, self._wanted, self._picked = None, None, []
        self["sheet"].hidden = True
        self.show("waiting", working("Drawing the page…"))

    def _stop_drawing(self) -> None:
        if self._drawing:
            self._drawing.cancel()

    def _set_zoom(self, zoom: float) -> None:
        self.zoom = zoom
        self["sheet"].style.width = f"{zoom:.0%}"

    async def _draw_picture(self, key: tuple[int, int]) -> None:
        picture = self._pictures.pop(key, None) or await self._render(*key)
        self._pictures = dict([*self._pictures.items(), (key, picture)][-_PICTURES_KEPT:])
        about = f"Page {self.number} of {self.document.name or 'the document'}"
        image = await show_image(self["picture"], picture, about)
        self.aspect = image.naturalHeight / image.naturalWidth
        self.show("waiting")
        self["sheet"].hidden = False
        self._draw_boxes()
        if self._wanted:
            self.bring_in(self._wanted)

    def _draw_boxes(self) -> None:
        if self.aspect:
            marks = within(self._marks, page_span(self.document, self.number))
            boxes: list[tuple[Box, MarkStyle]] = [(box, "picked") for box in self._picked]
            boxes += [(box, style) for span, style in marks for box in self.document.boxes_of(span)]
            self.show("boxes", boxed(boxes, self.aspect))
