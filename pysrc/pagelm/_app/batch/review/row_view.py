"""One row of a batch: its source beside its values, which the user corrects and confirms."""

import asyncio
import bisect
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from pagelm import Span
from pagelm._app.batch.row_result import Correction, FieldName, RowResult, field_pointer
from pagelm._app.batch.saved_batch import Batch
from pagelm.ui._base.dom import js_value
from pagelm.ui._base.evidence import (
    Evidence,
    MarkStyle,
    doubt_badge,
    highlighted,
    reveal,
    selected_span,
)
from pagelm.ui._base.html import Html, badge, button, join, notice, shorten, tag
from pagelm.ui._base.shown_text import ShownText
from pagelm.ui._base.view import Action, View

from . import markup
from .corrections import FieldEditor, NotCorrectedError

_TEXT_SHOWN = 200_000


@dataclass
class _OpenRow:
    batch: Batch
    index: int
    label: str
    text: str
    pages: list[int]
    result: RowResult

    def evidence(self, name: FieldName) -> Evidence:
        path = field_pointer(name)
        if "not_in_text" in self.result.outcome and path not in self.result.corrections:
            # Version 1 stored no spans.
            output = self.result.outcome["output"]
            return Evidence.located(output, self.text, self.batch.schema).within(path)
        return self.result.evidence(name)


class RowView(View):
    """The boxes are made once for a batch, so that no redraw takes away what is being typed."""

    notice_id = "review-notice"

    def __init__(
        self, root: Any, on_review: Callable[[], None], go_on: Callable[[int], Awaitable[None]]
    ) -> None:
        super().__init__(root)
        self._on_review, self._go_on = on_review, go_on
        self._row: _OpenRow | None = None
        self._source = ShownText("")
        self._editors: list[FieldEditor] = []
        self._boxes: list[Any] = []
        self._unsaved: dict[int, Html | None] = {}  # by field, why what was typed is not stored
        self._active = 0
        self._selection: Span | None = None
        self._turn = asyncio.Lock()  # one step at a time: Confirm must see the last correction
        root.innerHTML = markup.layout()
        source = self["source"]
        # Unlike `readonly`, this leaves a caret, with which the keyboard can select.
        self.listen(source, "beforeinput", lambda event: event.preventDefault())
        self.listen(source, "scroll", self._scroll_marks)
        for kind in ("select", "selectionchange"):
            self.listen(source, kind, self._selection_changed)
        self.listen(self["review-fields"], "focusin", self._field_focused)
        self.listen(self["review-fields"], "focusout", self._field_left)

    async def open(self, batch: Batch, index: int) -> None:
        async with self._turn:
            result, row = (await batch.results([index]))[index], self._row
            if row and (row.batch, row.index) == (batch, index):
                if row.result != result:
                    row.result = result
                    self._draw()
                return
            label, text = await batch.file_name(index), await batch.text(index)
            pages = (await batch.origin(index) or {}).get("pages", [])
            if not row or row.batch is not batch:
                self._make_boxes(batch)
            self._row = row = _OpenRow(batch, index, label, text, pages, result)
            self._unsaved = {}
            self.root.hidden = False
            self._show_source(row)
            self._activate(min(range(len(self._editors)), key=self._sureness))

    def focus(self) -> None:
        self._boxes[self._active].focus(js_value({"preventScroll": True}))
        self.root.scrollIntoView(js_value({"block": "nearest"}))

    async def changes_stored(self) -> None:
        """Wait for the corrections and confirmations that the user has made so far."""
        async with self._turn:
            pass

    def on_layout(self, _: Action) -> None:
        if self._row:
            self._show_source(self._row)
            self._activate(self._active)

    def on_typing(self, action: Action) -> None:
        self._unsaved[int(action.key)] = None

    def on_picked(self, action: Action) -> None:
        self.on_typing(action)
        self._save_typed(int(action.key))

    def on_review_key(self, action: Action) -> None:
        event = action.event
        if event.key == "Enter" and (event.ctrlKey or event.metaKey):
            event.preventDefault()
            self["review-confirm"].focus()  # leaving a box stores what was typed in it
            self.act(self._confirm())
        elif event.isComposing or event.shiftKey:
            return
        elif event.key == "Enter" and event.target == self["source"]:
            event.preventDefault()
            self.act(self.on_use_selection())
        elif event.target in self._boxes and event.target.localName == "textarea":
            number = self._boxes.index(event.target)
            if event.key == "Escape":
                self._unsaved.pop(number, None)
                self._draw()
            elif event.key == "Enter" and not self._editors[number].is_list_of_texts:
                event.preventDefault()
                self._move_on(number)

    def on_target(self, action: Action) -> None:
        self._active = int(action.control.value)
        self._draw()

    async def on_use_selection(self, _: object = None) -> None:
        async with self._turn:
            self._selection_changed()
            if self._row and (span := self._selection):
                number = self._active
                await self._correct(number, self._row.text[span.start : span.end], span)
                self._boxes[number].focus()

    async def on_meant(self, action: Action) -> None:
        number, value, span = json.loads(action.key)
        correction: Correction = {"field": self._editors[number].name, "value": value}
        async with self._turn:
            await self._store(number, {**correction, "span": span} if span else correction)
        self._boxes[number].focus()

    async def on_undo(self, action: Action) -> None:
        async with self._turn:
            await self._store(int(action.key), None)
        self._boxes[int(action.key)].focus()

    async def on_confirm(self, _: Action) -> None:
        if (row := self._row) and row.result.is_confirmed and not self._turn.locked():
            async with self._turn:
                await row.batch.unconfirm(row.index)
                await self._reload(row)
        else:
            await self._confirm()

    def _is_being_typed(self, number: int) -> bool:
        return self._unsaved.get(number, "") is None

    def _save_typed(self, number: int) -> None:
        row = self._row

        async def save() -> None:
            async with self._turn:
                if row is self._row and self._is_being_typed(number):
                    await self._correct(number, self._boxes[number].value)

        self.act(save())

    def _move_on(self, number: int) -> None:
        """To the next box, unless this one has a problem. At once, since more keys may follow."""
        typed = self._boxes[number].value
        if self._is_being_typed(number) and typed != self._box_text(number):
            self._read(number, typed)
        if self._unsaved.get(number):
            self._focus_problem(number)
        else:
            [*self._boxes, self["review-confirm"]][number + 1].focus()

    def _focus_problem(self, number: int) -> None:
        (self[f"review-problem-{number}"].querySelector("button") or self._boxes[number]).focus()

    async def _confirm(self) -> None:
        row = self._row
        async with self._turn:
            if not row or row is not self._row:
                return
            # In a row that the model did not fill, an empty box says that there is no value.
            for number, editor in enumerate(self._editors):
                given = row.result.output if isinstance(row.result.output, dict) else {}
                is_blank = editor.name not in given and number not in self._unsaved
                if "output" not in row.result.outcome and is_blank:
                    await self._correct(number, self._boxes[number].value, always=True)
            if self._unsaved:
                self._focus_problem(min(self._unsaved))
                return
            if problems := row.batch.schema.problems(row.result.output):
                message = f"The row does not fit its fields: {problems[0]}."
                self.show(self.notice_id, notice(message, tone="error"))
                return
            await row.batch.confirm(row.index, row.result.output)
            await self._reload(row)
        await self._go_on(row.index)

    async def _correct(
        self, number: int, text: str, span: Span | None = None, *, always: bool = False
    ) -> None:
        if correction := self._read(number, text, span, always=always):
            await self._store(number, correction)

    def _read(
        self, number: int, text: str, span: Span | None = None, *, always: bool = False
    ) -> Correction | None:
        """None if `text` changes nothing, or has a problem, which is then shown."""
        assert self._row
        editor, result = self._editors[number], self._row.result
        try:
            if not (span or always) and text == self._box_text(number):
                self._unsaved.pop(number, None)
                self._draw()
                return None
            if editor.choices and not span and text:
                correction: Correction = {"field": editor.name, "value": json.loads(text)}
            else:
                correction = editor.read(text, result.output, selected=bool(span))
        except NotCorrectedError as refusal:
            options = (
                button(editor.spelled_out(value), "meant", key=json.dumps([number, value, span]))
                for value in refusal.choices
            )
            self._unsaved[number] = tag(
                "div.row.problem", tag("p", str(refusal)), options, role="alert"
            )
            if span and not editor.choices:
                self._boxes[number].value = text
            self._draw()
            return None
        return {**correction, "span": [*span]} if span else correction

    async def _store(self, number: int, correction: Correction | None) -> None:
        if row := self._row:
            box, path = self._boxes[number], field_pointer(self._editors[number].name)
            typed = box.value
            await row.batch.correct(row.index, path, correction)
            if box.value == typed:  # or the user has typed on
                self._unsaved.pop(number, None)
            await self._reload(row)

    async def _reload(self, row: _OpenRow) -> None:
        row.result = (await row.batch.results([row.index]))[row.index]
        self._draw()
        self._on_review()

    def _show_source(self, row: _OpenRow) -> None:
        """A PDF keeps its columns if they fit into the box, or if the user asks for them."""
        box, is_pdf = self["source"], bool(row.pages)
        # A text box would drop a carriage return, and shift every span after it.
        text = row.text[:_TEXT_SHOWN].replace("\r", " ")
        self._source, self._selection = ShownText(text), None
        box.value = self._source.text
        box.parentNode.classList.toggle("paged", is_pdf)
        is_wide = is_pdf and not 0 < box.scrollWidth <= box.clientWidth  # 0 in a hidden view
        self["review-layout"].parentNode.hidden = not is_wide
        if is_wide and not self["review-layout"].checked:
            self._source = ShownText(text, squeezed=True)
            box.value = self._source.text
            box.parentNode.classList.remove("paged")
        box.scrollTo(0, 0)

    def _make_boxes(self, batch: Batch) -> None:
        self._editors = [FieldEditor(batch.schema, name) for name in batch.fields]
        self["review-fields"].innerHTML = join(
            map(markup.field, range(len(self._editors)), self._editors)
        )
        self._boxes = list(self["review-fields"].querySelectorAll(".box"))
        self.forget_nodes()
        names = (tag("option", name or "output", value=n) for n, name in enumerate(batch.fields))
        self["review-target"].innerHTML = join(names)

    def _sureness(self, number: int) -> float:
        assert self._row
        return self._row.result.evidence(self._editors[number].name).sureness

    def _field_focused(self, event: Any) -> None:
        if event.target in self._boxes:
            self._activate(self._boxes.index(event.target))

    def _field_left(self, event: Any) -> None:
        if event.target in self._boxes:
            self._save_typed(self._boxes.index(event.target))

    def _activate(self, number: int) -> None:
        assert self._row
        self._active = number
        self._draw()
        if spans := self._row.evidence(self._editors[number].name).places:
            reveal(self["source"], self["source-marks"], self._source.from_source(spans[0]))

    def _selection_changed(self, _: object = None) -> None:
        span = selected_span(self["source"])
        self._selection = self._source.to_source(span) if span else None
        self["review-use"].disabled = self._selection is None

    def _scroll_marks(self, _: object = None) -> None:
        self["source-marks"].scrollTo(self["source"].scrollLeft, self["source"].scrollTop)

    def _box_text(self, number: int) -> str:
        assert self._row
        editor = self._editors[number]
        value = self._row.result.value(editor.name)
        if editor.choices:
            return "" if value is None else json.dumps(value)
        return editor.shown(value)

    def _draw(self) -> None:
        if not (row := self._row):
            return
        result, found = row.result, [row.evidence(each.name) for each in self._editors]
        self.show(
            "review-title",
            join(
                tag("h3.heading", f"Row {row.index + 1:,}"),
                tag("bdi.file-name", shorten(row.label, 80)),
                markup.status_badge(result, row.batch.fields),
            ),
        )
        messages = [
            result.error and notice(result.error, tone="error"),
            len(row.text) > _TEXT_SHOWN
            and notice(f"Only the first {_TEXT_SHOWN:,} characters are shown."),
        ]
        self.show(self.notice_id, join(filter(None, messages)))
        doubted = [bool(result.doubts(each.name)) for each in self._editors]
        styles: dict[Span, MarkStyle] = {
            span: "doubtful" if is_doubted else "plain"
            for each, is_doubted in zip(found, doubted, strict=True)
            for span in each.places
        }
        styles |= dict.fromkeys(found[self._active].places, "active")
        marks = {self._source.from_source(span): style for span, style in styles.items()}
        self.show("source-marks", highlighted(self._source.text, marks))
        self._scroll_marks()
        for number, box in enumerate(self._boxes):
            if number not in self._unsaved and box.value != (text := self._box_text(number)):
                box.value = text
            problem = self._unsaved.get(number)
            box.ariaInvalid = str(bool(problem)).lower()
            box.classList.toggle("doubtful", doubted[number])
            box.parentNode.classList.toggle("active", number == self._active)
            self.show(f"review-note-{number}", self._note(row, number, found[number]))
            self.show(f"review-problem-{number}", problem or "")
        self["source-marks"].classList.toggle("warn", doubted[self._active])
        self["review-target"].value = str(self._active)
        self["review-use"].disabled = self._selection is None
        confirm = self["review-confirm"]
        confirm.textContent = "Undo confirmation" if result.is_confirmed else "Confirm row"
        confirm.classList.toggle("primary", not result.is_confirmed)

    def _note(self, row: _OpenRow, number: int, found: Evidence) -> Html:
        name, page = self._editors[number].name, None
        if row.pages and found.places:
            page = tag("span.hint", f"Page {bisect.bisect_right(row.pages, found.places[0].start)}")
        if field_pointer(name) in row.result.corrections:
            label = f"Undo the correction of {name or 'output'}"
            return join(
                page, badge("Corrected"), button("Undo", "undo", "link", number, aria_label=label)
            )
        return join(page, not row.result.is_confirmed and doubt_badge(found))
