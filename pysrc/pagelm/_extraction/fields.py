"""Reads a schema as the fields that are decided one by one."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pagelm._core.schema import NullOffered, Schema, description_at, stated_at
from pagelm._core.schema.regex import portable_pattern
from pagelm._core.schema.validation.string_formats import TIME_PATTERNS
from pagelm._core.schema.values import Node, Path
from pagelm._values.labels import Words, field_words

MOST_DEPTH = 8

# The first four are taken from the text. A "free" value is the model's own, such as a summary.
Kind = Literal["text", "number", "integer", "date", "choice", "free", "nested"]
QUOTED: tuple[Kind, ...] = ("text", "number", "integer", "date")

# A field that is named or described with one of these is composed by the model, and not quoted.
# Examples overrule the list. A field that it misses can still leave the text, less readily.
_COMPOSED = re.compile(
    r"\b(summar|abstract|gist|overview|headline|paraphras|translat|explan|explain|reason|rational"
    r"|categor|classif|label|tags?\b|topic|theme|sentiment|tone|mood|emotion|intent|priority"
    r"|urgency|severity|language\b|reply|response|answer|suggest|recommend|count\b|how many)"
)
_KINDS: dict[Any, Kind] = {"string": "text", "number": "number", "integer": "integer"}


@dataclass(frozen=True, eq=False)
class Field:
    """One value of a record. A list of quoted values `is_list`, and has the kind of its items."""

    path: Path
    kind: Kind
    # What the model writes. One that `may_be_empty` is written without null, and judged after.
    schema: Node
    words: Words
    may_be_empty: bool = False
    is_list: bool = False
    options: tuple[Any, ...] = ()

    def values_in(self, record: Any) -> list[Any]:
        """Its value in a record, or its items. A null is left out."""
        for step in self.path:
            record = record.get(step) if isinstance(record, dict) else None
        values = record if self.is_list and isinstance(record, list) else [record]
        return [value for value in values if value is not None]


def name_of(path: Path) -> Path:
    """The same for every item of a list."""
    return tuple(step for step in path if isinstance(step, str))


class Shape:
    """`quoted` says, by `name_of`, whether examples have a field's values in their texts."""

    def __init__(self, schema: Schema, quoted: Mapping[Path, bool] | None = None) -> None:
        self.schema = NullOffered(schema)
        self.root = self.schema.constraint
        self.definitions = self.root.get("$defs", {})
        self._quoted = quoted or {}
        self.fields = list(self._fields(self.root, ()))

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
            elif isinstance(each.get("type"), list) and "enum" not in each:
                found += (each | {"type": name} for name in each["type"])
            elif "$ref" not in each:
                found.append(each)
        return found

    def values_at(self, path: Path) -> list[Node]:
        """What is allowed at `path`, but for null."""
        nodes = self.options(self.root)
        for step in path:
            inner = (
                item_of(node) if isinstance(step, int) else node.get("properties", {}).get(step)
                for node in nodes
            )
            nodes = [option for each in inner if each for option in self.options(each)]
        return [node for node in nodes if node.get("type") != "null"]

    def kind_at(self, path: Path) -> Kind:
        nodes = self.values_at(path)
        if any(node.get("type") in ("array", "object") for node in nodes):
            return "nested"
        if nodes and all("enum" in node or node.get("type") == "boolean" for node in nodes):
            return "choice"
        kinds = {(node.get("type"), node.get("format")) for node in nodes}
        if len(kinds) != 1 or any("enum" in node for node in nodes):
            return "free"
        [(kind, format)] = kinds
        if format == "date":
            return "date"
        is_a_time = nodes[0].get("pattern") in map(portable_pattern, TIME_PATTERNS)
        if is_a_time or format in ("date-time", "time", "duration") or self._is_composed(path):
            return "free"
        return _KINDS.get(kind, "free")

    def field_at(self, path: Path) -> Field:
        """A value within a nested field."""
        return Field(path, self.kind_at(path), {}, ())

    def _is_composed(self, path: Path) -> bool:
        if (name := name_of(path)) in self._quoted:
            return not self._quoted[name]
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", "".join(map(str, name[-1:])))
        return bool(_COMPOSED.search(f"{words} {description_at(self.schema, path)}".lower()))

    def _fields(self, node: Node, path: Path) -> Iterator[Field]:
        options = self.options(node)
        if len(options) == 1 and len(path) < MOST_DEPTH and _is_record(options[0]):
            for name, member in options[0]["properties"].items():
                yield from self._fields(member, (*path, name))
            return
        stated = (stated_at(self.schema, path, key) for key in ("title", "description"))
        kind, words, values = self.kind_at(path), field_words(path, *stated), self.values_at(path)
        schema = {key: each for key, each in node.items() if key not in ("$defs", "x-guidance")}
        if kind in QUOTED and len(values) == 1:
            yield Field(path, kind, values[0], words, may_be_empty=len(options) > 1)
        elif kind == "choice":
            yield Field(path, kind, schema, words, options=_listed(options))
        elif len(options) == 1 and "items" in options[0] and self.kind_at((*path, 0)) == "text":
            yield Field(path, "text", schema, words, is_list=True)
        else:
            yield Field(path, "free" if kind in QUOTED else kind, schema, words)


def item_of(node: Node) -> Node | None:
    """What every item of a list is. A list of one fixed length may come as a tuple."""
    first, *others = node.get("prefixItems") or [node.get("items")]
    return first if first and all(each == first for each in others) else None


def _is_record(node: Node) -> bool:
    return bool(node.get("properties")) and not node.get("additionalProperties")


def _listed(nodes: list[Node]) -> tuple[Any, ...]:
    """Sorted, so that nothing depends on the order in which a schema lists them."""
    plain: dict[str, list[Any]] = {"boolean": [False, True], "null": [None]}
    options = (each for node in nodes for each in node.get("enum") or plain[node["type"]])
    return tuple(each for _, each in sorted({repr(each): each for each in options}.items()))
