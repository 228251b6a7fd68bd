"""Writes out the references in a tool's parameters, each of which Ollama would turn into `{}`."""

from typing import Any

from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

# Definitions that each use the next one twice would double at every level.
_MOST_INLINED = 200
_DEFINITIONS = ("$defs", "definitions")
_BY_NAME = ("properties", "patternProperties")
_APPLICATORS = ("items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf", "not")


def without_references(schema: Any) -> Any:
    """A reference that leads back into itself stays, with its type and the definitions."""
    root = Registry[Any]().resolver_with_root(DRAFT202012.create_resource(schema))
    inlined, has_references = 0, False

    def target_of(reference: str) -> Any:
        try:
            target = root.lookup(reference).contents
        except Unresolvable:  # it is relative to an `$id` within the schema
            return None
        return target if isinstance(target, dict) else None

    def written(node: Any, within: tuple[int, ...]) -> Any:
        nonlocal inlined, has_references
        if isinstance(node, list):
            return [written(each, within) for each in node]
        if not isinstance(node, dict):
            return node
        copy = dict(node)
        for key in node.keys() & _APPLICATORS:
            copy[key] = written(node[key], within)
        for key in node.keys() & _BY_NAME:
            copy[key] = {name: written(each, within) for name, each in node[key].items()}
        match copy:
            case {"allOf": [dict() as only], **rest} if not only.keys() & rest.keys():
                return only | rest
            case {"$ref": str() as reference, **rest}:
                target = target_of(reference)
                if target is None or id(target) in within or inlined == _MOST_INLINED:
                    has_references = True
                    return {"type": target["type"]} | copy if "type" in (target or ()) else copy
                inlined += 1
                return written(target, (*within, id(target))) | rest
        return copy

    whole = written(schema, (id(schema),))
    lean = {key: value for key, value in whole.items() if key not in _DEFINITIONS}
    return whole if has_references else lean
