"""One row of a batch: its source beside its values, which the user corrects and confirms."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from pagelm import Span
from pagelm._app.batch import revisions
from pagelm._app.batch.row_result import Path, RowResult, RowState, list_of
from pagelm._app.batch.saved_batch import Batch
from pagelm.ui._base.dom import js_value
from pagelm.ui._base.html import notice
from pagelm.ui._base.view import Action
from pagelm.ui._viewer import DocumentViewer, MarkStyle

from . import markup
from .boxes_view import BoxesView
from .open_row import OpenRow, UnfilledError, boxes_of

_NO_ORIGINAL = "The browser had no room to keep this file, so only its text is shown."


class RowView(BoxesView):
    """`go_on` opens the row after one that has been confirmed, and `go_to` opens any."""

    notice_id = "review-notice"

    def __init__(
        self,
        root: Any,
        on_review: Callable[[bool], None],
        go_on: Callable[[int], Awaitable[None]],
        go_to: Callable[[int], Awaitable[None]],
    ) -> None:
        root.innerHTML = markup.layout()
        super().__init__(root, on_review)
        self._go_on, self._go_to = go_on, go_to
        self._last_confirmed: int | None = None
        self._looked_at: Span | None = None  # an unused line, in place of the active value
        self._source = self.nest(DocumentViewer(self["review-source"], on_pick=self.use_words))
        self._source.tools.innerHTML = markup.target()

    async def open(self, batch: Batch, index: int) -> int:
        """Show the row as it is now. Gives the open row, which stays while it is being typed in."""
        async with self.turn:
            result, row = await batch.result(index), self.row
            if row and (row.batch, row.index) == (batch, index):
                self.take_update(row, result)
                return index
            document = await batch.document(index, with_original=True)
            if not row or row.batch is not batch:
                self._last_confirmed = None
                boxes = boxes_of(batch.shape)
                self.make_boxes(batch.shape, boxes)
            elif self.unsaved:
                return row.index
            else:
                boxes = row.boxes
            self.root.hidden = False
            self["review-source"].parentNode.classList.toggle("with-lists", bool(batch.shape.lists))
            self.show(self.notice_id)
            self.show("review-refusal")
            is_lost = bool(document.words) and document.original is None
            self._source.open(document, note=_NO_ORIGINAL if is_lost else "")
            self.begin_row(OpenRow(batch, index, document, result, boxes))
            return index

    def focus(self) -> None:
        usable = self.row and self.row.path(self.active) is not None
        (self.box(self.active) if usable else self.root).focus(js_value({"preventScroll": True}))
        self.root.scrollIntoView(js_value({"block": "nearest"}))

    def activate(self, box: int) -> None:
        self._looked_at = None
        super().activate(box)
        if self.row and (path := self.row.path(box)) is not None:
            # A cell without a place of its own leads to its record.
            record = path if list_of(path) is None else path[:-1]
            found = self.row.result.evidence
            if places := found(path).places or found(record).places:
                self._source.reveal(places[0])

    async def on_review_key(self, action: Action) -> None:
        event = action.event
        if event.key == "Enter" and (event.ctrlKey or event.metaKey):
            event.preventDefault()
            await self.on_confirm()
        else:
            self.box_key(event)

    def on_look_at(self, action: Action) -> None:
        self._looked_at = Span(*json.loads(action.key))
        self.draw()
        self._source.reveal(self._looked_at)

    async def on_dismiss(self, action: Action) -> None:
        lines = [Span(*each) for each in json.loads(action.key)]
        async with self.acting() as row:
            if row:
                await self.revise(row, revisions.dismiss(lines))

    async def on_open_record(self, action: Action) -> None:
        which, number, *box = map(int, action.key.split())
        async with self.acting() as row:
            if row and await self.store_typed():
                self._open_record(row, (*row.batch.shape.lists[which].path, number), *box)

    async def on_add_record(self, action: Action) -> None:
        which, *line = map(int, action.key.split())
        async with self.acting() as row:
            if row and await self.store_typed():
                path = row.batch.shape.lists[which].path
                number, add = revisions.add_record(row.result, path, Span(*line) if line else None)
                await self.revise(row, add)
                self._open_record(row, (*path, number))

    async def on_remove_record(self, action: Action) -> None:
        await self._change_record(int(action.key), revisions.remove_record)

    async def on_restore_record(self, action: Action) -> None:
        await self._change_record(int(action.key), lambda _, record: revisions.undo(record))

    async def on_confirm(self, _: object = None) -> None:
        has_just_changed = bool(self.row and self.row.has_just_changed)
        seen = self.row and self.row.result.outcome.get("output")
        async with self.acting() as row:
            if not row or not await self.store_typed():
                return
            if row.result.state != RowState.CONFIRMED:
                is_unseen = has_just_changed or row.result.outcome.get("output") != seen
                if not await self._confirm(row, is_unseen):
                    return
        await self._go_on(row.index)

    async def on_unconfirm(self, action: Action) -> None:
        index = int(action.key)
        async with self.acting() as row:
            if not row or not await self.store_typed():
                return
            self._last_confirmed = None
            await self.revise(row, revisions.unconfirm, index)
        await self._go_to(index)

    def draw(self) -> None:
        if not (row := self.row):
            return
        super().draw()
        standing, last = row.batch.standing, self._last_confirmed
        is_confirmed = last is not None and standing.states[last] == RowState.CONFIRMED
        self.show("review-title", markup.title(row))
        self.show("review-about", markup.about(row))
        self.show("review-verdict", markup.verdict(row, last if is_confirmed else None))
        for which, listed in enumerate(row.batch.shape.lists):
            self.show(f"review-list-{which}", markup.records(row, which))
            box = next(n for n, each in enumerate(row.boxes) if each.within is listed)
            self[f"review-record-{which}"].hidden = row.path(box) is None
        self._mark_source(row)

    async def _confirm(self, row: OpenRow, is_unseen: bool) -> bool:
        try:
            output = row.completed()
        except UnfilledError as unfilled:
            if list_of(unfilled.path) is not None:
                self._open_record(row, unfilled.path[:-1], unfilled.box)
            self.point_out(unfilled.box, unfilled.refusal)
            return False
        if is_unseen:
            refusal = "The values have just been updated. Check them, and confirm again."
        elif row.result.unused:
            refusal = "First add the unused lines as records, or say that they are none."
        elif problem := row.problem(output):
            refusal = f"The row does not fit its fields: {problem}."
        else:
            self._last_confirmed = row.index
            await self.revise(row, revisions.confirm(row.result, output))
            return True
        self.show("review-refusal", notice(refusal, tone="error"))
        return False

    async def _change_record(
        self, which: int, change: Callable[[RowResult, Path], revisions.Revision]
    ) -> None:
        open_records = dict(self.row.open_records) if self.row else {}
        async with self.acting() as row:
            if row and (listed := row.batch.shape.lists[which]).path in open_records:
                record = (*listed.path, open_records[listed.path])
                self.take_back(*(n for n, box in enumerate(row.boxes) if box.within is listed))
                await self.revise(row, change(row.result, record))

    def _open_record(self, row: OpenRow, record: Path, box: int | None = None) -> None:
        path, number = record[:-1], int(record[-1])
        if number in row.result.records(path):
            row.open_records[path] = number
        own = [n for n, each in enumerate(row.boxes) if each.within and each.within.path == path]
        self.activate(box := self.least_sure(own) if box is None else box)
        self.box(box).focus()

    def _mark_source(self, row: OpenRow) -> None:
        result = row.result
        spans = result.evidence().spans
        marks: dict[Span, MarkStyle] = dict.fromkeys(filter(None, spans.values()), "plain")
        marks |= dict.fromkeys(filter(None, map(spans.get, result.doubts())), "doubtful")
        active = None if self._looked_at else row.path(self.active)
        if self._looked_at:
            marks[self._looked_at] = "active"
        elif active is not None:
            style: MarkStyle = "active.doubtful" if result.doubts(active) else "active"
            marks |= dict.fromkeys(result.evidence(active).places, style)
        read = [Span(*each) for each in result.outcome.get("read", ())]
        self._source.mark(marks, read=read, unused=result.unused)
