"""The fields to extract: as a form, as JSON Schema, and as Python to copy."""

import json
from collections.abc import Callable
from typing import Any

from pagelm import Schema, SchemaError
from pagelm._app.saved_state import recall, remember
from pagelm.ui._base.dom import copy, fill
from pagelm.ui._base.html import Html, button, join, notice, select, tag
from pagelm.ui._base.records import schema_from_text
from pagelm.ui._base.view import Action, View

from .examples import EXAMPLES
from .form_fields import KINDS, FormField, form_problem, from_schema, to_python, to_schema

_MODES = {"form": "Form", "json": "JSON Schema", "python": "Python"}


class SchemaEditor(View):
    notice_id = "schema-notice"

    def __init__(self, root: Any) -> None:
        super().__init__(root)
        self.listeners: list[Callable[[], None]] = []
        self.multiple = False
        self._mode = "form"
        self._fields: list[FormField] | None = None  # None while the form cannot show the schema
        self.text = ""
        self._outcome: Schema | SchemaError
        heading = tag("div.row", tag("h3.heading", "Fields"), tag("div.row.push", id="modes"))
        root.innerHTML = tag(
            "div.card.stack.editor",
            heading,
            tag("div", id="definition"),
            tag("div", id=self.notice_id),
        )
        self.load(recall("schema") or to_schema(EXAMPLES[0].fields))

    @property
    def outcome(self) -> Schema | SchemaError:
        """The schema, or why there is none."""
        return self._outcome

    def load(self, schema: Any) -> None:
        self._read(schema if isinstance(schema, str) else _pretty(schema))
        if self._mode == "form" and self._fields is None:
            self._mode = "json"
        self.draw()

    def on_mode(self, action: Action) -> None:
        self._mode = action.key
        self.draw()

    def on_json(self, action: Action) -> None:
        self._read(action.control.value)

    def on_field(self, action: Action) -> None:
        assert self._fields is not None
        index, attribute = action.key.split()
        value = action.control.checked if attribute == "optional" else action.control.value
        setattr(self._fields[int(index)], attribute, value)
        self._form_changed()
        if attribute == "kind":
            self.draw()

    def on_add_field(self, _: Action) -> None:
        self._fields = [*(self._fields or ()), FormField()]
        self._form_changed()
        self.draw()
        self.root.querySelector(f'[data-key="{len(self._fields) - 1} name"]').focus()

    def on_remove_field(self, action: Action) -> None:
        assert self._fields is not None
        del self._fields[int(action.key)]
        self._form_changed()
        self.draw()
        self.root.querySelector("[data-click=add_field]").focus()

    async def on_copy_python(self, action: Action) -> None:
        await copy(self["definition"].querySelector("pre").textContent, action.control)

    def draw(self) -> None:
        modes = (
            button(label, "mode", key=mode, aria_pressed=str(mode == self._mode).lower())
            for mode, label in _MODES.items()
        )
        self.show("modes", join(modes))
        drawers = {"form": self._form, "json": self._json, "python": self._python}
        fill(self["definition"], drawers[self._mode]())

    def _read(self, text: str) -> None:
        self.text = text
        try:
            schema = schema_from_text(text)
        except SchemaError as error:
            self._fields = None
            self._settle(error)
        else:
            self._fields = from_schema(schema.json_schema)
            self._settle(schema)

    def _form_changed(self) -> None:
        fields = self._fields or []
        self.text = _pretty(to_schema(fields))
        problem = form_problem(fields)
        self._settle(SchemaError(problem) if problem else schema_from_text(self.text))

    def _settle(self, outcome: Schema | SchemaError) -> None:
        self._outcome = outcome
        remember("schema", self.text)
        failed = isinstance(outcome, SchemaError)
        self.show(self.notice_id, notice(str(outcome), tone="error") if failed else "")
        for listener in self.listeners:
            listener()

    def _form(self) -> Html:
        if self._fields is None:
            message = "The form cannot show this schema. Edit it as JSON Schema, or start again."
            return notice(message, button("Start a new form", "add_field"))
        rows = (_row(index, field) for index, field in enumerate(self._fields))
        return tag("div.form", rows, tag("div", button("+ Add a field", "add_field", "link")))

    def _json(self) -> Html:
        return tag(
            "textarea.mono",
            self.text,
            rows=16,
            spellcheck="false",
            aria_label="JSON Schema",
            data_input="json",
        )

    def _python(self) -> Html:
        if isinstance(self._outcome, SchemaError):
            return join()
        code = to_python(self._outcome.json_schema, multiple=self.multiple)
        return tag("div.code", button("Copy Python", "copy_python"), tag("pre", code))


def _row(index: int, field: FormField) -> Html:
    def wired(attribute: str, label: str) -> dict[str, str]:
        described = f"{label} of field {index + 1}"
        return {"data_input": "field", "data_key": f"{index} {attribute}", "aria_label": described}

    kinds = [(key, kind.label) for key, kind in KINDS.items()]
    detail = "Choices, separated by commas" if field.kind == "choice" else "Description (optional)"
    optional = tag(
        "input",
        type="checkbox",
        checked=field.optional,
        data_input="field",
        data_key=f"{index} optional",
    )
    return tag(
        "div.field-row",
        tag(
            "input",
            value=field.name,
            placeholder="Name",
            spellcheck="false",
            **wired("name", "Name"),
        ),
        select(kinds, field.kind, **wired("kind", "Type")),
        tag(
            "input.detail",
            value=field.detail,
            placeholder=detail,
            **wired("detail", detail.split()[0].strip(",")),
        ),
        tag("label.row.hint", optional, "May be missing"),
        button("Remove", "remove_field", "quiet", index, aria_label=f"Remove field {index + 1}"),
    )


def _pretty(schema: Any) -> str:
    return json.dumps(schema, indent=2, ensure_ascii=False)
