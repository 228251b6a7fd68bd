"""`<pagelm-extract>`: a text in, a checked record out."""

import json
import time
from collections.abc import Mapping
from typing import Any

from pagelm import (
    InputError,
    OutputError,
    PartialOutput,
    Reply,
    Retrying,
    Schema,
    SchemaError,
)
from pagelm._core.schema import list_schema, read_partial, to_json
from pagelm.ui._base.dom import copy, utf16_length
from pagelm.ui._base.explain import explain
from pagelm.ui._base.html import Html, badge, button, join, notice, plural, shorten, tag
from pagelm.ui._base.records import evidence, field_names, highlighted, schema_from_text
from pagelm.ui._base.view import Action
from pagelm.ui._frame.view import ElementView
from pagelm.ui._model.loader import model_name

from .record_display import RecordDisplay

_RAW_LIMIT = 20_000


class ExtractView(ElementView):
    kind = "extract"
    start_id = "run"

    def __init__(self, element: Any, options: Mapping[str, Any]) -> None:
        super().__init__(element, options)
        self._record = RecordDisplay()
        self._verdict: Html | None = None
        self._doing = ""
        self._redraw = self.per_frame(self._draw)
        self.on_close.callback(self.loader.subscribe(self._redraw))
        self.listen(self["input"], "scroll", self._scroll_marks)
        self.signal("schema")

    @property
    def text(self) -> str:
        return str(self["input"].value)

    @text.setter
    def text(self, text: str) -> None:
        self["input"].value = text
        self.signal("text")

    def option_changed(self, name: str) -> None:
        self.on_stop()
        self._clear()
        if self.option("schema") is not None:
            self._expect(self._schema())

    def report(self, error: BaseException) -> None:
        message = explain(error)
        if isinstance(error, OutputError):
            self._show_rejected(error)
            if error.problems:  # each shows by itself
                message = "The model's answer does not fit the schema, so it is not a result."
        self.show("notice", notice(message, tone="error"))
        self._draw()
        self.announce_error(error)

    def job_ended(self) -> None:
        if self._verdict is None and self._record.has_value:
            self._verdict = badge("Stopped, not checked", "warn")
        self._draw()

    def on_run(self, _: Action) -> None:
        if not self.job:
            self.begin(self._extract())

    def on_key(self, action: Action) -> None:
        event = action.event
        if event.key == "Enter" and (event.ctrlKey or event.metaKey):
            self.on_run(action)
        elif event.key == "Escape":
            self.on_stop()

    def on_edit(self, _: object = None) -> None:
        """Positions in the text no longer hold."""
        if self._record.spans:
            self._record.spans = {p: s for p, s in self._record.spans.items() if s is None}
            self.show("marks")
            self._redraw()

    def on_show(self, action: Action) -> None:
        if span := self._record.spans.get(action.key):
            box, text = self["input"], self.text
            marks = self["marks"].children
            mark = next(each for each in marks if int(each.dataset.end) >= span.end)
            box.focus()
            box.setSelectionRange(utf16_length(text[: span.start]), utf16_length(text[: span.end]))
            box.scrollTop = mark.offsetTop - box.clientHeight / 3

    async def on_copy(self, action: Action) -> None:
        await copy(json.dumps(self._record.value, ensure_ascii=False, indent=2), action.control)

    @property
    def _multiple(self) -> bool:
        return self.option("multiple") not in (None, False)

    def _schema(self) -> Schema:
        source = self.option("schema")
        if source is None:
            raise SchemaError("There is no schema yet, so there are no fields to fill in.")
        return schema_from_text(source) if isinstance(source, str) else Schema(source)

    def _expect(self, schema: Schema) -> None:
        self._record = RecordDisplay(expected=() if self._multiple else field_names(schema))
        self._redraw()

    def _clear(self) -> None:
        self._record, self._verdict = RecordDisplay(), None
        for node_id in ("notice", "marks", "footer"):
            self.show(node_id)
        self._redraw()

    async def _extract(self) -> None:
        self._clear()
        self._expect(schema := self._schema())
        self._doing = "Reading…"
        if not self.text.strip() and not self.attachments.files:
            self["input"].focus()
            raise InputError("There is no text yet.", advice="Type or paste some first.")
        await self.loader.usable()
        text, started = self.text, time.monotonic()
        reply = await (self._find_all if self._multiple else self._find_one)(text, schema)
        record = self._record
        record.value = to_json(reply.output)
        shape = list_schema(schema) if self._multiple else schema
        # A value that is not in the text may well be in a picture.
        spans = evidence(record.value, text, shape)
        record.spans = {p: s for p, s in spans.items() if s or not self.attachments.files}
        doubts = sum(span is None for span in record.spans.values())
        self._verdict = join(
            doubts > 0 and badge(f"{plural(doubts, 'value')} to check", "warn"),
            " ",
            badge("Valid", "good"),
        )
        self.show("marks", highlighted(text, record.spans.values()))
        self._scroll_marks()
        if text != self.text:
            self.on_edit()
        credit = f"{model_name(self.loader.model.capabilities)}, {time.monotonic() - started:.1f} s"
        copier = button("Copy JSON", "copy", "link.push")
        self.show("footer", tag("div.row", tag("span.hint", credit), copier))
        self._draw()
        self.announce(reply, record.value)

    async def _find_one(self, text: str, schema: Schema) -> Reply:
        system, files = self.option("system") or None, self.attachments.files
        stream = self.loader.model.extract_stream(text, schema, system=system, attachments=files)
        async with stream:
            async for event in stream:
                if isinstance(event, PartialOutput):
                    self._record.value = event.value
                    self._doing = self._doing.replace("Reading", "Writing")
                elif isinstance(event, Retrying):
                    self._expect(schema)
                    self._doing = f"Retrying (attempt {event.attempt})…"
                self._redraw()
        return stream.reply

    async def _find_all(self, text: str, schema: Schema) -> Reply:
        def advance(fraction: float) -> None:
            self._doing = f"Reading… {fraction:.0%}"
            self._redraw()

        if self.attachments.files:
            raise InputError(
                "Finding every record works on text only.", advice="Remove the attachments."
            )
        model, system = self.loader.model, self.option("system") or None
        found = await model.extract_all(text, schema, system=system, on_progress=advance)
        return Reply(json.dumps(to_json(found)), found, backend=model.capabilities.backend)

    def _show_rejected(self, error: OutputError) -> None:
        self._record = RecordDisplay(expected=self._record.expected, problems=error.problems)
        if partial := read_partial(error.raw):
            self._record.value = partial[0]
        self._verdict = badge("Not valid", "error")
        raw = tag("pre", shorten(error.raw, _RAW_LIMIT) or "(nothing)")
        summary = tag("summary.hint", "What the model wrote")
        self.show("footer", tag("details", summary, raw, open=True))

    def _scroll_marks(self, _: object = None) -> None:
        self["marks"].scrollTop = self["input"].scrollTop

    def _draw(self) -> None:
        self.show("fields", self._record.draw())
        running = self.job and self._verdict is None
        self.show("verdict", self.progress_note(self._doing) if running else self._verdict or "")
