"""A schema as one line of field names, for a model whose constraint already fixes the types."""

from typing import Any

from ..validation.checked_schema import CheckedSchema
from ..values import shortened

_MAX_FIELDS = 200
_MAX_DEPTH = 6


def field_list_of(document: CheckedSchema) -> str:
    """Such as `{name, age or null, pets [{kind (its species)}]}`; empty if there are no fields."""
    remaining = _MAX_FIELDS

    def shape(nodes: list[Any], parents: frozenset[int]) -> str:
        nonlocal remaining
        if len(parents) > _MAX_DEPTH or any(id(node) in parents for node in nodes):
            return ""
        if not nodes or remaining <= 0:
            return ""
        parents |= {id(nodes[-1])}
        if names := dict.fromkeys(name for node in nodes for name in node.get("properties", ())):
            listed = list(names)[:remaining]
            remaining -= len(listed)
            # Where nothing is required, that says nothing, and "or null" would lose stated values.
            required = {name for node in nodes for name in node.get("required", ())} or names
            fields = (field(name, at(nodes, name), name in required, parents) for name in listed)
            return "{" + ", ".join(fields) + "}"
        item = shape(at(nodes, 0), parents) if _allows(nodes, "array") else ""
        return item and f"[{item}]"  # shown "[]", a small model writes it

    def field(name: str, nodes: list[Any], required: bool, parents: frozenset[int]) -> str:
        omissible = not required and not _allows(nodes, "array")
        nullable = "or null" if omissible or _allows(nodes, "null") else ""
        described = (" ".join(node.get("description", "").split()) for node in nodes)
        note = next((f"({shortened(text, 300)})" for text in described if text), "")
        return " ".join(filter(None, [name, shape(nodes, parents), nullable, note]))

    def at(nodes: list[Any], step: str | int) -> list[Any]:
        return expanded(document.schemas_at(nodes, step))

    def expanded(schemas: list[Any]) -> list[Any]:
        return [node for node in document.conjuncts(schemas, branches=True) if node]

    text = shape(expanded([document.root]), frozenset())
    return text if remaining < _MAX_FIELDS else ""


def _allows(nodes: list[Any], kind: str) -> bool:
    return any(kind in node.get("type", ()) for node in nodes)
