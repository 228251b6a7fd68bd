"""Taking files in, and the preview in which the user says how to read them."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pagelm import InputError
from pagelm.ui._base.html import button, join, shorten, tag, working
from pagelm.ui._base.view import Action, View

from . import preview
from .dropped import DroppedFiles
from .shared_batch import SharedBatch
from .tables import Reading, TableFile


class IntakeView(View):
    """`on_read` is called when dropped files have become the batch."""

    notice_id = "intake-notice"

    def __init__(self, root: Any, shared: SharedBatch, on_read: Callable[[], None]) -> None:
        super().__init__(root)
        self._shared, self._on_read = shared, on_read
        self._dropped: DroppedFiles | None = None
        self._reading: asyncio.Task[None] | None = None
        self._previewed = 0  # which of the dropped tables
        root.innerHTML = join(
            tag("div", id=self.notice_id),
            tag(
                "div.card.row.panel",
                tag("div", id="intake-doing", role="status"),
                button("Cancel", "cancel_reading", "quiet.push"),
                id="intake-activity",
                hidden=True,
            ),
            tag(
                "div.card.stack.panel",
                tag("div.row", tag("h3.heading", "Preview"), tag("span.hint", id="preview-hint")),
                tag("div.stack", id="preview-controls"),
                tag("div.stack", id="preview-rows"),
                id="preview",
                hidden=True,
            ),
        )

    def take(self, files: list[Any]) -> None:
        if self._shared.batch or self._shared.is_busy:
            raise _already_a_batch()
        self._dropped, self._previewed = DroppedFiles(files), 0
        self._reading = self.spawn(self._read(self._dropped))

    def let_go(self) -> None:
        """The files will not be read again."""
        self._dropped = None
        self.show(self.notice_id)

    def on_cancel_reading(self, _: Action) -> None:
        if self._reading:
            self._reading.cancel()
            self.let_go()

    def on_reading(self, action: Action) -> None:
        number = action.control.selectedIndex
        if action.key == "file":
            self._show_file(number)
        elif file := self._file:
            _, options = preview.settings_of(file)[action.key]
            self._read_again(action.key, [*options][number])

    def on_use_header(self, action: Action) -> None:
        self._read_again("header", int(action.key))

    def on_show_file(self, action: Action) -> None:
        self._show_file(int(action.key))

    @property
    def _file(self) -> TableFile | None:
        dropped, batch = self._dropped, self._shared.batch
        if not dropped or not dropped.tables or (batch and batch.header.id != dropped.batch_id):
            return None
        return dropped.tables[self._previewed]

    def _show_file(self, number: int) -> None:
        self._previewed = number
        self.spawn(self.draw())

    def _read_again(self, setting: str, value: Any) -> None:
        if self._dropped and (file := self._file):
            # Another sheet has another header.
            earlier = Reading() if setting == "sheet" else file.chosen
            file.chosen = replace(earlier, **{setting: value})
            self._reading = self.spawn(self._read(self._dropped))

    async def _read(self, dropped: DroppedFiles) -> None:
        def report(doing: str, fraction: float) -> None:
            self.show("intake-doing", working(f"{shorten(doing, 60)}… {fraction:.0%}"))
            self["intake-activity"].hidden = False

        shared, is_first = self._shared, dropped.batch_id is None
        async with shared.alone():
            earlier = shared.batch
            if earlier and (earlier.has_begun or earlier.header.id != dropped.batch_id):
                raise _already_a_batch()
            self.show(self.notice_id)
            report(f"Reading {dropped.name}", 0)
            try:
                shared.batch = await dropped.read(
                    report, earlier.header.column if earlier else None
                )
            except BaseException:
                shared.batch = None
                if earlier:  # it is not what the controls say
                    await earlier.remove()
                if dropped.at_fault:
                    self._previewed = dropped.tables.index(dropped.at_fault)
                raise
            finally:
                self["intake-activity"].hidden = True
        if is_first:
            self._on_read()

    async def draw(self) -> None:
        batch, dropped, file = self._shared.batch, self._dropped, self._file
        if not self["intake-activity"].hidden:  # the rows are being replaced
            return
        shown = not batch.has_begun if batch else bool(dropped and dropped.at_fault)
        self["preview"].hidden = not shown
        if not shown:
            return
        first = dropped.first_rows.get(file, 0) if dropped and file else 0
        self.show(
            "preview-controls", preview.controls(dropped.tables, file) if dropped and file else ""
        )
        if batch:
            header = batch.header
            rows = {i: await batch.row(i) for i in preview.rows_to_show(first, header.size)}
            read = {i: await batch.column_to_read(i) for i in rows}
            table = preview.first_rows(header.columns, rows, header.size, read)
            self.show("preview-hint", "The marked cells are what the model will read.")
            self.show("preview-rows", join(table, preview.notes(header.notes)))
            self._reveal_marked_cells()
        elif dropped:
            got = dropped.table
            rows = {i: got.row(i) for i in preview.rows_to_show(first, len(got))}
            self.show("preview-hint", "These are the rows before the fault." if rows else "")
            self.show("preview-rows", preview.first_rows(got.columns, rows, len(got), {}))

    def _reveal_marked_cells(self) -> None:
        """In a wide table they may be out of sight. The user's own scrolling is left alone."""
        cell = self["preview-rows"].querySelector("td.chosen")
        if cell and not hasattr(box := cell.closest(".table"), "_revealed"):
            box._revealed = True
            box.scrollLeft = min(
                cell.offsetLeft, cell.offsetLeft + cell.offsetWidth - box.clientWidth
            )


def _already_a_batch() -> InputError:
    return InputError("There is a batch already.", advice="Export what you need, then remove it.")
