"""The Extract view: `<pagelm-extract>`, with examples and the schema editor."""

from typing import Any

from pagelm import Schema
from pagelm._app.schema_editor.examples import EXAMPLES, Example
from pagelm._app.schema_editor.form_fields import to_schema
from pagelm._app.schema_editor.view import SchemaEditor
from pagelm.ui import Extract
from pagelm.ui._base.html import button, join, tag
from pagelm.ui._base.view import Action, View


class ExtractionView(View):
    def __init__(self, root: Any, editor: SchemaEditor) -> None:
        super().__init__(root)
        self._editor = editor
        self._own: tuple[str, str] | None = None  # the text and schema that an example replaced
        self._extract = Extract().mount(root.querySelector("pagelm-extract"))
        self["multiple"].disabled = False
        editor.listeners.append(self._schema_changed)
        self._schema_changed()
        untouched = not self._extract.text and not self._extract.element.matches(":focus-within")
        if untouched and (example := self._example()):
            self._extract.text = example.text

    def on_example(self, action: Action) -> None:
        current = self._example()
        if not current or self._extract.text.strip() not in ("", *(e.text for e in EXAMPLES)):
            self._own = (self._extract.text, self._editor.text)
        example = EXAMPLES[int(action.key)]
        self._editor.load(to_schema(example.fields))
        self._extract.text = example.text

    def on_own(self, _: Action) -> None:
        if self._own:
            (self._extract.text, schema), self._own = self._own, None
            self._editor.load(schema)

    def on_multiple(self, action: Action) -> None:
        self._editor.multiple = action.control.checked
        self._editor.draw()
        self._extract.multiple = action.control.checked

    def _example(self) -> Example | None:
        outcome = self._editor.outcome
        schema = outcome.json_schema if isinstance(outcome, Schema) else None
        return next((each for each in EXAMPLES if to_schema(each.fields) == schema), None)

    def _schema_changed(self) -> None:
        outcome = self._editor.outcome
        self._extract.schema = outcome if isinstance(outcome, Schema) else None
        current = self._example()
        chips = (
            button(each.title, "example", key=index, aria_pressed=str(each is current).lower())
            for index, each in enumerate(EXAMPLES)
        )
        back = self._own and button("Back to mine", "own", "link")
        self.show("examples", join(tag("span.hint", "Examples"), chips, back))
