"""Null for an optional field that the text does not state.

An extraction's prompt asks for null there, and the field is left out before the answer is
validated. A small model does not skip a field that it has been asked for, and held to the field's
type it makes a value up. So its constraint has to offer the null as well.
"""

from collections.abc import Iterable
from typing import Any

from .constraint import parts
from .reply import read_json
from .schema import Schema
from .values import MAX_DEPTH, Node


class NullMeansUnstated(Schema):
    def _read(self, text: str) -> Any:
        root = super().constraint
        return _Shapes(root).without_unstated(read_json(text), [root], 0)


class NullOffered(NullMeansUnstated):
    @property
    def constraint(self) -> dict[str, Any]:
        root = super().constraint
        shapes = _Shapes(root)
        for node in list(_every(root)):
            for name in shapes.omissible([node]):
                node["properties"][name] = {"anyOf": [node["properties"][name], {"type": "null"}]}
        return root


class _Shapes:
    """Reads a constraint, which says with a few keywords what a schema can say with many."""

    def __init__(self, root: Node) -> None:
        self._definitions = root.get("$defs", {})

    def omissible(self, options: list[Node]) -> set[str]:
        """The fields that may be missing, but not null."""
        return {
            name
            for node in options
            for name in node.get("properties", {}).keys() - node.get("required", ())
            if not any(map(_takes_null, self._options(_fields(options, name))))
        }

    def without_unstated(self, value: Any, nodes: list[Node], depth: int) -> Any:
        if not isinstance(value, dict | list) or depth > MAX_DEPTH:  # too deep to be valid
            return value
        options = self._options(nodes)
        if isinstance(value, list):
            return [
                self.without_unstated(item, _items(options, index), depth + 1)
                for index, item in enumerate(value)
            ]
        omissible = self.omissible(options)
        return {
            name: self.without_unstated(member, _fields(options, name), depth + 1)
            for name, member in value.items()
            if member is not None or name not in omissible
        }

    def _options(self, nodes: list[Node]) -> list[Node]:
        found: dict[int, Node] = {}
        waiting = list(nodes)
        while waiting:
            node = waiting.pop()
            if id(node) not in found:
                found[id(node)] = node
                waiting += node.get("anyOf", ())
                if "$ref" in node:
                    waiting.append(self._definitions[node["$ref"].removeprefix("#/$defs/")])
        return [node for node in found.values() if not node.keys() & {"anyOf", "$ref"}]


def _every(node: Node) -> Iterable[Node]:
    yield node
    for child in (*node.get("$defs", {}).values(), *parts(node)):
        yield from _every(child)


def _fields(options: list[Node], name: str) -> list[Node]:
    found = (
        node.get("properties", {}).get(name, node.get("additionalProperties")) for node in options
    )
    return [node for node in found if isinstance(node, dict)]


def _items(options: list[Node], index: int) -> list[Node]:
    leading = [item for node in options for item in node.get("prefixItems", [])[index : index + 1]]
    return leading + [node["items"] for node in options if "items" in node]


def _takes_null(node: Node) -> bool:
    return None in node["enum"] if "enum" in node else "null" in node.get("type", "null")
