"""The chat's history and draft on the page. Only what has changed is drawn again."""

from itertools import takewhile
from typing import TYPE_CHECKING, Any

from pagelm.ui._base.html import Html, join

from .transcript import Transcript, TranscriptEntry, draw, entries

if TYPE_CHECKING:
    from .markdown import GrowingMarkdown

PAGE = 100  # messages shown at first, and added by each "Show earlier messages"


class DraftDisplay:
    """Markdown that is still being written: a node of finished blocks, and one for the rest."""

    def __init__(self, node: Any) -> None:
        self._node = node
        node.innerHTML = "<div></div><div></div>"
        self._finished, self._rest = node.children
        self._markdown: GrowingMarkdown | None = None
        self._last: GrowingMarkdown | None = None
        self._text = ""
        node.hidden = True

    def show(self, text: str) -> None:
        if text == self._text:
            return
        if not text.startswith(self._text):
            self._markdown = None
            self._finished.innerHTML = self._rest.innerHTML = ""
        self._text = text
        self._node.hidden = not text
        if text:
            if self._markdown is None:
                from .markdown import GrowingMarkdown

                self._markdown = self._last = GrowingMarkdown()
            finished, self._rest.innerHTML = self._markdown.advance(text)
            if finished:
                self._finished.insertAdjacentHTML("beforeend", finished)

    def render(self, text: str) -> Html:
        """`text` as markup. If it was the last draft, most of the work is already done."""
        if self._last and self._last.extends(text):
            markdown, self._last = self._last, None
            if markdown is self._markdown:
                self.show("")
            return markdown.finish(text)
        from .markdown import render

        return render(text)


class HistoryDisplay:
    def __init__(self, node: Any, draft: DraftDisplay) -> None:
        self._node = node
        self._draft = draft
        self._shown: list[TranscriptEntry] = []
        self._marks: object = None
        self.start = 0
        node.innerHTML = ""

    def reset(self, length: int) -> None:
        """Forget what is shown, and begin at the last page of `length` messages."""
        self._shown = []
        self._node.innerHTML = ""
        self.start = max(0, length - PAGE)

    def show(self, transcript: Transcript) -> None:
        if self.start >= len(transcript.messages):
            self.reset(len(transcript.messages))
        settled = self._settled(transcript)
        start = self._shown[settled].index if settled else self.start
        wanted = self._shown[:settled] + list(entries(transcript, start))
        for position in range(settled, min(len(self._shown), len(wanted))):
            if (old := self._shown[position]) != (new := wanted[position]):
                self._redraw(self._node.children.item(position), old, new)
        for _ in self._shown[len(wanted) :]:
            self._node.lastElementChild.remove()
        if added := wanted[len(self._shown) :]:
            self._node.insertAdjacentHTML("beforeend", self._draw(added))
        self._shown = wanted

    def show_earlier(self, transcript: Transcript) -> None:
        start = max(0, self.start - PAGE)
        added = list(takewhile(lambda entry: entry.index < self.start, entries(transcript, start)))
        self._node.insertAdjacentHTML("afterbegin", self._draw(added))
        self._shown = added + self._shown
        self.start = start

    def _settled(self, transcript: Transcript) -> int:
        """How many entries cannot have changed: those before the last prompt that still stands."""
        before, self._marks = self._marks, (transcript.refused, transcript.failed)
        for position in reversed(range(len(self._shown) if before == self._marks else 0)):
            entry = self._shown[position]
            stands = any(
                each is entry.message for each in transcript.messages[entry.index : entry.index + 1]
            )
            if stands and entry.message.role == "user":
                return position
        return 0

    def _redraw(self, node: Any, old: TranscriptEntry, new: TranscriptEntry) -> None:
        if old.ends_history and (old.index, old.message) == (new.index, new.message):
            # A long answer is not parsed again just to lose a button.
            node.querySelector("[data-click=regenerate]").remove()
        else:
            node.outerHTML = self._draw([new])

    def _draw(self, added: list[TranscriptEntry]) -> Html:
        return join(draw(entry, self._draft.render) for entry in added)
