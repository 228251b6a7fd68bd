"""The Batch view: files in, a table that fills and is checked, files out."""

import asyncio
from collections.abc import Container
from typing import Any, Literal

from pagelm import BusyError, Schema, SchemaError, has_only_choices
from pagelm._app.saved_state import database
from pagelm._app.schema_editor.field_sets import FieldSet, save_set
from pagelm._app.schema_editor.view import SchemaEditor
from pagelm._core.schema.fields import field_names
from pagelm.ui import PageModel
from pagelm.ui._base.dom import chosen_files, window
from pagelm.ui._base.html import Html, button, notice, plural, working
from pagelm.ui._base.job import JobView, progress_note
from pagelm.ui._base.view import Action

from . import markup, preview
from .classifier import Classifier
from .exporting import export_batch
from .intake_view import IntakeView
from .review.results_view import ResultsView
from .row_result import RowState
from .run import Run, examples_to_save
from .saved_batch import Batch, app_shelf
from .shared_batch import SharedBatch

# What a job runs. Each also updates the rows that await review.
Scope = Literal["updates", "failed", "waiting", "everything"]


class BatchView(JobView):
    notice_id = "batch-notice"
    start_id = "batch-start"
    stop_id = "batch-pause"

    def __init__(self, root: Any, editor: SchemaEditor) -> None:
        super().__init__(root)
        self._page = PageModel()
        self._editor = editor
        self._run: Run | None = None
        self._scope: Scope | None = None  # the job's
        self._reviewed_meanwhile = False  # A job that is ending may have missed it.
        self._runs_after_reading = False
        self._states_shown = b""
        self._redraw = self.per_frame(self._draw)
        self._shared = SharedBatch(self._redraw)
        self._classifier = Classifier(self._page.model, self._redraw)
        root.innerHTML = markup.layout()
        self._intake = self.nest(
            IntakeView(self["batch-intake"], self._shared, self._make_way, self._files_read)
        )
        self._results = self.nest(ResultsView(self["batch-results"], self._reviewed))
        self.accept_drops(root, self._take)
        self.listen(window.window, "beforeunload", self._warn_of_loss)
        editor.listeners.append(self._redraw)
        self.on_close.callback(self._page.subscribe(self._redraw))
        self.on_close.callback(database().on_change(self._shared.news.put_nowait))
        self.spawn(self._open())
        self.spawn(self._follow_other_tabs())
        self.spawn(self._classifier.look())

    def job_ended(self) -> None:
        focused = self["batch-start"].matches(":focus")
        self._run = self._scope = None
        self._draw()
        if focused and self["batch-start"].hidden:
            self._results.focus()
        if self._reviewed_meanwhile:
            self._update()

    def on_files(self, action: Action) -> None:
        if files := chosen_files(action.control):
            self._take(files)

    async def on_column(self, action: Action) -> None:
        column = action.control.selectedIndex
        await self.settle()
        async with self._shared.owned() as batch:
            if batch.column_to_choose:
                *earlier, (first, _) = batch.header.columns_read
                batch.header.columns_read = [*earlier, (first, batch.header.columns[column])]
                await batch.save()

    async def on_each_record(self, action: Action) -> None:
        is_wanted = action.control.checked
        async with self._shared.owned() as batch:
            if not batch.has_begun:
                batch.header.each_record = is_wanted
                await batch.save()

    def on_start(self, _: Action) -> None:
        self._begin("waiting")

    def on_start_classifying(self, _: Action) -> None:
        self._begin("waiting", download_classifier=True)
        self["batch-pause"].focus()

    async def on_retry_failed(self, _: Action) -> None:
        if await self.finish_input():
            self._begin("failed")
            self["batch-pause"].focus()

    async def on_run_again(self, _: Action) -> None:
        if await self.finish_input():
            self._results.begin_again()
            self._begin("everything")
            self["batch-pause"].focus()

    def on_stop(self, _: object = None) -> None:
        self._reviewed_meanwhile = False
        super().on_stop()

    async def on_confirm_sure(self, _: Action) -> None:
        sure = [index for index, state in enumerate(self._states_shown) if state == RowState.SURE]
        if (batch := self._shared.batch) and await self.finish_input():
            await batch.confirm_in_bulk(sure)
            self._draw()

    async def on_undo_sure(self, _: Action) -> None:
        """It undoes the latest confirmation in bulk."""
        if (batch := self._shared.batch) and (times := batch.standing.in_bulk):
            latest = max(times.values())
            await batch.undo_in_bulk([index for index, time in times.items() if time == latest])
            self._reviewed(True)

    async def on_store_again(self, _: Action) -> None:
        await app_shelf().try_again()
        self._draw()

    def on_question(self, action: Action) -> None:
        self.show("batch-question", markup.question(action.key) if action.key else "")
        place = self["batch-question" if action.key else "batch-file"]
        place.querySelector("input, [data-click=question]").focus()

    async def on_save_fields(self, _: Action) -> None:
        name = self["batch-question"].querySelector("input").value
        if (batch := self._shared.batch) and await self.finish_input():
            fields = FieldSet(batch.header.schema, await examples_to_save(batch))
            self._editor.use(name := await save_set(name, fields), fields)
            self._dismiss()
            message = (
                f"“{name}” is saved, with {plural(len(fields.examples), 'example')}. "
                "To export it or get it as Python, see Fields in the Extract view."
            )
            self.show("batch-question", notice(message, button("Close", "question"), tone="good"))
            self["batch-question"].querySelector("button").focus()

    async def on_remove(self, _: Action) -> None:
        self._intake.on_cancel_reading()
        self._runs_after_reading = False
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
        if (batch := self._shared.batch) and await self.finish_input():
            self.show("batch-activity", working("Preparing the file…"))
            try:
                await export_batch(batch, action.key, with_review=self["batch-with-review"].checked)
            finally:
                self.show("batch-activity")

    def _take(self, files: list[Any]) -> None:
        self.show(self.notice_id)
        self._intake.take(files)
        self._draw()

    async def _make_way(self) -> None:
        """Added files are run at once, unless the user has paused the batch."""
        if (batch := self._shared.batch) and batch.has_begun:
            is_finished = RowState.WAITING not in batch.standing.states
            self._runs_after_reading |= is_finished or self._scope in ("waiting", "everything")
        await self.settle()

    def _files_read(self, has_new_rows: bool) -> None:
        runs, self._runs_after_reading = self._runs_after_reading, False
        batch = self._shared.batch
        self._draw()
        if runs and batch and _has_work(batch) and not self._intake.has_tables_to_preview:
            self._begin("waiting")
        elif has_new_rows:
            self["batch-start"].focus()

    def _dismiss(self) -> None:
        self.show(self.notice_id)
        self.show("batch-question")
        self._draw()

    def _warn_of_loss(self, event: Any) -> None:
        if app_shelf().fault:
            event.preventDefault()

    async def _open(self) -> None:
        self.show("batch-activity", working("Opening…"))
        try:
            await self._shared.reload()
        finally:
            self.show("batch-activity")
        if not (batch := self._shared.batch):
            await self._shared.sweep()
        elif (batch.header.running or batch.header.updating) and not self._shared.elsewhere:
            self._begin("waiting" if batch.header.running else "updates")

    async def _follow_other_tabs(self) -> None:
        while True:  # A failure is reported, and does not end the following.
            await asyncio.wait([self.spawn(self._shared.catch_up())])

    def _reviewed(self, has_taught: bool) -> None:
        self._redraw()
        if has_taught and self.job:
            self._reviewed_meanwhile = True
        elif has_taught:
            self._update()

    def _update(self) -> None:
        if (batch := self._shared.batch) and batch.outdated:
            self._begin("updates")

    def _begin(self, scope: Scope, *, download_classifier: bool = False) -> None:
        async def work() -> None:
            try:
                async with self._shared.owned() as batch:
                    await self._work_on(batch, scope, download_classifier)
            except BusyError:
                if scope != "updates":  # The tab that is running the batch makes those.
                    raise

        self.begin(work())
        self._scope = scope
        self._redraw()

    async def _work_on(self, batch: Batch, scope: Scope, download_classifier: bool) -> None:
        header = batch.header
        if not batch.has_begun:
            if isinstance(schema := self._editor.outcome, SchemaError):
                raise schema
            header.schema, header.examples = schema.json_schema, self._editor.examples
            header.each_record = header.each_record and bool(field_names(schema))
        header.running, header.updating = scope in ("waiting", "everything"), True
        admitted: Container[int] = range(header.size if header.running else 0)
        if header.running:
            self._intake.let_go()
        try:
            await batch.save()
            if scope != "updates":
                self._dismiss()
            if not header.each_record and has_only_choices(batch.shape.schema):
                await (self._classifier.load() if download_classifier else self._classifier.look())
            if not self._is_classified(batch):
                await self._page.usable()
            if scope == "failed":
                admitted = set(await batch.forget_failures())
            elif scope == "everything":
                await batch.forget_failures()
                header.reruns += 1
                await batch.save()
            self._run = Run(batch, self._page.model, admitted, self._results.upcoming, self._redraw)
            await self._run.finish()
        finally:
            header.running = header.updating = False
            await batch.save()

    def _is_classified(self, batch: Batch) -> bool:
        return not batch.header.each_record and self._classifier.serves(batch.shape.schema)

    def _draw(self) -> None:
        batch, fault = self._shared.batch, app_shelf().fault
        begun = bool(batch and batch.has_begun)
        self["batch-drop"].hidden = bool(batch)
        self["batch-panel"].hidden = not batch
        self["batch-fields"].hidden = begun
        self._results.follow(batch if begun else None)
        self.show("batch-storage", markup.unstored(fault) if fault else "")
        self.show("batch-notes", preview.notes(batch.header.notes) if batch and begun else "")
        self._intake.spawn(self._intake.draw())
        if not batch:
            return
        self._states_shown = bytes(batch.standing.states)
        is_running = self._intake.is_reading or self._scope not in (None, "updates")
        start = self["batch-start"]
        start.textContent = "Resume" if begun else "Start"
        start.hidden = bool(self.job or self._intake.is_reading or not _has_work(batch))
        self["batch-exports"].hidden = not any(self._states_shown)
        self.show("batch-file", markup.file_line(batch))
        self.show("batch-progress", markup.progress(batch, self._note(batch)) if begun else "")
        self.show("batch-gain", markup.gain(batch) if begun else "")
        schema = batch.shape.schema if begun else self._editor.outcome
        usable = schema if isinstance(schema, Schema) else None
        if begun:
            self.show("batch-steps", "" if is_running else markup.steps(batch))
        else:
            self.show("batch-steps", markup.plan(batch, field_names(usable)) if usable else "")
        self._offer_classifier(None if start.hidden or batch.header.each_record else usable)

    def _offer_classifier(self, schema: Schema | None) -> None:
        size = self._classifier.download_for(schema) if schema else None
        self["batch-classify"].hidden = not size
        self["batch-classify"].textContent = f"Classify with a small, fast model ({size})"
        # It is the way on for a visitor who has no model, and an offer to one who has.
        first = bool(size) and self._page.state != "ready"
        self["batch-classify"].classList.toggle("primary", first)
        self["batch-start"].classList.toggle("primary", not first)

    def _note(self, batch: Batch) -> str | Html:
        if self._shared.elsewhere:
            return working("Another tab is working on it…")
        if not self.job:
            return "Paused" if _has_work(batch) else "Finished"
        if self._classifier.progress is not None:
            return working(f"Downloading the small model… {self._classifier.progress:.0%}")
        state = "ready" if self._is_classified(batch) else self._page.state
        if self._scope == "updates" or RowState.WAITING not in batch.standing.states:
            return progress_note(state, f"Updating {plural(batch.outdated, 'row')}…")
        return progress_note(state, self._run.time_left() if self._run else "Starting…")


def _has_work(batch: Batch) -> bool:
    return RowState.WAITING in batch.standing.states or batch.outdated > 0
