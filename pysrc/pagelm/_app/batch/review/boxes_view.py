"""The boxes of a row's values, and what is typed in them until it has been stored."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from typing import Any

from pagelm import Span
from pagelm._app.batch import revisions
from pagelm._app.batch.row_result import Correction, RowResult
from pagelm._app.batch.saved_batch import Batch
from pagelm._app.batch.shape import Shape
from pagelm._app.saved_state import keep_text
from pagelm.ui._base.html import Html, join, tag
from pagelm.ui._base.view import Action, View

from . import markup
from .corrections import NotCorrectedError
from .open_row import Box, OpenRow


class BoxesView(View):
    """The boxes are made once for a batch, so that no redraw takes away what is being typed.

    `on_review` is called when the user has changed a row, with whether that teaches.
    """

    def __init__(self, root: Any, on_review: Callable[[bool], None]) -> None:
        super().__init__(root)
        self.row: OpenRow | None = None
        self.active = 0
        self.unsaved: dict[int, Html | None] = {}  # by box, why what was typed is not stored
        self.turn = asyncio.Lock()  # one step at a time: Confirm must see the last correction
        self._on_review = on_review
        self._nodes_of_boxes: list[Any] = []
        self._unfilled: dict[int, Html] = {}  # by box, why it cannot stay empty
        self._kept = json.loads(keep_text(self, "review", self._to_keep) or "{}")
        self.listen(self["review-fields"], "focusin", self._box_focused)
        self.listen(self["review-fields"], "focusout", self._box_left)

    def row_before_reload(self, batch: Batch) -> int | None:
        """The row that was being typed in."""
        return self._kept["row"] if self._kept.get("batch") == batch.header.id else None

    def box(self, number: int) -> Any:
        return self._nodes_of_boxes[number]

    def make_boxes(self, shape: Shape, boxes: list[Box]) -> None:
        self.leave_row()
        self["review-fields"].innerHTML = markup.form(shape, boxes)
        self._nodes_of_boxes = list(self["review-fields"].querySelectorAll(".box"))
        self.forget_nodes()
        names = (tag("option", markup.box_name(box), value=n) for n, box in enumerate(boxes))
        self["review-target"].innerHTML = join(names)

    def leave_row(self) -> None:
        """Its batch has been removed or started over."""
        self.row, self.unsaved = None, {}

    def begin_row(self, row: OpenRow) -> None:
        self.row, self._unfilled = row, {}
        if self.row_before_reload(row.batch) == row.index:
            row.open_records |= {tuple(path): number for path, number in self._kept["records"]}
            row.take(row.result)
            for box, text in self._kept["typed"]:
                self.box(box).value, self.unsaved[box] = text, None
        self._kept = {}
        self.activate(self.least_sure(self.unsaved or range(len(row.boxes))))

    def least_sure(self, boxes: Iterable[int]) -> int:
        def sureness(box: int) -> float:
            path = self.row.path(box) if self.row else None
            return 2 if not self.row or path is None else self.row.result.evidence(path).sureness

        return min(boxes, key=sureness)

    def activate(self, box: int) -> None:
        self.active = box
        self.draw()

    @asynccontextmanager
    async def acting(self) -> AsyncIterator[OpenRow | None]:
        """Wait for the steps before. Gives the row that the user saw, unless it has gone since."""
        row = self.row
        async with self.turn:
            yield row if row is self.row else None

    async def finish_input(self) -> bool:
        async with self.turn:
            return await self.store_typed()

    async def store_typed(self) -> bool:
        """As `finish_input`, for a step that has the turn."""
        for box in [*self.unsaved]:
            await self._store_box(box)
        if self.unsaved:
            self._focus_problem(min(self.unsaved))
        return not self.unsaved

    async def revise(
        self, row: OpenRow, revision: revisions.Revision, index: int | None = None
    ) -> None:
        """Change the open row, or the one at `index`. A run's newer values are not taken here."""
        lesson = row.batch.lesson
        try:
            await row.batch.review(row.index if index is None else index, revision)
        finally:
            row.take(RowResult(row.result.latest, (await row.batch.result(row.index)).review))
            self._unfilled = {}
            self.show("review-refusal")
            self.draw()
            self._on_review(row.batch.lesson != lesson)

    def take_update(self, row: OpenRow, result: RowResult) -> None:
        """A run's newer values wait while something is being typed."""
        if self.unsaved:
            result = RowResult(row.result.latest, result.review)
        if result == row.result:
            self.draw()
            return
        was_empty, self._unfilled = not row.result.has_output, {}
        row.take_update(result)
        if was_empty and not self["review-fields"].matches(":focus-within"):
            self.activate(self.least_sure(range(len(row.boxes))))
        else:
            self.draw()

    def take_back(self, *boxes: int) -> None:
        for box in boxes:
            self.unsaved.pop(box, None)
        self.draw()

    def point_out(self, box: int, refusal: NotCorrectedError) -> None:
        self._unfilled = {box: tag("div.row.problem", tag("p", str(refusal)), role="alert")}
        self.draw()
        self.box(box).focus()

    async def use_words(self, span: Span, text: str) -> None:
        """Fill the active box from the source."""
        box = self.active
        async with self.acting() as row:
            if row and row.path(box) is not None:
                if correction := self._read(box, text, span):
                    await self._store(row, box, correction)
                self._focus_problem(box)

    def box_key(self, event: Any) -> None:
        if event.isComposing or event.shiftKey or event.target.localName != "textarea":
            return
        if self.row and event.target in self._nodes_of_boxes:
            box = self._nodes_of_boxes.index(event.target)
            if event.key == "Escape":
                self.take_back(box)
            elif event.key == "Enter" and not self.row.boxes[box].editor.is_list_of_texts:
                event.preventDefault()
                self._move_on(self.row, box)

    def on_typing(self, action: Action) -> None:
        self.unsaved[int(action.key)] = None

    def on_picked(self, action: Action) -> None:
        self.on_typing(action)
        self.act(self._save(int(action.key)))

    def on_target(self, action: Action) -> None:
        self.active = int(action.control.value)
        self.draw()

    def on_take_back(self, action: Action) -> None:
        self.take_back(int(action.key))
        self.box(int(action.key)).focus()

    async def on_meant(self, action: Action) -> None:
        box, value, span = json.loads(action.key)
        async with self.acting() as row:
            if row and box in self.unsaved:
                await self._store(row, box, row.giving(box, value, span))
                self.box(box).focus()

    async def on_undo(self, action: Action) -> None:
        box = int(action.key)
        path = self.row.path(box) if self.row else None
        async with self.acting() as row:
            if row and path is not None:
                self.unsaved.pop(box, None)
                await self.revise(row, revisions.undo(path))
                self.box(box).focus()

    def draw(self) -> None:
        if not (row := self.row):
            return
        for box, node in enumerate(self._nodes_of_boxes):
            if box not in self.unsaved and node.value != (text := row.text(box)):
                node.value = text
            path, problem = row.path(box), self.unsaved.get(box, self._unfilled.get(box))
            node.ariaInvalid = str(bool(problem)).lower()
            node.classList.toggle("doubtful", path is not None and bool(row.result.doubts(path)))
            node.parentNode.classList.toggle("active", box == self.active)
            self.show(f"review-note-{box}", markup.note(row, box))
            self.show(f"review-problem-{box}", problem or "")
        self["review-target"].value = str(self.active)

    def _to_keep(self) -> str:
        if not (row := self.row):
            return json.dumps(self._kept)
        typed = [(box, self.box(box).value) for box in self.unsaved]
        place = {"batch": row.batch.header.id, "row": row.index}
        kept = {**place, "records": [*row.open_records.items()], "typed": typed}
        return json.dumps(kept) if typed else ""

    def _is_being_typed(self, box: int) -> bool:
        return self.unsaved.get(box, "") is None

    def _box_focused(self, event: Any) -> None:
        if event.target in self._nodes_of_boxes:
            self.activate(self._nodes_of_boxes.index(event.target))

    def _box_left(self, event: Any) -> None:
        if event.target in self._nodes_of_boxes:
            self.act(self._save(self._nodes_of_boxes.index(event.target)))

    def _move_on(self, row: OpenRow, box: int) -> None:
        """To the next box, unless this one has a problem. At once, since more keys may follow."""
        if self._is_being_typed(box):
            self._read(box, self.box(box).value)
        if self.unsaved.get(box):
            self._focus_problem(box)
            return
        later = (self.box(n) for n in range(box + 1, len(row.boxes)) if row.path(n) is not None)
        (next(later, None) or self["review-verdict"].querySelector("button")).focus()

    def _focus_problem(self, box: int) -> None:
        choice = self[f"review-problem-{box}"].querySelector("[data-click=meant]")
        (choice or self.box(box)).focus()

    async def _save(self, box: int) -> None:
        async with self.turn:
            await self._store_box(box)

    async def _store_box(self, box: int) -> None:
        row, is_typed = self.row, self._is_being_typed(box)
        if row and is_typed and (correction := self._read(box, self.box(box).value)):
            await self._store(row, box, correction)

    def _read(self, box: int, text: str, span: Span | None = None) -> Correction | None:
        """None if `text` changes nothing, or has a problem, which is then shown."""
        row = self.row
        if not row or row.path(box) is None or (not span and text == row.text(box)):
            self.take_back(box)
            return None
        try:
            return row.read(box, text, span)
        except NotCorrectedError as refusal:
            editor = row.boxes[box].editor
            self.unsaved[box] = markup.problem(box, editor, refusal, span)
            if span and not editor.choices:
                self.box(box).value = text
            self.draw()
            return None

    async def _store(self, row: OpenRow, box: int, correction: Correction) -> None:
        typed = self.box(box).value
        await self.revise(row, revisions.correct(row.result, correction))
        if self.box(box).value == typed:  # or the user has typed on
            self.take_back(box)
