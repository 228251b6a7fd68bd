"""How a batch's output is laid out for review and export: single values, and lists of records."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pagelm import Schema, SchemaError
from pagelm._core.schema.fields import field_names

from .row_result import Path

_DEFINITIONS = ("$defs", "definitions")


@dataclass(frozen=True)
class RecordList:
    """The list at `path`, each of whose records fits `schema`."""

    path: Path
    schema: Schema

    @cached_property
    def columns(self) -> list[str]:
        return field_names(self.schema)


class Shape:
    """With `each_record`, an output is a list of what `schema` describes."""

    def __init__(self, schema: Schema, *, each_record: bool = False) -> None:
        self.schema, self.each_record = schema, each_record
        self.paths: list[Path] = [(name,) for name in field_names(schema)] or [()]
        if each_record:
            self.paths, self.lists = [()], [RecordList((), schema)]
        else:
            self.lists = [found for path in self.paths if (found := self._list_at(path))]
        self.fields = [path for path in self.paths if path not in {e.path for e in self.lists}]

    @property
    def whole_list(self) -> RecordList | None:
        return next((each for each in self.lists if not each.path), None)

    @property
    def columns(self) -> list[str]:
        """The fields that an export has a column for."""
        return self.whole_list.columns if self.whole_list else field_names(self.schema)

    @property
    def date_fields(self) -> list[str]:
        schemas = {"": self.schema} | {
            "".join(f"{name}." for name in each.path): each.schema for each in self.lists
        }
        return [
            prefix + name
            for prefix, schema in schemas.items()
            for name in field_names(schema)
            if described(schema, name).get("format") == "date"
        ]

    def _list_at(self, path: Path) -> RecordList | None:
        whole = self.schema.json_schema
        items = _plain(described(self.schema, str(path[0]) if path else None).get("items"), whole)
        with suppress(SchemaError):  # It refers to another part of the whole, and is shown as JSON.
            if items.get("properties"):
                definitions = {key: whole[key] for key in _DEFINITIONS if key in whole}
                return RecordList(path, Schema(definitions | items))
        return None


def described(schema: Schema, name: str | None) -> dict[str, Any]:
    """What `schema` says of one field, or of the whole if `name` is None."""
    whole = schema.json_schema
    return _plain(whole if name is None else whole["properties"][name], whole)


def _plain(node: Any, whole: Any) -> dict[str, Any]:
    """`node` without the ways in which generated schemas say "see there" and "or null"."""
    match node:
        case {"anyOf": [one, {"type": "null"}] | [{"type": "null"}, one]}:
            inner = _plain(one, whole)
            if not isinstance(inner.get("type"), str):
                return inner
            choices = {"enum": [*inner["enum"], None]} if "enum" in inner else {}
            return inner | choices | {"type": [inner["type"], "null"]}
        case {"$ref": str(address)}:
            group, _, name = address.removeprefix("#/").partition("/")
            node = whole.get(group, {}).get(name) if group in _DEFINITIONS else None
    return node if isinstance(node, dict) else {}
