"""The Batch view: files in, a table that fills and is checked, files out."""

import asyncio
from contextlib import aclosing
from typing import Any

from pagelm import Schema, SchemaError, has_only_choices
from pagelm._app.saved_state import database
from pagelm._app.schema_editor.field_sets import FieldSet, save_set
from pagelm._app.schema_editor.view import SchemaEditor
from pagelm.ui import PageModel
from pagelm.ui._base.dom import chosen_files
from pagelm.ui._base.html import Html, button, notice, plural, working
from pagelm.ui._base.job import JobView, progress_note
from pagelm.ui._base.schema_fields import field_names
from pagelm.ui._base.view import Action

from . import markup, preview
from .exporting import export_batch
from .intake_view import IntakeView
from .review.results_view import ResultsView
from .row_result import RowState
from .run import Pace, examples_of, run_rows
from .saved_batch import Batch
from .shared_batch import SharedBatch
from .sorter import Sorter


class BatchView(JobView):
    notice_id = "batch-notice"
    start_id = "batch-start"
    stop_id = "batch-pause"

    def __init__(self, root: Any, editor: SchemaEditor) -> None:
        super().__init__(root)
        self._page = PageModel()
        self._editor = editor
        self._pace = Pace()
        self._redraw = self.per_frame(self._draw)
        self._shared = SharedBatch(self._redraw)
        self._sorter = Sorter(self._page.model, self._redraw)
        root.innerHTML = markup.layout()
        self._intake = IntakeView(self["batch-intake"], self._shared, self._files_read)
        self._results = ResultsView(self["batch-results"], self._redraw)
        self.accept_drops(root, self._take)
        editor.listeners.append(self._redraw)
        self.on_close.callback(self._intake.close)
        self.on_close.callback(self._results.close)
        self.on_close.callback(self._page.subscribe(self._redraw))
        self.on_close.callback(database().on_change(self._shared.news.put_nowait))
        self.spawn(self._open())
        self.spawn(self._follow_other_tabs())
        self.spawn(self._sorter.look())

    def job_ended(self) -> None:
        focused = self["batch-start"].matches(":focus")
        self._draw()
        if focused and self["batch-start"].hidden:
            self._results.focus()

    def on_pick_files(self, _: Action) -> None:
        self["batch-drop"].querySelector("input").click()

    def on_files(self, action: Action) -> None:
        if files := chosen_files(action.control):
            self._take(files)

    async def on_column(self, action: Action) -> None:
        column = action.control.selectedIndex
        async with self._shared.owned() as batch:
            if not batch.has_begun:
                batch.header.column = batch.header.columns[column]
                await batch.save()

    def on_start(self, _: Action) -> None:
        self.begin(self._run())

    def on_start_sorting(self, _: Action) -> None:
        self.begin(self._run(download_sorter=True))
        self["batch-pause"].focus()

    def on_retry_failed(self, _: Action) -> None:
        self.begin(self._run(RowState.FAILED, only_those=True))
        self["batch-pause"].focus()

    def on_run_again(self, _: Action) -> None:
        self._results.begin_again()
        self.begin(self._run(RowState.DONE, RowState.DOUBTFUL, RowState.FAILED))
        self["batch-pause"].focus()

    def on_pause(self, _: Action) -> None:
        self.on_stop()

    def on_question(self, action: Action) -> None:
        self.show("batch-question", markup.question(action.key) if action.key else "")
        place = self["batch-question" if action.key else "batch-file"]
        place.querySelector("input, [data-click=question]").focus()

    async def on_name_key(self, action: Action) -> None:
        if action.event.key == "Enter" and not action.event.isComposing:
            await self.on_save_fields(action)

    async def on_save_fields(self, _: Action) -> None:
        if batch := self._shared.batch:
            name = self["batch-question"].querySelector("input").value
            await self._results.changes_stored()
            fields = FieldSet(batch.header.schema, await examples_of(batch))
            self._editor.use(name := await save_set(name, fields), fields)
            self._dismiss()
            message = (
                f"“{name}” is saved, with {plural(len(fields.examples), 'example')}. "
                "To export it or get it as Python, see Fields in the Extract view."
            )
            self.show("batch-question", notice(message, button("Close", "question"), tone="good"))
            self["batch-question"].querySelector("button").focus()

    async def on_remove(self, _: Action) -> None:
        await self.settle()
        async with self._shared.owned() as batch:
            self._shared.batch = None
            self._intake.let_go()
            await batch.remove()
        self._dismiss()
        self["batch-drop"].querySelector("button").focus()

    async def on_restart(self, _: Action) -> None:
        await self.settle()
        async with self._shared.owned() as batch:
            examples = [(text, value) for text, value in batch.header.examples]
            await self._editor.adopt(FieldSet(batch.header.schema, examples))
            await batch.start_over()
            await self._shared.reload()
        self._dismiss()
        self["batch-start"].focus()

    async def on_export(self, action: Action) -> None:
        if batch := self._shared.batch:
            self.show("batch-activity", working("Preparing the file…"))
            try:
                await self._results.changes_stored()
                await export_batch(batch, action.key, with_review=self["batch-with-review"].checked)
            finally:
                self.show("batch-activity")

    def _take(self, files: list[Any]) -> None:
        self.show(self.notice_id)
        self._intake.take(files)

    def _files_read(self) -> None:
        self._draw()
        self["batch-start"].focus()

    def _dismiss(self) -> None:
        self.show(self.notice_id)
        self.show("batch-question")
        self.show("batch-examples")
        self._draw()

    async def _open(self) -> None:
        self.show("batch-activity", working("Opening…"))
        try:
            await self._shared.reload()
        finally:
            self.show("batch-activity")
        if (batch := self._shared.batch) and batch.header.running and not self._shared.elsewhere:
            self.begin(self._run())

    async def _follow_other_tabs(self) -> None:
        while True:  # A failure is reported, and does not end the following.
            await asyncio.wait([self.spawn(self._shared.catch_up())])

    async def _run(
        self, *again: RowState, only_those: bool = False, download_sorter: bool = False
    ) -> None:
        """Run the waiting rows, after those in the states `again` have been made to wait."""
        await self._results.changes_stored()
        async with self._shared.owned() as batch:
            if not batch.has_begun:
                if isinstance(schema := self._editor.outcome, SchemaError):
                    raise schema
                batch.header.schema = schema.json_schema
                batch.header.examples = self._editor.examples
                self._intake.let_go()
            self._pace = Pace()
            batch.header.running = not only_those
            try:
                await batch.save()
                self._dismiss()
                if has_only_choices(batch.schema):
                    await (self._sorter.load() if download_sorter else self._sorter.look())
                if not self._sorter.serves(batch.schema):
                    await self._page.usable()
                await batch.run_again(chosen := batch.where(*again))
                indices = chosen if only_those else batch.where(RowState.WAITING)
                self._pace = Pace(len(indices))
                finished = run_rows(batch, self._page.model, indices, self._tell_of_examples)
                async with aclosing(finished):
                    async for _ in finished:
                        self._pace.tick()
                        self._redraw()
            finally:
                batch.header.running = False
                await batch.save()

    def _tell_of_examples(self, used: int, offered: int) -> None:
        self.show("batch-examples", markup.examples_in_use(used, offered))

    def _draw(self) -> None:
        batch = self._shared.batch
        begun = bool(batch and batch.has_begun)
        self["batch-drop"].hidden = bool(batch)
        self["batch-panel"].hidden = not batch
        self["batch-fields"].hidden = begun
        self._results.follow(batch if begun else None)
        self.show("batch-notes", preview.notes(batch.header.notes) if batch and begun else "")
        self._intake.spawn(self._intake.draw())
        if not batch:
            return
        waiting = batch.count(RowState.WAITING)
        start = self["batch-start"]
        start.textContent = "Resume" if begun else "Start"
        start.hidden = bool(self.job or not waiting)
        self["batch-exports"].hidden = waiting == batch.header.size
        self.show("batch-file", markup.file_line(batch))
        self.show("batch-progress", markup.progress(batch, self._note(batch)) if begun else "")
        schema = batch.schema if begun else self._editor.outcome
        usable = schema if isinstance(schema, Schema) else None
        if begun:
            self.show("batch-steps", "" if self.job else markup.steps(batch))
        else:
            self.show("batch-steps", markup.plan(field_names(usable)) if usable else "")
        self._offer_sorter(None if start.hidden else usable)

    def _offer_sorter(self, schema: Schema | None) -> None:
        size = self._sorter.download_for(schema) if schema else None
        self["batch-sort"].hidden = not size
        self["batch-sort"].textContent = f"Sort with a small, fast model ({size})"
        # It is the way on for a visitor who has no model, and an offer to one who has.
        first = bool(size) and self._page.state != "ready"
        self["batch-sort"].classList.toggle("primary", first)
        self["batch-start"].classList.toggle("primary", not first)

    def _note(self, batch: Batch) -> str | Html:
        if self._shared.elsewhere:
            return working("Another tab is working on it…")
        if not self.job:
            return "Paused" if RowState.WAITING in batch.states else "Finished"
        if self._sorter.progress is not None:
            return working(f"Downloading the small model… {self._sorter.progress:.0%}")
        state = "ready" if self._sorter.serves(batch.schema) else self._page.state
        return progress_note(state, self._pace.time_left())
