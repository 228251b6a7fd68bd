"""The Batch view: files in, a table that fills, files out."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from typing import Any

from pagelm import BusyError, InputError, SchemaError
from pagelm._app.saved_state import database
from pagelm._app.schema_editor.view import SchemaEditor
from pagelm.ui import PageModel
from pagelm.ui._base.dom import chosen_files
from pagelm.ui._base.html import button, join, working
from pagelm.ui._base.job import JobView, progress_note
from pagelm.ui._base.view import Action

from . import markup
from .files import export_batch, import_batch
from .markup import PAGE
from .run import Pace, run_rows
from .saved_batch import CHUNK, Batch, RowState, stored_batch

_LOCK = "batch"
_SECONDS_BETWEEN_READS = 0.15


class BatchView(JobView):
    notice_id = "batch-notice"
    start_id = "batch-start"
    stop_id = "batch-pause"

    def __init__(self, root: Any, editor: SchemaEditor) -> None:
        super().__init__(root)
        self.loader = loader = PageModel()
        self._editor = editor
        self._tabs = database()
        self._turn = asyncio.Lock()
        self._batch: Batch | None = None
        self._page = 0
        self._following = True  # whether the page turns by itself, to the row being done
        self._elsewhere = False  # whether another tab is working on the batch
        self._pace = Pace()
        self._table_stale = asyncio.Event()
        self._redraw = self.per_frame(self._draw)
        root.innerHTML = markup.layout()
        self.accept_drops(root, self._import)
        self.on_close.callback(loader.subscribe(self._redraw))
        self.on_close.callback(self._tabs.on_change(self._hear))
        self.spawn(self._keep_table_current())
        self.spawn(self._open())

    def job_ended(self) -> None:
        self._redraw()

    def on_pick_files(self, _: Action) -> None:
        self["batch-drop"].querySelector("input").click()

    async def on_files(self, action: Action) -> None:
        if files := chosen_files(action.control):
            await self._import(files)

    async def on_column(self, action: Action) -> None:
        column = action.control.selectedIndex
        async with self._own_batch() as batch:
            if batch.header.schema is None:
                batch.header.column = batch.header.columns[column]
                await batch.save()

    def on_start(self, _: object = None) -> None:
        self.begin(self._run())

    def on_retry_failed(self, _: Action) -> None:
        self.begin(self._run(retry=True))

    def on_pause(self, _: Action) -> None:
        self.on_stop()

    def on_question(self, action: Action) -> None:
        self.show("batch-question", markup.question(action.key) if action.key else "")
        place = self["batch-question" if action.key else "batch-file"]
        place.querySelector("[data-click=question]").focus()

    async def on_remove(self, _: Action) -> None:
        await self.settle()
        async with self._own_batch() as batch:
            self._batch = None
            await batch.remove()
        self["batch-drop"].querySelector("button").focus()

    async def on_restart(self, _: Action) -> None:
        await self.settle()
        async with self._own_batch() as batch:
            await batch.forget(RowState.DONE, RowState.FAILED)
            batch.header.schema, self._page = None, 0
            await batch.save()
        self["batch-start"].focus()

    def on_turn(self, action: Action) -> None:
        self._turn_to(self._page + int(action.key))

    def on_next_failed(self, _: Action) -> None:
        if self._batch:
            states = self._batch.states
            found = states.find(RowState.FAILED, (self._page + 1) * PAGE)
            self._turn_to((found if found >= 0 else states.find(RowState.FAILED)) // PAGE)

    async def on_export(self, action: Action) -> None:
        if self._batch:
            self.show("batch-activity", working("Preparing the file…"))
            try:
                await export_batch(self._batch, action.key)
            finally:
                self.show("batch-activity")

    def _turn_to(self, page: int) -> None:
        self._page, self._following = max(0, page), False
        self._redraw()

    async def _open(self) -> None:
        self.show("batch-activity", working("Opening…"))
        try:
            await self._reload()
        finally:
            self.show("batch-activity")
        if self._batch and self._batch.header.running and not self._elsewhere:
            self.on_start()

    async def _reload(self) -> None:
        self._batch = await stored_batch()
        self._elsewhere = await self._tabs.is_locked(_LOCK) and not self._turn.locked()
        self._draw()

    def _hear(self, _: str) -> None:
        if not self._turn.locked():
            self.spawn(self._reload())

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        """Keep other tabs out, and start from what they have stored."""
        async with self._turn, AsyncExitStack() as stack:
            self.show(self.notice_id)
            self.show("batch-question")
            try:
                await stack.enter_async_context(self._tabs.lock(_LOCK))
            except BusyError:
                raise BusyError("Another tab is working on the batch. Pause it there.") from None
            stack.callback(self._draw)
            await self._reload()
            yield

    @asynccontextmanager
    async def _own_batch(self) -> AsyncIterator[Batch]:
        shown = self._batch
        async with self._alone():
            if not (shown and self._batch and shown.header.id == self._batch.header.id):
                raise InputError("Another tab has removed that batch.")
            yield self._batch

    async def _import(self, files: list[Any]) -> None:
        refusal = InputError(
            "There is a batch already.", advice="Export what you need, then remove it."
        )
        if self._batch:
            raise refusal
        async with self._alone():
            if self._batch:
                raise refusal
            try:
                self._batch = await import_batch(files, self._show_reading)
            finally:
                self.show("batch-activity")
            self._page = 0
        self["batch-start"].focus()

    def _show_reading(self, fraction: float) -> None:
        self.show("batch-activity", working(f"Reading… {fraction:.0%}"))

    async def _run(self, *, retry: bool = False) -> None:
        async with self._own_batch() as batch:
            if batch.header.schema is None:
                if isinstance(schema := self._editor.outcome, SchemaError):
                    raise schema
                batch.header.schema = schema.json_schema
            if retry:
                await batch.forget(RowState.FAILED)
            self._pace, self._following = Pace(), True
            batch.header.running = True
            try:
                await batch.save()
                self._draw()
                await self.loader.usable()
                async with aclosing(run_rows(batch, self.loader.model)) as finished:
                    async for index in finished:
                        self._pace.tick()
                        self._page = index // PAGE if self._following else self._page
                        self._redraw()
            finally:
                batch.header.running = False
                await batch.save()

    def _draw(self) -> None:
        batch = self._batch
        self["batch-drop"].hidden = bool(batch)
        self["batch-panel"].hidden = self["batch-rows"].hidden = not batch
        self["batch-fields"].hidden = begun = bool(batch and batch.header.schema is not None)
        if not batch:
            self.show("batch-table")
            return
        waiting, failed = batch.count(RowState.WAITING), batch.count(RowState.FAILED)
        note = "Paused" if waiting else "Finished"
        if self._elsewhere:
            note = working("Another tab is working on it…")
        elif self.job:
            note = progress_note(self.loader.state, self._pace.time_left(waiting))
        self["batch-start"].textContent = "Resume" if begun else "Start"
        self["batch-start"].hidden = bool(self.job or not waiting)
        retry = failed > 0 and not self.job and button("Retry failed rows", "retry_failed")
        formats = {"csv": "CSV", "jsonl": "JSON Lines"} if waiting < batch.header.size else {}
        exports = (button(f"Export {name}", "export", key=key) for key, name in formats.items())
        self._page = min(self._page, (batch.header.size - 1) // PAGE)
        self.show("batch-file", markup.file_line(batch.header))
        self.show("batch-progress", markup.progress(batch, note) if begun else "")
        self.show("batch-steps", join(retry))
        self.show("batch-exports", join(exports))
        self.show("batch-pager", markup.pager(batch, self._page))
        self._table_stale.set()

    async def _keep_table_current(self) -> None:
        while True:
            await self._table_stale.wait()
            self._table_stale.clear()
            await asyncio.wait([self.spawn(self._draw_table())])
            await asyncio.sleep(_SECONDS_BETWEEN_READS)

    async def _draw_table(self) -> None:
        if batch := self._batch:
            page = self._page
            chunk = page * PAGE // CHUNK
            rows, outcomes = await asyncio.gather(batch.rows(chunk), batch.outcomes(chunk))
            shown = {index: row for index, row in rows.items() if index // PAGE == page}
            self.show("batch-table", markup.rows_table(batch, shown, outcomes))
