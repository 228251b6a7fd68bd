"""Picking words on a page, with a mouse, a finger or the keyboard."""

from collections.abc import Callable
from typing import Any

from pagelm import Span

from .page_pane import PagePane
from .page_words import PageWords

# A finger that has rested so long drags over words. One that moves sooner scrolls.
_MS_OF_A_LONG_PRESS = 300


class WordPicker:
    """`on_pick` gets the place of the words, and their text."""

    def __init__(self, pane: PagePane, on_pick: Callable[[Span, str], None]) -> None:
        self.start = 0  # the place in the text at which the keyboard begins
        self._pane, self._on_pick = pane, on_pick
        self._page: tuple[object, int, PageWords] | None = None
        self._ends: tuple[int, int] | None = None  # the first word, and the one moved to
        self._pressed_at: float | None = None
        sheet = pane["sheet"]
        pane.root.classList.add("picking")
        pane.listen(sheet, "pointerdown", self._press)
        pane.listen(sheet, "pointermove", self._move)
        pane.listen(sheet, "pointerup", self._release)
        pane.listen(sheet, "touchmove", self._touch_moved)
        pane.listen(sheet, "contextmenu", self._no_menu)
        for kind in ("pointercancel", "pointerleave", "focusout"):
            pane.listen(pane.root, kind, self._drop)
        pane.listen(pane.root, "keydown", self._key)

    def _words(self) -> PageWords:
        """Those of the page that shows. What was begun on another page is dropped."""
        document, number = self._pane.document, self._pane.number
        if not self._page or self._page[0] is not document or self._page[1] != number:
            self._page = (document, number, PageWords(document, number))
            self._ends = self._pressed_at = None
        return self._page[2]

    def _point(self, event: Any) -> tuple[float, float, float]:
        sheet = self._pane["sheet"].getBoundingClientRect()
        x, y = event.clientX - sheet.left, event.clientY - sheet.top
        return x / sheet.width, y / sheet.height, self._pane.aspect

    def _press(self, event: Any) -> None:
        if event.button == 0 and (index := self._words().at(*self._point(event))) is not None:
            self._pressed_at = event.timeStamp
            self._pane["sheet"].setPointerCapture(event.pointerId)
            self._select(index, index)

    def _move(self, event: Any) -> None:
        words = self._words()
        if self._pressed_at is None or not self._ends:
            index = words.at(*self._point(event))
            self._pane["sheet"].classList.toggle("on-word", index is not None)
            self._pane.outline([] if index is None else [words.words[index].box])
        elif (index := words.nearest(*self._point(event))) is not None and index != self._ends[1]:
            self._select(self._ends[0], index)

    def _release(self, _: Any) -> None:
        if self._pressed_at is not None:
            self._pick()

    def _touch_moved(self, event: Any) -> None:
        is_long = self._pressed_at and event.timeStamp - self._pressed_at > _MS_OF_A_LONG_PRESS
        if is_long and event.cancelable:
            event.preventDefault()

    def _no_menu(self, event: Any) -> None:
        """A long press would open one."""
        if self._pressed_at is not None:
            event.preventDefault()

    def _key(self, event: Any) -> None:
        words, key = self._words(), event.key
        if (
            event.ctrlKey
            or event.metaKey
            or event.altKey
            or not (self._pane.aspect and words.words)
        ):
            return
        if key.startswith("Arrow"):
            first = last = words.first_from(self.start)
            if self._ends:
                last = words.moved(self._ends[1], key, self._pane.aspect)
                first = self._ends[0] if event.shiftKey else last
            self._select(first, last)
            self._pane.bring_in(words.words[last].box)
        elif key == "Enter" and self._ends:
            self._pick()
        elif key == "Escape" and self._ends:
            self._drop()
        else:
            return
        event.preventDefault()
        event.stopPropagation()

    def _select(self, first: int, last: int) -> None:
        self._ends = (first, last)
        words = self._words().between(first, last)
        self._pane.outline([word.box for word in words])
        self._pane["spoken"].textContent = self._words().text_of(words)

    def _pick(self) -> None:
        page, ends = self._words(), self._ends
        self._drop()
        if ends:
            words = page.between(*ends)
            self._on_pick(Span(words[0].span.start, words[-1].span.end), page.text_of(words))

    def _drop(self, _: object = None) -> None:
        self._ends = self._pressed_at = None
        self._pane.outline([])
