"""The Extract view: `<pagelm-extract>`, with samples and the schema editor."""

from typing import Any

from pagelm import Document, Schema
from pagelm._app.saved_state import keep_text
from pagelm._app.schema_editor.field_sets import FieldSet
from pagelm._app.schema_editor.samples import SAMPLES, sample_for
from pagelm._app.schema_editor.view import SchemaEditor
from pagelm.ui import Extract
from pagelm.ui._base.dom import breathe
from pagelm.ui._base.html import button, join, switches, tag
from pagelm.ui._base.view import Action, View

from .kept_documents import KeptDocuments

_BETWEEN_TEXTS = "\x1e"


class ExtractionView(View):
    notice_id = "extract-notice"

    def __init__(self, root: Any, editor: SchemaEditor) -> None:
        super().__init__(root)
        self._editor = editor
        self._documents = KeptDocuments()
        # The user's own texts that others have replaced, the latest last.
        self._set_aside: list[str] = []
        stored = keep_text(self, "set-aside", lambda: _BETWEEN_TEXTS.join(self._set_aside))
        self._set_aside += filter(None, stored.split(_BETWEEN_TEXTS))
        self._extract = Extract().mount(root.querySelector("pagelm-extract"))
        self["multiple"].disabled = False
        editor.listeners.append(self._schema_changed)
        self.listen(self._extract.element, "paste", self._pasted)
        self.listen(self._extract.element, "pagelm-document", self._make_room)
        kept = keep_text(self, "extract", lambda: "".join(self._own))
        untouched = not self._extract.text and not self._extract.element.matches(":focus-within")
        if kept and not self._extract.text:
            self._extract.text = kept
        elif kept:  # The visitor typed while Python was starting.
            self._set_aside.append(kept)
        elif untouched and (sample := sample_for(editor.json_schema)):
            self._extract.text = sample.text
        self._schema_changed()
        self.spawn(self._bring_back_documents())

    def on_sample(self, action: Action) -> None:
        self._set_aside += self._own
        sample = next(each for each in SAMPLES if each.title == action.key)
        self._editor.use("", FieldSet(sample.schema))
        self._show(sample.text)

    def on_own(self, _: Action) -> None:
        """What it replaces goes to the back, so that pressing on goes through them all."""
        if self._set_aside:
            *self._set_aside, text = *self._own, *self._set_aside
            self._show(text)
        self._editor.on_restore()

    def on_multiple(self, action: Action) -> None:
        self._editor.multiple = action.control.checked
        self._editor.draw()
        self._extract.multiple = action.control.checked

    @property
    def _own(self) -> list[str]:
        """The text in the box, unless it is empty or a sample."""
        text = self._extract.text
        return [] if text.strip() in ("", *(each.text for each in SAMPLES)) else [text]

    def _show(self, text: str) -> None:
        self._extract.text = text
        self.show(self.notice_id)
        self._draw()
        self.spawn(self._keep_documents())

    def _make_room(self, _: object) -> None:
        """A file takes the place of what is in the box. What was typed there is set aside."""
        self._set_aside += [text for text in self._own if not isinstance(text, Document)]
        self._show("")

    async def _keep_documents(self) -> None:
        await self._documents.keep([*self._set_aside, self._extract.text])

    async def _bring_back_documents(self) -> None:
        documents = await self._documents.read()
        self._set_aside = [documents.get(text, text) for text in self._set_aside]
        if document := documents.get(self._extract.text):
            self._extract.text = document
        if names := ", ".join(self._documents.lost):
            about = f"The browser kept only the text of {names}. Add the file again for the rest."
            self.show(self.notice_id, tag("p.hint", about))

    def _pasted(self, event: Any) -> None:
        """A text takes the place of a sample, and is read at once. A line may replace a part."""
        box, pasted = event.composedPath()[0], event.clipboardData.getData("text/plain").strip()
        if pasted and box.matches(".page-frame"):
            self._set_aside += self._own
            self._show(pasted)
        elif pasted and box.localName == "textarea" and not self._own:
            if "\n" not in pasted and 0 < box.selectionEnd - box.selectionStart < box.textLength:
                return
            box.select()
        else:
            return
        self.spawn(self._run_pasted())

    async def _run_pasted(self) -> None:
        await breathe()  # the text arrives after the event
        if self._editor.json_schema is not None:
            self._extract.run()

    def _schema_changed(self) -> None:
        outcome = self._editor.outcome
        self._extract.schema = outcome if isinstance(outcome, Schema) else None
        self._extract.examples = self._editor.examples
        self._draw()

    def _draw(self) -> None:
        current = sample_for(self._editor.json_schema)
        titles = ((each.title, each.title) for each in SAMPLES)
        chips = switches("sample", titles, current and current.title)
        can_go_back = bool(self._set_aside or self._editor.has_set_aside)
        back = can_go_back and button("Back to mine", "own", "link")
        self.show("examples", join(tag("span.hint", "Try"), chips, back))
