"""Reads a constraint as the parts that a form asks for one by one."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from pagelm._core.schema import Schema, description_at
from pagelm._core.schema.values import Node, Path

from .guide import Guide

MOST_DEPTH = 8
SCALAR_KINDS = ("string", "number", "integer")

# A field that is named or described with one of these is composed by the model, and not quoted.
# Examples overrule the list. A field that it misses can still leave the text, less readily.
_COMPOSED = re.compile(
    r"\b(summar|abstract|gist|overview|headline|paraphras|translat|explan|explain|reason|rational"
    r"|categor|classif|label|tags?\b|topic|theme|sentiment|tone|mood|emotion|intent|priority"
    r"|urgency|severity|language\b|reply|response|answer|suggest|recommend|count\b|how many)"
)


@dataclass(frozen=True)
class Part:
    """One value of the answer. `may_be_empty` ones are written without null, and judged after."""

    path: Path
    schema: Node
    may_be_empty: bool

    @property
    def opening(self) -> str:
        """How an answer would begin if this were its first field."""
        return " ".join(f"{{{json.dumps(name, ensure_ascii=False)}:" for name in self.path)


class Shape:
    def __init__(self, schema: Schema, guide: Guide) -> None:
        self._schema = schema
        self._guide = guide
        self.root = schema.constraint
        self.definitions = self.root.get("$defs", {})
        self.parts = list(self._parts(self.root, ()))

    def options(self, node: Node) -> list[Node]:
        """What `node` allows, each with a single type."""
        found: list[Node] = []
        waiting, seen = [node], set()
        while waiting:
            each = waiting.pop(0)
            if "$ref" in each and each["$ref"] not in seen:
                seen.add(each["$ref"])
                waiting.append(self.definitions[each["$ref"].removeprefix("#/$defs/")])
            elif "anyOf" in each:
                waiting += each["anyOf"]
            elif isinstance(each.get("type"), list):
                found += ({"type": name} for name in each["type"])
            elif "$ref" not in each:
                found.append(each)
        return found

    def is_composed(self, path: Path) -> bool:
        """Whether the values at `path` are the model's own words, or its own count."""
        if (is_quoted := self._guide.is_quoted(path)) is not None:
            return not is_quoted
        name = next((step for step in reversed(path) if isinstance(step, str)), "")
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name)
        return bool(_COMPOSED.search(f"{words} {description_at(self._schema, path)}".lower()))

    def is_date(self, path: Path) -> bool:
        return any(node.get("format") == "date" for node in self._options_at(path))

    def is_choice(self, path: Path) -> bool:
        nodes = self._options_at(path)
        return any("enum" in node or node.get("type") == "boolean" for node in nodes)

    def _options_at(self, path: Path) -> list[Node]:
        nodes = self.options(self.root)
        for step in path:
            inner = (
                item_of(node) if isinstance(step, int) else node.get("properties", {}).get(step)
                for node in nodes
            )
            nodes = [option for each in inner if each for option in self.options(each)]
        return nodes

    def _parts(self, node: Node, path: Path) -> Iterator[Part]:
        options = self.options(node)
        if len(options) == 1 and len(path) < MOST_DEPTH and _is_record(options[0]):
            for name, member in options[0]["properties"].items():
                yield from self._parts(member, (*path, name))
            return
        values = [option for option in options if option.get("type") != "null"]
        is_scalar = len(values) == 1 and values[0].get("type") in SCALAR_KINDS
        if is_scalar and len(options) > 1 and path and not self.is_composed(path):
            yield Part(path, values[0], may_be_empty=True)
        else:
            schema = {key: each for key, each in node.items() if key not in ("$defs", "x-guidance")}
            yield Part(path, schema, may_be_empty=False)


def item_of(node: Node) -> Node | None:
    """What every item of a list is. A list of one fixed length may come as a tuple."""
    first, *others = node.get("prefixItems") or [node.get("items")]
    return first if all(each == first for each in others) else None


def _is_record(node: Node) -> bool:
    return bool(node.get("properties")) and not node.get("additionalProperties")
