"""`<pagelm-extract>`: a text in, a checked record out."""

import json
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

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
from pagelm._core.schema.fields import field_names, schema_from_text
from pagelm._extraction.doubt import Evidence
from pagelm.ui._base.documents import for_a_box
from pagelm.ui._base.dom import append_text, copy
from pagelm.ui._base.explain import explain
from pagelm.ui._base.html import Html, badge, button, join, notice, plural, shorten, tag
from pagelm.ui._base.job import progress_note
from pagelm.ui._base.view import Action
from pagelm.ui._frame.view import ElementView
from pagelm.ui._model.loader import model_name
from pagelm.ui._viewer import DocumentViewer, MarkStyle

from .record_display import ITEMS_AT_A_TIME, RecordDisplay
from .verdict import Coverage, verdict_on

_RAW_LIMIT = 20_000


class _Settings(NamedTuple):
    """What a record depends on, besides its text."""

    schema: Any
    multiple: bool
    system: str | None
    examples: Any


class ExtractView(ElementView):
    kind = "extract"
    start_id = "run"
    reads_pictures = True

    def __init__(self, element: Any, options: Mapping[str, Any]) -> None:
        super().__init__(element, options)
        self._record = RecordDisplay()
        self._verdict: Html | None = None
        self._doing = ""
        self._given = ""  # the text that the page or a file put into the box
        self._asked: tuple[str, list[Any]] = ("", [])  # the record's text and attachments
        self._asked_with: _Settings | None = None
        self._marks: dict[Span, MarkStyle] = {}
        self._coverage = Coverage()
        self._active: Span | None = None
        self._viewer = self.nest(DocumentViewer(self["viewer"]))
        self._redraw = self.per_frame(self._draw)
        self.on_close.callback(self.loader.subscribe(self._redraw))
        self.listen(self["fields"], "focusin", self._value_focused)
        self.signal("schema")

    @property
    def text(self) -> str:
        """A document stays whole, with its pages and tables, until the visitor edits it."""
        return self._viewer.text

    @text.setter
    def text(self, text: str) -> None:
        self._given = text
        notes = (
            [f"{text.name}: {each}" for each in text.notes] if isinstance(text, Document) else []
        )
        self._viewer.open(text, note=" ".join(notes))
        self.attachments.show_notes([])
        self.signal("text")

    def take_documents(self, documents: list[Document]) -> None:
        """They replace a text that the visitor has not touched, and follow one that they have."""
        documents = [for_a_box(each) for each in documents]
        self._emit("pagelm-document", {"names": [each.name for each in documents]})
        if self.text.strip() not in ("", self._given.strip()):
            append_text(self["input"], "\n\n".join(documents))
            self.attachments.show_notes(documents)
        elif documents[1:]:
            self.text = "\n\n".join(documents)
            self.attachments.show_notes(documents)
        else:
            self.text = documents[0]

    def option_changed(self, name: str) -> None:
        """A record outlasts a change of what is asked, marked as outdated, but not a new text."""
        self._redraw()
        if name != "text" and self._settings == self._asked_with:
            return
        self.on_stop()
        self.show("notice")
        if name == "text" or not self._record.has_value:
            self._asked_with = None
            self._clear()
        if self.option("schema") is not None:
            schema = self._schema()
            if not self._record.has_value:
                self._expect(schema)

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

    async def on_run(self, _: object = None) -> None:
        """A file that is still being read is what the visitor means."""
        if await self.finish_input() and not self.job:
            self._asked_with = self._settings
            self.begin(self._extract())

    def on_key(self, action: Action) -> None:
        event = action.event
        if event.key == "Enter" and (event.ctrlKey or event.metaKey):
            self.act(self.on_run())
        elif event.key == "Escape":
            self.on_stop()

    def on_edit(self, _: object = None) -> None:
        self._redraw()

    def on_more(self, _: Action) -> None:
        self._record.items_shown += ITEMS_AT_A_TIME
        self._draw()

    def on_show(self, action: Action) -> None:
        self._activate(action.key, focus=True)

    async def on_copy(self, action: Action) -> None:
        await copy(json.dumps(self._record.value, ensure_ascii=False, indent=2), action.control)

    @property
    def _multiple(self) -> bool:
        return self.option("multiple") not in (None, False)

    @property
    def _settings(self) -> _Settings:
        schema = self.option("schema")
        return _Settings(
            schema.json_schema if isinstance(schema, Schema) else schema,
            self._multiple,
            self.option("system") or None,
            self.options.get("examples"),
        )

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
        self._marks, self._coverage, self._active = {}, Coverage(), None
        for node_id in ("notice", "footer"):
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
        self._verdict = verdict_on(self._record.evidence, text, self._coverage)
        self._show_footer(f"{name}, {time.monotonic() - started:.1f} s")
        self._draw()
        found = self._record.evidence
        if isinstance(text, Document) and found.places:
            self._viewer.reveal(found.places[0])
        self.announce(
            reply, self._record.value, spans=found.spans, confidence=found.confidence,
            **self._coverage._asdict(),
        )  # fmt: skip

    async def _find_one(self, text: str, schema: Schema) -> Reply:
        files = self.attachments.files
        model, media = self.loader.model, files[:]
        if model.capabilities.image and isinstance(text, Document) and _is_picture(text):
            media.append(await text.render(1))
        stream = model.extract_stream(text, schema, attachments=media, **self._guidance)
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
        self._coverage = Coverage(reply.read, reply.unused)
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
        model, record, records = self.loader.model, self._record, list[Any]()

        def add(each: Any) -> None:
            records.append(to_json(each))
            record.value = records
            self._redraw()

        try:
            found = await model.extract_all_with_evidence(
                text, schema, on_progress=advance, on_record=add, **self._guidance
            )
        except BaseException:
            # Each record is valid, so those before a stop or an error are kept.
            if records and record is self._record and not self.closed:
                self._show_evidence(Evidence.located(records, text, list_schema(schema)))
                self._verdict = verdict_on(record.evidence, text, None)
                self._show_footer("")
            raise
        record.value = value = to_json(found.output)
        self._coverage = Coverage(found.read, found.unused)
        self._show_evidence(Evidence.of(value, found.spans, found.confidence))
        return Reply(json.dumps(value), value, backend=model.capabilities.backend)

    @property
    def _guidance(self) -> dict[str, Any]:
        return {"system": self.option("system") or None, "examples": self.options.get("examples")}

    def _show_evidence(self, found: Evidence) -> None:
        self._record.evidence, self._record.text = found, self._asked[0]
        self._marks = dict.fromkeys(found.places, "plain")
        self._marks |= {span: "doubtful" for p in found.doubts if (span := found.spans.get(p))}

    def _value_focused(self, event: Any) -> None:
        if event.target.getAttribute("data-click") == "show":
            self._activate(event.target.dataset.key, focus=False)

    def _activate(self, path: str, *, focus: bool) -> None:
        if span := self._record.evidence.spans.get(path):
            self._active = span
            self._draw_marks()
            self._viewer.reveal(span, focus=focus)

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

    def _draw_marks(self) -> None:
        if self._record.is_stale:
            self._viewer.mark({})
            return
        marks = dict(self._marks)
        if span := self._active:
            marks[span] = "active.doubtful" if marks[span] == "doubtful" else "active"
        self._viewer.mark(marks, **self._coverage._asdict())

    def _draw(self) -> None:
        record, verdict = self._record, self._verdict
        record.is_stale = bool(verdict) and self._asked != (self.text, self.attachments.files)
        if record.is_stale:
            verdict = badge("The text has changed", "warn")
        elif verdict and self._settings != self._asked_with:
            verdict = badge("The fields have changed", "warn")
        elif self.job and verdict is None:
            verdict = progress_note(self.loader.state, self._doing)
        listed = self._asked_with and self._asked_with.multiple and isinstance(record.value, list)
        count = tag("span.hint", plural(len(record.value), "record")) if listed else None
        self._draw_marks()
        self.show("fields", record.draw())
        self.show("verdict", join(count, verdict))


def _is_picture(document: Document) -> bool:
    return document.original is not None and b"%PDF" not in document.original[:1024]
