"""Schemas whose every field is a choice, which can be filled by classifying."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pagelm._core.errors import InputError
from pagelm._core.schema import Schema
from pagelm._core.schema.values import Node

from .labels import Labels, read_labels


@dataclass(frozen=True)
class ChoiceField:
    name: str
    labels: Labels
    may_be_null: bool
    may_be_missing: bool

    def entry(self, value: str | None) -> dict[str, str | None]:
        """Its part of a record. None means that the text says nothing of it."""
        return {} if value is None and not self.may_be_null else {self.name: value}


def has_only_choices(schema: Any) -> bool:
    """Tell whether `extract_many()` can fill a schema with the embedding model alone.

    Args:
        schema: Anything that `Schema` takes.

    Returns:
        Whether it is a record whose every field is a choice among strings, with or without null.

    Raises:
        SchemaError: It is not a schema.

    Example:
        >>> await model.load(task="classify" if pagelm.has_only_choices(Ticket) else None)
    """
    return bool(choice_fields(Schema(schema)))


def choice_fields(schema: Schema, examples: Sequence[tuple[str, Any]] = ()) -> list[ChoiceField]:
    """Empty unless all fields are choices. The examples' values are valid, and plain JSON."""
    root = schema.constraint
    definitions = root.get("$defs", {})
    fields = []
    record = _resolved(root, definitions)
    for name, member in record.get("properties", {}).items():
        options = _options(member, definitions)
        if not all(isinstance(option, str | None) for option in options):
            return []
        shown = [(text, value[name]) for text, value in examples if value.get(name) is not None]
        try:
            labels = read_labels([each for each in options if each is not None], shown)
        except InputError:  # too many, or too alike, to be sorted under
            return []
        fields.append(
            ChoiceField(name, labels, None in options, name not in record.get("required", ()))
        )
    return fields


def _options(node: Node, definitions: Node) -> list[Any]:
    """Its values. Anything that is not a list of them stands for itself."""
    node = _resolved(node, definitions)
    options: list[Any] = []
    for each in node.get("anyOf", [node]):
        branch = _resolved(each, definitions)
        options += [None] if branch.get("type") == "null" else branch.get("enum", [branch])
    return options


def _resolved(node: Node, definitions: Node) -> Node:
    return dict(definitions[node["$ref"].removeprefix("#/$defs/")]) if "$ref" in node else node
