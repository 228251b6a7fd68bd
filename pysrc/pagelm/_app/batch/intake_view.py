"""Taking files in, and the preview in which the user says how to read them."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from pagelm import InputError
from pagelm.ui._base.html import button, join, shorten, tag, working
from pagelm.ui._base.reading import ReadingView
from pagelm.ui._base.view import Action, View

from . import preview
from .dropped import DroppedFiles
from .saved_batch import Batch, app_shelf
from .saved_rows import BatchHeader
from .shared_batch import SharedBatch
from .tables import Reading, TableFile


class IntakeView(View):
    """`make_way` stops the batch's run. `on_read` is told whether there are new rows."""

    notice_id = "intake-notice"

    def __init__(
        self,
        root: Any,
        shared: SharedBatch,
        make_way: Callable[[], Awaitable[None]],
        on_read: Callable[[bool], None],
    ) -> None:
        super().__init__(root)
        self._shared, self._make_way, self._on_read = shared, make_way, on_read
        self._dropped: DroppedFiles | None = None
        self._readings: set[asyncio.Task[None]] = set()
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
            tag("div", id="intake-password"),
            tag(
                "div.card.stack.panel",
                tag("div.row", tag("h3.heading", "Preview"), tag("span.hint", id="preview-hint")),
                tag("div.stack", id="preview-controls"),
                tag("div.stack", id="preview-rows"),
                id="preview",
                hidden=True,
            ),
        )
        self._passwords = self.nest(ReadingView(self["intake-password"]))

    @property
    def is_reading(self) -> bool:
        return bool(self._readings)

    @property
    def has_tables_to_preview(self) -> bool:
        return bool(self._file and self._dropped and self._dropped.end > self._dropped.first)

    def take(self, files: list[Any]) -> None:
        """They become the batch, or join it. Files that come during a reading wait for it.

        Without `files`, the last ones are read again.
        """

        def end(reading: asyncio.Task[None]) -> None:
            self._readings.discard(reading)
            if reading.cancelled():
                self.let_go()
            if not self._readings and not self.closed:
                self._on_read(bool(files) and not reading.cancelled() and not reading.exception())

        self._readings.add(reading := self.spawn(self._read(files)))
        reading.add_done_callback(end)

    def let_go(self) -> None:
        """The files will not be read again."""
        if self._dropped:
            self.spawn(self._dropped.discard())
        self._dropped = None
        self.show(self.notice_id)

    def on_cancel_reading(self, _: object = None) -> None:
        for reading in self._readings:
            reading.cancel()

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
        dropped = self._dropped
        if not dropped or not dropped.tables or not dropped.can_be_read_into(self._shared.batch):
            return None
        return dropped.tables[self._previewed]

    def _show_file(self, number: int) -> None:
        self._previewed = number
        self.spawn(self.draw())

    def _read_again(self, setting: str, value: Any) -> None:
        if file := self._file:
            # Another sheet has another header.
            earlier = Reading() if setting == "sheet" else file.chosen
            file.chosen = replace(earlier, **{setting: value})
            self.take([])

    async def _read(self, files: list[Any]) -> None:
        def report(doing: str, fraction: float) -> None:
            self.show("intake-doing", working(f"{shorten(doing, 60)}… {fraction:.0%}"))
            self["intake-activity"].hidden = False

        await self._make_way()
        async with self._shared.alone():
            batch = self._shared.batch
            if files:
                self.let_go()
                batch = batch or Batch(app_shelf(), BatchHeader())
                self._dropped = DroppedFiles(files, batch, self._passwords.unlock)
                self._previewed = 0
            if not (dropped := self._dropped) or not dropped.can_be_read_into(self._shared.batch):
                raise InputError("These rows are in use, so they cannot be read in another way.")
            self.show(self.notice_id)
            report(f"Reading {dropped.name}", 0)
            try:
                await dropped.read(report)
            finally:
                self._shared.batch = dropped.batch if dropped.batch.header.size else None
                self["intake-activity"].hidden = True
                if dropped.at_fault:
                    self._previewed = dropped.tables.index(dropped.at_fault)

    async def draw(self) -> None:
        batch, dropped, file = self._shared.batch, self._dropped, self._file
        if not self["intake-activity"].hidden:  # the rows are being replaced
            return
        self["preview"].hidden = not (file or (batch and not batch.has_begun))
        if self["preview"].hidden:
            return
        first = dropped.first_rows.get(file, 0) if dropped and file else 0
        self.show(
            "preview-controls", preview.controls(dropped.tables, file) if dropped and file else ""
        )
        if dropped and file and dropped.at_fault:
            got = dropped.table
            rows = {i: got.row(i) for i in preview.rows_to_show(first, len(got))}
            self.show("preview-hint", "These are the rows before the fault." if rows else "")
            self.show("preview-rows", preview.first_rows(got.columns, rows, len(got), {}))
        elif batch:
            header, first = batch.header, first + (dropped.first if dropped and file else 0)
            rows = {i: await batch.row(i) for i in preview.rows_to_show(first, header.size)}
            read = {i: await batch.column_to_read(i) for i in rows}
            table = preview.first_rows(header.columns, rows, header.size, read)
            notes = preview.notes([] if batch.has_begun else header.notes)
            self.show("preview-hint", "The marked cells are what the model will read.")
            self.show("preview-rows", join(table, notes))
            self._reveal_marked_cells()

    def _reveal_marked_cells(self) -> None:
        """In a wide table they may be out of sight. The user's own scrolling is left alone."""
        cell = self["preview-rows"].querySelector("td.chosen")
        if cell and not hasattr(box := cell.closest(".table"), "_revealed"):
            box._revealed = True
            box.scrollLeft = min(
                cell.offsetLeft, cell.offsetLeft + cell.offsetWidth - box.clientWidth
            )
