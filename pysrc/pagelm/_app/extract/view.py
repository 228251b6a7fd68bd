"""The Extract view: `<pagelm-extract>`, with samples and the schema editor."""

from typing import Any

from pagelm import Schema
from pagelm._app.kept_text import keep_text
from pagelm._app.schema_editor.samples import SAMPLES, sample_for
from pagelm._app.schema_editor.view import SchemaEditor
from pagelm.ui import Extract
from pagelm.ui._base.dom import breathe
from pagelm.ui._base.html import button, join, tag
from pagelm.ui._base.view import Action, View


class ExtractionView(View):
    def __init__(self, root: Any, editor: SchemaEditor) -> None:
        super().__init__(root)
        self._editor = editor
        # What a sample has replaced.
        self._own_text: str = keep_text(self, "set-aside", lambda: self._own_text)
        self._extract = Extract().mount(root.querySelector("pagelm-extract"))
        self["multiple"].disabled = False
        editor.listeners.append(self._schema_changed)
        self.listen(self._extract.element, "paste", self._pasted)
        self._schema_changed()
        kept = keep_text(self, "extract", lambda: self._extract.text if self._has_own_text else "")
        untouched = not self._extract.text and not self._extract.element.matches(":focus-within")
        if kept and not self._extract.text:
            self._extract.text = kept
        elif kept:  # The visitor typed while Python was starting.
            self._own_text = kept
            self._draw()
        elif untouched and (sample := sample_for(editor.json_schema)):
            self._extract.text = sample.text

    def on_sample(self, action: Action) -> None:
        if self._has_own_text:
            self._own_text = self._extract.text
        sample = SAMPLES[int(action.key)]
        self._editor.replace(sample.schema)
        self._extract.text = sample.text

    def on_own(self, _: Action) -> None:
        if self._own_text and not self._has_own_text:
            self._extract.text, self._own_text = self._own_text, ""
        self._editor.on_restore()
        self._draw()

    def on_multiple(self, action: Action) -> None:
        self._editor.multiple = action.control.checked
        self._editor.draw()
        self._extract.multiple = action.control.checked

    @property
    def _has_own_text(self) -> bool:
        return self._extract.text.strip() not in ("", *(each.text for each in SAMPLES))

    def _pasted(self, event: Any) -> None:
        """Several lines take the place of a sample's text, and are read at once."""
        box, pasted = event.composedPath()[0], event.clipboardData.getData("text/plain")
        if box.localName == "textarea" and "\n" in pasted.strip() and not self._has_own_text:
            box.select()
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
        chips = (
            button(each.title, "sample", key=index, aria_pressed=str(each is current).lower())
            for index, each in enumerate(SAMPLES)
        )
        can_go_back = bool(self._own_text or self._editor.set_aside)
        back = can_go_back and button("Back to mine", "own", "link")
        self.show("examples", join(tag("span.hint", "Try"), chips, back))
