"""A record's fields, as far as a column can hold them."""

from dataclasses import dataclass
from itertools import count
from typing import Any, Literal

from pagelm._core.schema import Schema, description_at
from pagelm._core.schema.values import Node, Path

from .wording import direction_of, likeness

# No cell holds an "other", such as a list.
RowFieldKind = Literal["text", "number", "integer", "date", "time", "choice", "other"]

_MOST_DEPTH = 8
_MOST_PARTS = 2000
_YES_AND_NO = {"true": True, "yes": True, "y": True, "false": False, "no": False, "n": False}
_ALIKE_ENOUGH = 0.6


@dataclass(frozen=True, eq=False)
class RowField:
    name: str
    description: str
    kind: RowFieldKind
    choices: tuple[Any, ...]
    may_be_null: bool
    is_required: bool  # It can be neither null nor missing.
    may_be_negative: bool

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "integer")

    @property
    def is_direction(self) -> bool:
        return {-1, 1} <= {direction_of(str(choice)) for choice in self.choices}

    def likeness(self, name: str) -> float:
        """A description is asked first, since names are often cut short to the same words."""
        return max(likeness(self.description, name), 0.98 * likeness(self.name, name))

    def choice_in(self, text: str) -> Any:
        """The one choice that `text` names, or None."""
        if all(isinstance(choice, bool) for choice in self.choices):
            return _YES_AND_NO.get(text.casefold())
        scores = [likeness(str(choice), text) for choice in self.choices]
        if max(scores) < _ALIKE_ENOUGH and self.is_direction and (direction := direction_of(text)):
            scores = [direction_of(str(choice)) == direction for choice in self.choices]
        best = max(scores)
        is_plain = best >= _ALIKE_ENOUGH and scores.count(best) == 1
        return self.choices[scores.index(best)] if is_plain else None


def fields_of(schema: Schema) -> list[RowField]:
    """Empty unless the schema is one record with named fields."""
    record = described(schema)
    required, members = record.get("required", ()), record.get("properties", {})
    return [_field(name, node, name in required) for name, node in members.items()]


def described(schema: Schema) -> Node:
    """The schema's constraint with its descriptions, so that any part of it can stand alone."""
    root, steps = schema.constraint, count()

    def plain(node: Node, path: Path) -> Node:
        if len(path) > _MOST_DEPTH or next(steps) > _MOST_PARTS:  # it may refer to itself
            return {}
        if "$ref" in node:
            return plain(root["$defs"][node["$ref"].removeprefix("#/$defs/")], path)
        found = {key: each for key, each in node.items() if key not in ("$defs", "x-guidance")}
        if "anyOf" in node:
            found["anyOf"] = [plain(each, path) for each in node["anyOf"]]
        if "properties" in node:
            members = node["properties"].items()
            found["properties"] = {name: at(each, (*path, name)) for name, each in members}
        if "prefixItems" in node:
            items = enumerate(node["prefixItems"])
            found["prefixItems"] = [at(each, (*path, index)) for index, each in items]
        for key, step in (("items", 0), ("additionalProperties", "")):
            if isinstance(node.get(key), dict):
                found[key] = at(node[key], (*path, step))
        return found

    def at(node: Node, path: Path) -> Node:
        description = description_at(schema, path).strip()
        return plain(node, path) | ({"description": description} if description else {})

    return plain(root, ())


def with_fields(record: Node, names: list[str]) -> Node:
    return {
        "type": "object",
        "properties": {name: record["properties"][name] for name in names},
        "required": [name for name in record.get("required", ()) if name in names],
        "additionalProperties": False,
    }


def options_of(node: Node) -> list[Node]:
    """What `node` allows, each with a single type."""
    if "anyOf" in node:
        return [option for each in node["anyOf"] for option in options_of(each)]
    if isinstance(node.get("type"), list):
        return [{"type": name} for name in node["type"]]
    return [node]


def _field(name: str, node: Node, is_required: bool) -> RowField:
    options = options_of(node)
    values = [option for option in options if option.get("type") != "null"]
    listed = [choice for option in values for choice in option.get("enum", ())]
    types = {option.get("format", option.get("type")) for option in values}
    choices = [True, False] if types == {"boolean"} else [c for c in listed if c is not None]
    kind: RowFieldKind = "other"
    if choices and types <= {None, "boolean"}:
        kind = "choice"
    elif "number" in types and len(types) <= 2:  # a Decimal may be given as a string as well
        kind = "number"
    elif types & {"string", "uuid", "ipv4"}:
        kind = "text"
    elif types in ({"integer"}, {"date"}, {"time"}):
        kind = types.pop()
    least: list[Any] = [
        option.get("minimum", option.get("exclusiveMinimum", -1)) for option in values
    ]
    may_be_null = len(values) < len(options) or None in listed
    return RowField(
        name,
        node.get("description", ""),
        kind,
        tuple(choices),
        may_be_null=may_be_null,
        is_required=is_required and not may_be_null,
        may_be_negative=max(least, default=-1) < 0,
    )
