"""`<pagelm-extract>`: a text in, a checked record out."""

import json
import time
from collections.abc import Mapping
from contextlib import aclosing
from typing import Any

from pagelm import (
    Document,
    InputError,
    OutputError,
    PartialOutput,
    Reply,
    Retrying,
    Schema,
    SchemaError,
    Span,
)
from pagelm._core.schema import list_schema, read_partial, to_json
from pagelm.ui._base.dom import copy
from pagelm.ui._base.evidence import Evidence, MarkStyle, highlighted, reveal, select_span
from pagelm.ui._base.explain import explain
from pagelm.ui._base.html import Html, badge, button, join, notice, plural, shorten, tag
from pagelm.ui._base.schema_fields import field_names, schema_from_text
from pagelm.ui._base.shown_text import ShownText
from pagelm.ui._base.view import Action
from pagelm.ui._frame.view import ElementView
from pagelm.ui._model.loader import model_name

from .record_display import ITEMS_AT_A_TIME, RecordDisplay

_RAW_LIMIT = 20_000


class ExtractView(ElementView):
    kind = "extract"
    start_id = "run"

    def __init__(self, element: Any, options: Mapping[str, Any]) -> None:
        super().__init__(element, options)
        self._record = RecordDisplay()
        self._verdict: Html | None = None
        self._doing = ""
        self._given = ""  # the text that the page or a file put into the box
        self._in_box = ShownText("")  # how the box shows it
        self._asked: tuple[str, list[Any]] = ("", [])  # the record's text and attachments
        self._redraw = self.per_frame(self._draw)
        self.on_close.callback(self.loader.subscribe(self._redraw))
        self.listen(self["input"], "scroll", self._scroll_marks)
        self.signal("schema")

    @property
    def text(self) -> str:
        """A PDF keeps its columns for the model, until the visitor edits it."""
        typed = str(self["input"].value)
        return str(self._given) if typed == self._in_box.text else typed

    @text.setter
    def text(self, text: str) -> None:
        is_pdf = isinstance(text, Document) and bool(text.page_starts)
        self._given, self._in_box = text, ShownText(str(text), squeezed=is_pdf)
        self["input"].value = self._in_box.text
        self["input"].scrollTop = 0
        self.signal("text")

    def take_documents(self, documents: list[Document]) -> None:
        """They replace a text that the visitor has not touched, and follow one that they have."""
        if self.text.strip() in ("", self._given.strip()):
            self.text = "\n\n".join(documents) if documents[1:] else documents[0]
        else:
            super().take_documents(documents)

    def option_changed(self, name: str) -> None:
        self.on_stop()
        self._clear()
        if self.option("schema") is not None:
            self._expect(self._schema())

    def report(self, error: BaseException) -> None:
        message = explain(error)
        if isinstance(error, OutputError) and self._verdict is None:  # or records were kept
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

    def on_run(self, _: object = None) -> None:
        if not self.job:
            self.begin(self._extract())

    def on_key(self, action: Action) -> None:
        event = action.event
        if event.key == "Enter" and (event.ctrlKey or event.metaKey):
            self.on_run(action)
        elif event.key == "Escape":
            self.on_stop()

    def on_edit(self, _: object = None) -> None:
        self._redraw()

    def on_more(self, _: Action) -> None:
        self._record.items_shown += ITEMS_AT_A_TIME
        self._draw()

    def on_show(self, action: Action) -> None:
        if span := self._record.evidence.spans.get(action.key):
            span = self._shown_source.from_source(span)
            self["input"].focus()
            select_span(self["input"], span)
            reveal(self["input"], self["marks"], span)

    async def on_copy(self, action: Action) -> None:
        await copy(json.dumps(self._record.value, ensure_ascii=False, indent=2), action.control)

    @property
    def _multiple(self) -> bool:
        return self.option("multiple") not in (None, False)

    @property
    def _shown_source(self) -> ShownText:
        """The record's text, as the box showed it."""
        return self._in_box if self._asked[0] == self._given else ShownText(self._asked[0])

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
        self._asked = (text := self.text, self.attachments.files[:])
        started, name = time.monotonic(), model_name(self.loader.model.capabilities)
        reply = await (self._find_all if self._multiple else self._find_one)(text, schema)
        self._verdict = self._judged(badge("Valid", "good"))
        self._show_footer(f"{name}, {time.monotonic() - started:.1f} s")
        self._draw()
        found = self._record.evidence
        self.announce(reply, self._record.value, spans=found.spans, confidence=found.confidence)

    async def _find_one(self, text: str, schema: Schema) -> Reply:
        files = self.attachments.files
        stream = self.loader.model.extract_stream(text, schema, attachments=files, **self._guidance)
        async with stream:
            async for event in stream:
                if isinstance(event, PartialOutput):
                    self._record.value = event.value
                    self._doing = self._doing.replace("Reading", "Writing")
                elif isinstance(event, Retrying):
                    self._expect(schema)
                    self._doing = f"Retrying (attempt {event.attempt})…"
                self._redraw()
        reply = stream.reply
        # A value that is not in the text may well be in a picture.
        spans = {path: span for path, span in reply.spans.items() if span or not files}
        self._record.value = value = to_json(reply.output)
        self._show_evidence(Evidence.of(value, spans, reply.confidence))
        return reply

    async def _find_all(self, text: str, schema: Schema) -> Reply:
        def advance(fraction: float) -> None:
            self._doing = f"Reading… {fraction:.0%}"
            self._redraw()

        if self.attachments.files:
            raise InputError(
                "Finding every record works on text only.", advice="Remove the attachments."
            )
        model, record, found = self.loader.model, self._record, list[Any]()
        records = model.extract_all_stream(text, schema, on_progress=advance, **self._guidance)
        try:
            async with aclosing(records):
                async for each in records:
                    found.append(to_json(each))
                    record.value = found
                    self._redraw()
            record.value = found
        finally:
            # Each record is valid, so those before a stop or an error are kept.
            if found and record is self._record and not self.closed:
                self._show_evidence(Evidence.located(found, text, list_schema(schema)))
                self._verdict = self._judged(badge("Stopped before the end", "warn"))
                self._show_footer("")
        return Reply(json.dumps(found), found, backend=model.capabilities.backend)

    @property
    def _guidance(self) -> dict[str, Any]:
        return {"system": self.option("system") or None, "examples": self.options.get("examples")}

    def _show_evidence(self, found: Evidence) -> None:
        self._record.evidence = found
        if isinstance(self._given, Document) and self._given == self._asked[0]:
            self._record.page_of = self._given.page_of
        styles: dict[Span, MarkStyle] = dict.fromkeys(found.places, "plain")
        styles |= {span: "doubtful" for p in found.doubts if (span := found.spans.get(p))}
        shown = self._shown_source
        marks = {shown.from_source(span): style for span, style in styles.items()}
        self.show("marks", highlighted(shown.text, marks))
        self._scroll_marks()

    def _judged(self, verdict: Html) -> Html:
        doubts = len(self._record.evidence.doubts)
        return join(doubts > 0 and badge(f"{plural(doubts, 'value')} to check", "warn"), verdict)

    def _show_footer(self, credit: str) -> None:
        copier = button("Copy JSON", "copy", "link.push")
        self.show("footer", tag("div.row", tag("span.hint", credit), copier))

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
        record, verdict = self._record, self._verdict
        record.is_stale = bool(verdict) and self._asked != (self.text, self.attachments.files)
        if record.is_stale:
            verdict = badge("The text has changed", "warn")
        elif self.job and verdict is None:
            verdict = self.progress_note(self._doing)
        listed = self._multiple and isinstance(record.value, list)
        count = listed and tag("span.hint", plural(len(record.value), "record"))
        self["marks"].hidden = record.is_stale
        self.show("fields", record.draw())
        self.show("verdict", join(count, verdict))
