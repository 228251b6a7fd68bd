"""The fields to extract: as a form, as JSON Schema, as Python to copy, and under a name."""

from collections.abc import Callable
from typing import Any

from pagelm import Schema, SchemaError
from pagelm._core.schema.fields import schema_from_text
from pagelm.ui._base.dom import copy, fill
from pagelm.ui._base.html import Html, badge, button, join, notice, plural, select, switches, tag
from pagelm.ui._base.view import Action, View

from .field_sets import Example, FieldSet, save_set, saved_sets
from .flat_fields import KINDS, FlatField, from_text, pretty, problem_of, to_python, to_text
from .kept_fields import Definition, KeptFields
from .samples import SAMPLES
from .saved_view import SavedView

_MODES = {"form": "Form", "json": "JSON Schema", "python": "Python", "saved": "Saved"}


class SchemaEditor(View):
    notice_id = "schema-notice"

    def __init__(self, root: Any) -> None:
        super().__init__(root)
        self.listeners: list[Callable[[], None]] = []
        self.multiple = False
        self._mode = "form"
        self._fields: list[FlatField] | None = None  # None while the form cannot show the schema
        self.text = ""
        self.outcome: Schema | SchemaError  # the schema, or why there is none
        self._kept = KeptFields()
        self._set_name = self._kept.current.set_name
        self._examples: list[Example] = []
        self.examples: list[Example] = []  # those of them that fit the fields as they are now
        heading = tag("div.row", tag("h3.heading", "Fields"), tag("div.row.push", id="modes"))
        root.innerHTML = tag(
            "div.card.stack.editor",
            heading,
            tag("div", id="definition"),
            tag("div.stack", id="saved-sets", hidden=True),
            tag("div", id=self.notice_id),
            tag("div.row", id="schema-examples"),
        )
        self._saved = self.nest(SavedView(self["saved-sets"], self._current, self.use))
        self._load(self._kept.current.text or SAMPLES[0].schema)
        self.spawn(self._fetch_examples())

    @property
    def json_schema(self) -> Any:
        """None while the fields are not usable."""
        return self.outcome.json_schema if isinstance(self.outcome, Schema) else None

    @property
    def has_set_aside(self) -> bool:
        return bool(self._kept.set_aside)

    def use(self, name: str, fields: FieldSet) -> None:
        """Put other fields in the editor. The user's own are set aside."""
        if fields.schema != self.json_schema:
            self._kept.put_aside(self._kept.current)
        self._set_name, self._examples = name if fields.examples else "", fields.examples
        self._load(fields.schema)

    async def adopt(self, fields: FieldSet) -> None:
        """Use fields that have no name. Examples need one, to be there after a reload."""
        name = ""
        if fields.examples:
            known = (name for name, each in (await saved_sets()).items() if each == fields)
            name = next(known, "") or await save_set("From a batch", fields)
        self.use(name, fields)

    def on_restore(self, _: object = None) -> None:
        if earlier := self._kept.take_back():
            self._set_name, self._examples = earlier.set_name, []
            self._load(earlier.text)
            self.spawn(self._fetch_examples())

    def on_leave_examples(self, _: Action) -> None:
        self._set_name, self._examples = "", []
        self._load(self.text)
        self["modes"].querySelector("[aria-pressed=true]").focus()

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
        if self._fields is None:
            self._kept.put_aside(self._kept.current)
        self._fields = [*(self._fields or ()), FlatField()]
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
        self.show("modes", switches("mode", _MODES.items(), self._mode))
        drawers: dict[str, Callable[[], Html]]
        drawers = {"form": self._form, "json": self._json, "python": self._python}
        fill(self["definition"], drawers.get(self._mode, join)())
        self["saved-sets"].hidden = self._mode != "saved"
        if self._mode == "saved":
            self._saved.spawn(self._saved.refresh())

    def _load(self, schema: Any) -> None:
        self._read(schema if isinstance(schema, str) else pretty(schema))
        if self._mode == "form" and self._fields is None:
            self._mode = "json"
        self.draw()

    def _current(self) -> FieldSet:
        if isinstance(self.outcome, SchemaError):
            raise self.outcome
        return FieldSet(self.json_schema, self.examples)

    async def _fetch_examples(self) -> None:
        name = self._set_name
        if name and (fields := (await saved_sets()).get(name)) and name == self._set_name:
            self._examples = fields.examples
            self._settle()

    def _read(self, text: str) -> None:
        self.text, self._fields = text, from_text(text)
        self._settle()

    def _form_changed(self) -> None:
        self.text = to_text(self._fields or [])
        self._settle()

    def _judged(self) -> Schema | SchemaError:
        if self._fields is not None and (problem := problem_of(self._fields)):
            return SchemaError(problem)
        try:
            return schema_from_text(self.text)
        except SchemaError as error:
            return error

    def _settle(self) -> None:
        self.outcome = outcome = self._judged()
        self.examples = [
            (text, value)
            for text, value in self._examples
            if isinstance(outcome, Schema) and outcome.is_valid(value)
        ]
        self._kept.keep(Definition(self.text, self._set_name))
        self.show("schema-examples", self._footer())
        failed = isinstance(outcome, SchemaError)
        self.show(self.notice_id, notice(str(outcome), tone="error") if failed else "")
        for listener in self.listeners:
            listener()

    def _footer(self) -> Html:
        unfit = len(self._examples) - len(self.examples)
        about = f"With {plural(len(self.examples), 'example')} from “{self._set_name}”."
        return join(
            bool(self._examples)
            and join(
                tag("span.hint", about),
                unfit > 0 and badge(f"{unfit:,} more no longer fit the fields", "warn"),
                button("Leave them out", "leave_examples", "quiet"),
            ),
            self.has_set_aside and button("Back to my earlier fields", "restore", "link.restore"),
        )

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
        if isinstance(self.outcome, SchemaError):
            return join()
        code = to_python(self.json_schema, self.examples, multiple=self.multiple)
        return tag("div.code", button("Copy Python", "copy_python"), tag("pre", code))


def _row(index: int, field: FlatField) -> Html:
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
