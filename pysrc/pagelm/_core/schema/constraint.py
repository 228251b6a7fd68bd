"""The schema that a model is constrained to.

It uses only what both llguidance (Chrome) and llama.cpp (the open model) compile. Whatever else
the original demands is left out, never tightened, so every valid answer still fits.
"""

import collections
import itertools
import math
from collections.abc import Iterable
from typing import Any

from .regex import portable_pattern
from .validation.checked_schema import CheckedSchema, item_schemas
from .values import Node, identity

TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
# Formats of which the engines allow every value that we do.
_FORMATS = ("date", "date-time", "time", "uuid", "ipv4")
# Engines unroll a count into that many rules, and hold numbers as doubles.
_MAX_COUNT = 500
_MAX_BOUND = 10**15
# Past these a part is left unconstrained, which keeps the work and the result small.
_MAX_DEPTH = 32
_MAX_STEPS = 200_000
_MAX_UNIONS = 5


def constraint_for(document: CheckedSchema) -> Node:
    root = _Builder(document).build([document.root], 0) or _anything()
    # Without this, Chrome's model can write whitespace until its window is full.
    return {**_as_tree(root), "x-guidance": {"whitespace_flexible": False}}


def _anything() -> Node:
    return {
        "type": [name for name in TYPES if name != "integer"]
    }  # llama.cpp reads {} as an object


class _Builder:
    """Builds a graph, in which equal parts are one object and recursion is a cycle."""

    def __init__(self, document: CheckedSchema) -> None:
        self._document = document
        self._built: dict[frozenset[int], Node | None] = {}
        self._steps = 0

    def build(self, schemas: list[Any], depth: int) -> Node | None:
        """What all of `schemas` allow, or None if that is nothing."""
        return self._shared(self._document.conjuncts(schemas), depth, ())

    def _shared(self, nodes: list[Any], depth: int, chosen: tuple[int, ...]) -> Node | None:
        """`chosen` are the unions of which a branch is already among `nodes`."""
        if any(node is False for node in nodes):
            return None
        self._steps += 1 + len(nodes)
        active = {id(node): self._document.version.active(node) for node in nodes}
        demanding = [key for key, node in active.items() if node.keys() - {"$ref", "allOf"}]
        key = frozenset([*demanding, *chosen])
        if key not in self._built:
            if depth > _MAX_DEPTH or self._steps > _MAX_STEPS:
                return _anything()
            result = self._built[key] = {}  # empty for as long as its parts are being built
            result.update(self._combine(nodes, list(active.values()), depth, chosen) or {})
            if not result:
                result.update(_anything())  # for any part of it that already refers to it
                self._built[key] = None
        return self._built[key]

    def _combine(
        self, nodes: list[Node], active: list[Node], depth: int, chosen: tuple[int, ...]
    ) -> Node | None:
        types = _types(active)
        if (values := _enumerated(active, types)) is not None:
            return {"enum": values} if values else None
        for (index, node), keyword in itertools.product(enumerate(active), ("anyOf", "oneOf")):
            if (
                (union := node.get(keyword))
                and id(union) not in chosen
                and len(chosen) < _MAX_UNIONS
            ):
                # A branch's properties are written where its union stands.
                head, tail = nodes[: index + 1], nodes[index + 1 :]
                cases = (_distinct([*head, *self._document.conjuncts([b]), *tail]) for b in union)
                return self._union(cases, depth + 1, (*chosen, id(union)))
        options = [
            option for name in types if (option := self._of_type(name, nodes, active, depth))
        ]
        if len(types) == len(TYPES) - 1 and "properties" in options[0]:
            # No type was named. This allows the other types too, yet llama.cpp writes the object.
            return {key: value for key, value in options[0].items() if key != "type"}
        if len(options) > 1 and all(len(option) == 1 for option in options):
            return {"type": [option["type"] for option in options]}
        return options[0] if len(options) == 1 else _either(options)

    def _union(
        self, cases: Iterable[list[Any]], depth: int, chosen: tuple[int, ...]
    ) -> Node | None:
        options = []
        for nodes in cases:
            if self._steps > _MAX_STEPS:
                return _anything()
            options.append(self._shared(nodes, depth, chosen))
        return _either(options)

    def _of_type(self, name: str, nodes: list[Node], active: list[Node], depth: int) -> Node | None:
        keywords: Node | None = {}
        if name == "object":
            keywords = self._object(nodes, active, depth + 1)
        elif name == "array":
            keywords = self._array(nodes, active, depth + 1)
        elif name == "string":
            keywords = _string(active)
        elif name in ("number", "integer"):
            keywords = _bounds(active, whole=name == "integer")
        return None if keywords is None else {"type": name, **keywords}

    def _part(self, nodes: list[Node], step: str | int, depth: int) -> Node | None:
        self._steps += len(nodes)
        if self._steps > _MAX_STEPS:
            return _anything()
        return self.build(self._document.schemas_at(nodes, step), depth)

    def _object(self, nodes: list[Node], active: list[Node], depth: int) -> Node | None:
        required = dict.fromkeys(name for names in _each(active, "required") for name in names)
        declared = dict.fromkeys(name for names in _each(active, "properties") for name in names)
        properties = {}
        for name in declared | required:
            if (child := self._part(nodes, name, depth)) is not None:
                properties[name] = child
            elif name in required:
                return None
        # llama.cpp takes a property of this name for a reference, so it goes among the others.
        is_open = properties.pop("$ref", None) is not None
        keywords: Node = {"properties": properties} if properties else {}
        if required:
            keywords["required"] = list(required)
        if is_open:
            return keywords | {"additionalProperties": True}
        plain = [node for node in active if not node.get("patternProperties")]
        if rest := [
            schema for schema in _each(plain, "additionalProperties") if schema is not True
        ]:
            others = self.build(rest, depth)
            keywords["additionalProperties"] = False if others is None else others
        return keywords

    def _array(self, nodes: list[Node], active: list[Node], depth: int) -> Node | None:
        leading = max((len(item_schemas(node)[0]) for node in active), default=0)
        least = max(_each(active, "minItems"), default=0)
        most = min(_each(active, "maxItems"), default=math.inf)
        items = []
        for index in range(int(min(leading + 1, most))):
            if (item := self._part(nodes, index, depth)) is None:
                most = index
                break
            items.append(item)
        keywords = _counts("Items", least, most)
        if keywords is None or (not keywords and items == [_anything()]):
            return keywords
        if not items:
            return {"enum": [[]]}
        if least == most == len(items):
            return {"prefixItems": items, **keywords}
        # llama.cpp knows a tuple only if its length is fixed.
        return {"items": items[0] if len(items) == 1 else _either(items), **keywords}


def _each(nodes: list[Node], keyword: str) -> list[Any]:
    return [node[keyword] for node in nodes if keyword in node]


def _distinct(nodes: Iterable[Any]) -> list[Any]:
    return list({id(node): node for node in nodes}.values())


def _either(options: Iterable[Node | None]) -> Node | None:
    possible = _distinct(option for option in options if option is not None)
    return {"anyOf": possible} if possible else None


def _types(nodes: list[Node]) -> list[str]:
    allowed = set(TYPES)
    for declared in _each(nodes, "type"):
        names = {declared} if isinstance(declared, str) else set(declared)
        allowed &= names | {"integer"} if "number" in names else names
    if "number" in allowed:
        allowed.remove("integer")
    return [name for name in TYPES if name in allowed]


def _enumerated(nodes: list[Node], types: list[str]) -> list[Any] | None:
    lists = [*([value] for value in _each(nodes, "const")), *_each(nodes, "enum")]
    if not lists:
        return None
    common = set.intersection(*(set(map(identity, values)) for values in lists))
    return [v for v in lists[0] if identity(v) in common and not _types_of(v).isdisjoint(types)]


def _types_of(value: Any) -> set[str]:
    if type(value) in (int, float):
        return {"number", "integer"} if value == int(value) else {"number"}
    return {
        {dict: "object", list: "array", str: "string", bool: "boolean"}.get(type(value), "null")
    }


def _counts(unit: str, least: float, most: float) -> Node | None:
    if least > most:
        return None
    counts = {f"min{unit}": int(min(least, _MAX_COUNT))} if least else {}
    return counts | ({f"max{unit}": int(most)} if most <= _MAX_COUNT else {})


def _string(nodes: list[Node]) -> Node | None:
    least = max(_each(nodes, "minLength"), default=0)
    keywords = _counts("Length", least, min(_each(nodes, "maxLength"), default=math.inf))
    if keywords is None:
        return None
    for name in _each(nodes, "format"):
        if name in _FORMATS:
            return {"format": name}
    for pattern in filter(None, map(portable_pattern, _each(nodes, "pattern"))):
        return {"pattern": pattern, **keywords}
    return keywords


def _bounds(nodes: list[Node], *, whole: bool) -> Node | None:
    """Inclusive bounds in whole numbers, which no engine rounds."""
    low, high = _bound(nodes, "Minimum", 1, whole), -_bound(nodes, "Maximum", -1, whole)
    if low > high:
        return None
    bounds = {"minimum": low, "maximum": high}
    return {keyword: bound for keyword, bound in bounds.items() if abs(bound) <= _MAX_BOUND}


def _bound(nodes: list[Node], side: str, sign: int, whole: bool) -> float:
    """The highest lower bound of the value times `sign`."""
    inclusive = [sign * bound for bound in _each(nodes, side.lower())]
    exclusive = [sign * bound for bound in _each(nodes, f"exclusive{side}")]
    if whole:
        bounds = [*map(math.ceil, inclusive), *(math.floor(bound) + 1 for bound in exclusive)]
    else:
        bounds = [math.floor(bound) for bound in inclusive + exclusive]
    return max(bounds, default=-math.inf)


def parts(node: Node) -> list[Node]:
    """The schemas directly inside one of a constraint."""
    single = (node.get("items"), node.get("additionalProperties"))
    many = (
        *node.get("properties", {}).values(),
        *node.get("prefixItems", ()),
        *node.get("anyOf", ()),
    )
    return [*many, *(child for child in single if isinstance(child, dict))]


def _as_tree(root: Node) -> Node:
    """The graph as JSON: a part that is used twice moves to `$defs`, unless it is small."""
    uses = collections.Counter([id(root)])
    shared: dict[int, Node] = {}
    waiting = [root]
    while waiting:
        for child in parts(waiting.pop()):
            uses[id(child)] += 1
            if uses[id(child)] == 1:
                waiting.append(child)
            elif id(child) not in shared and (parts(child) or len(str(child)) > 200):
                shared[id(child)] = child
    names = {key: f"d{index}" for index, key in enumerate(shared)}

    def mention(node: Node) -> Node:
        return {"$ref": f"#/$defs/{names[id(node)]}"} if id(node) in names else spell(node)

    def spell(node: Node) -> Node:
        tree = dict(node)
        for keyword, value in node.items():
            if keyword == "properties":
                tree[keyword] = {name: mention(child) for name, child in value.items()}
            elif keyword in ("prefixItems", "anyOf"):
                tree[keyword] = [mention(child) for child in value]
            elif isinstance(value, dict):
                tree[keyword] = mention(value)
        return tree

    definitions = {names[key]: spell(node) for key, node in shared.items()}
    return spell(root) | ({"$defs": definitions} if definitions else {})
