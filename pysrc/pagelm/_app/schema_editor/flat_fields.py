"""A flat list of fields, as a form holds it, and the JSON Schema and Python that mean the same."""

import json
import keyword
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import jiter


class Kind(NamedTuple):
    label: str
    schema: dict[str, Any]
    hint: str


KINDS = {
    "text": Kind("Text", {"type": "string"}, "str"),
    "number": Kind("Number", {"type": "number"}, "float"),
    "integer": Kind("Whole number", {"type": "integer"}, "int"),
    "boolean": Kind("Yes or no", {"type": "boolean"}, "bool"),
    "date": Kind("Date", {"type": "string", "format": "date"}, "datetime.date"),
    "choice": Kind("One of…", {"type": "string"}, "Literal"),
    "list": Kind("List of texts", {"type": "array", "items": {"type": "string"}}, "list[str]"),
}
# A field of one of these names would hide what the annotations beside it refer to.
_NEEDED = {"str", "float", "int", "bool", "list", "datetime", "Literal", "Annotated"}


@dataclass
class FlatField:
    """`detail` is a choice's options, separated by commas, and any other field's description."""

    name: str = ""
    kind: str = "text"
    detail: str = ""
    optional: bool = False

    @property
    def choices(self) -> list[str]:
        options = (option.strip() for option in self.detail.split(","))
        return list(dict.fromkeys(filter(None, options))) if self.kind == "choice" else []

    @property
    def description(self) -> str:
        return "" if self.kind == "choice" else self.detail.strip()


def problem_of(fields: Sequence[FlatField]) -> str | None:
    names = [field.name.strip() for field in _begun(fields)]
    if not names:
        return "Give at least one field a name."
    if "" in names:
        return "A field has no name. Give it one, or remove it."
    if repeated := next((name for name in names if names.count(name) > 1), None):
        return f"Two fields are named {repeated!r}. Rename one."
    if empty := next((f for f in _begun(fields) if f.kind == "choice" and not f.choices), None):
        return f"List the choices for {empty.name.strip()!r}, separated by commas."
    return None


def to_schema(fields: Sequence[FlatField]) -> dict[str, Any]:
    """An optional field is still written, as null: small models skip what they may leave out."""
    properties = {field.name.strip(): _property(field) for field in _begun(fields)}
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def to_text(fields: Sequence[FlatField]) -> str:
    """`to_schema` as JSON. Unlike a dict, it can hold two fields of one name."""
    members = (
        f"{pretty(field.name.strip())}: {pretty(_property(field))}" for field in _begun(fields)
    )
    properties = ",\n".join(members).replace("\n", "\n    ")
    frame = pretty({**to_schema(fields), "properties": {}})
    return frame.replace("{}", f"{{\n    {properties}\n  }}", 1) if properties else frame


def from_text(text: str) -> list[FlatField] | None:
    """The fields that `to_text` was given, even if they have a problem. None for other JSON."""
    try:
        schema = jiter.from_json(text.encode())  # It stops at a nesting that is too deep.
        members = dict(json.loads(text, object_pairs_hook=list))["properties"]
        fields = [_field(name, dict(described)) for name, described in members]
        return fields if to_schema(fields) == schema else None
    except (AttributeError, KeyError, StopIteration, TypeError, ValueError):
        return None


def pretty(schema: Any) -> str:
    return json.dumps(schema, indent=2, ensure_ascii=False)


def to_python(
    schema: Any, examples: Sequence[tuple[str, Any]] = (), *, multiple: bool = False
) -> str:
    """Code that extracts the same: with a dataclass if there can be one, else with the schema."""
    fields = from_text(pretty(schema))
    if fields and all(_is_attribute(field.name) for field in fields):
        name, definition = "Record", _dataclass(fields)
    else:
        name, definition = "schema", f"import pagelm\n\nschema = {_literal(schema, '')}\n"
    call = "records = await model.extract_all" if multiple else "record = await model.extract"
    if examples:
        pairs = (f"    ({_literal(t, '')}, {_literal(v, '    ')}),\n" for t, v in examples)
        definition += f"\nexamples = [\n{''.join(pairs)}]\n"
        name += ", examples=examples"
    return (
        f"{definition}\nmodel = pagelm.get_model(fallback=True)\n"
        f"await model.load()  # from a click, the first time\n{call}(text, {name})\n"
    )


def _begun(fields: Sequence[FlatField]) -> list[FlatField]:
    return [field for field in fields if field.name.strip() or field.detail.strip()]


def _property(field: FlatField) -> dict[str, Any]:
    described = dict(KINDS[field.kind].schema)
    if field.optional:
        described["type"] = [described["type"], "null"]
    if field.kind == "choice":
        described["enum"] = [*field.choices, None] if field.optional else field.choices
    if field.description:
        described["description"] = field.description
    return described


def _field(name: str, described: dict[str, Any]) -> FlatField:
    if "items" in described:
        described["items"] = dict(described["items"])
    choices = ", ".join(option for option in described.get("enum", ()) if option is not None)
    detail = choices or described.get("description", "")
    optional = isinstance(described["type"], list)
    candidates = (FlatField(name, kind, detail, optional) for kind in KINDS)
    return next(field for field in candidates if _property(field) == described)


def _is_attribute(name: str) -> bool:
    """Python would neither refuse, mangle nor normalise it."""
    plain = name.isidentifier() and unicodedata.is_normalized("NFKC", name)
    return plain and not (keyword.iskeyword(name) or name.startswith("__") or name in _NEEDED)


def _dataclass(fields: list[FlatField]) -> str:
    imports = ["import datetime"] if any(field.kind == "date" for field in fields) else []
    imports.append("from dataclasses import dataclass")
    used = {
        "Annotated": any(f.description for f in fields),
        "Literal": any(f.choices for f in fields),
    }
    if names := ", ".join(name for name in used if used[name]):
        imports.append(f"from typing import {names}")
    members = [f"    {field.name}: {_annotation(field)}" for field in fields]
    lines = [*imports, "", "import pagelm", "", "", "@dataclass", "class Record:", *members, "", ""]
    return "\n".join(lines)


def _annotation(field: FlatField) -> str:
    hint = KINDS[field.kind].hint
    if field.choices:
        hint += _literal(field.choices, "")
    if field.optional:
        hint += " | None"
    return f"Annotated[{hint}, {_literal(field.description, '')}]" if field.description else hint


def _literal(value: Any, indent: str) -> str:
    """A JSON value as Python, laid out as a formatter would. pprint hangs its indents."""
    if isinstance(value, dict) and value:
        inner = indent + "    "
        lines = (f"{inner}{_literal(k, inner)}: {_literal(v, inner)},\n" for k, v in value.items())
        return "{\n" + "".join(lines) + indent + "}"
    if isinstance(value, list):
        return f"[{', '.join(_literal(item, indent) for item in value)}]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
