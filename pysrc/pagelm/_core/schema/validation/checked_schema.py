"""A JSON Schema that has been checked, with its references resolved."""

import contextlib
import graphlib
import json
import re
from collections.abc import Collection, Iterable
from typing import Any

import referencing

from ...errors import SchemaError
from ..regex import PatternError, compile_pattern
from ..values import Node, pointer, shortened
from . import versions
from .versions import SchemaVersion

MAX_BYTES = 256 * 1024
MAX_LEVELS = 64
REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")

_Path = tuple[Any, ...]


def too_large() -> SchemaError:
    return SchemaError(
        "The schema is larger than the limit of 256 KB.", advice="Ask for less at a time."
    )


def too_deep() -> SchemaError:
    return SchemaError(
        f"The schema is nested deeper than the limit of {MAX_LEVELS} levels.", advice="Flatten it."
    )


def load(text: str) -> "CheckedSchema":
    """The document, in the draft that it names or else the newest that it fits."""
    source = json.loads(text)
    _refuse_bare_fields(source)
    newest, *older = versions.candidates(source)
    try:
        return CheckedSchema(json.loads(text), newest)
    except _WrongDraftError as error:
        refusal = SchemaError(str(error))
    for version in older:
        with contextlib.suppress(_WrongDraftError):
            document = CheckedSchema(json.loads(text), version)
            # An older draft must not fit merely by ignoring what it does not know.
            if not any(map(version.overlooks, document.nodes)):
                return document
    raise refusal


def _refuse_bare_fields(source: Any) -> None:
    """To the standard, {"name": "string"} is an unknown keyword, and so allows anything."""
    if not isinstance(source, dict) or not source or source.keys() & {"type", "const"}:
        return
    types = ("string", "number", "integer", "boolean", "array", "object")
    if all(each in types for each in source.values()):
        name, kind = next(iter(source.items()))
        meant = json.dumps({"type": "object", "properties": {name: {"type": kind}}})
        raise SchemaError(
            "A schema's fields belong under `properties`.", advice=f"Write it as {meant}."
        )


class _WrongDraftError(Exception):
    pass


class CheckedSchema:
    def __init__(self, root: Node | bool, version: SchemaVersion) -> None:
        self.root = root
        self.version = version
        self.registry: referencing.Registry[Any] = referencing.Registry()  # it retrieves nothing
        self.keywords: set[str] = set()
        self._nodes: dict[int, Node] = {}
        self._targets: dict[tuple[int, str], Node | bool] = {}
        self._unresolved: list[tuple[Node, str, Any]] = []
        if isinstance(root, dict):
            self._check(root)
            self._check_in_place_chains()
            if "unevaluatedProperties" in self.keywords:
                self._check_python_patterns()

    @property
    def nodes(self) -> Collection[Node]:
        return self._nodes.values()

    def target(self, node: Node) -> Node | bool:
        """What the `$ref` of `node` points to; True if it has none."""
        return self._targets.get((id(node), "$ref"), True)

    def conjuncts(self, schemas: Iterable[Any], *, branches: bool = False) -> list[Any]:
        """`schemas` and all that they include by `$ref` and `allOf`, each once.

        With `branches`, also every schema that might apply to the same value.
        """
        found: dict[int, Any] = {}
        waiting = list(schemas)[::-1]
        while waiting:
            node = waiting.pop()
            if node is True or id(node) in found:
                continue
            found[id(node)] = node
            if node is not False:
                included = [self.target(node), *self.version.active(node).get("allOf", ())]
                waiting += reversed(self._in_place(node) if branches else included)
        return list(found.values())

    def schemas_at(self, nodes: Iterable[Any], step: str | int) -> list[Any]:
        """What `nodes` demand of the property or item `step`."""
        found = []
        for node in (self.version.active(node) for node in nodes if node is not False):
            if isinstance(step, int):
                first, rest = item_schemas(node)
                found.append(first[step] if step < len(first) else rest)
                continue
            patterns = node.get("patternProperties", {})
            own = [node["properties"][step]] if step in node.get("properties", ()) else []
            own += [child for pattern, child in patterns.items() if compile_pattern(pattern)(step)]
            found += own or [node.get("additionalProperties", True)]
        return found

    def nodes_at(self, path: Iterable[str | int]) -> list[Node]:
        """Every schema that might apply to the part of a value at `path`."""
        nodes = self.conjuncts([self.root], branches=True)
        for step in path:
            nodes = self.conjuncts(self.schemas_at(nodes, step), branches=True)
        return [node for node in nodes if node]

    def _check(self, root: Node) -> None:
        self._visit(root, (), None)  # ids and anchors can only be sought in a well-formed schema
        self._nodes.clear()
        self._unresolved.clear()
        resource = self.version.specification.create_resource(root)
        try:
            self.registry = self.registry.with_resource(resource.id() or "", resource)
            # Once, or every lookup would. It trips over some legal values in old drafts.
            with contextlib.suppress(AttributeError, TypeError):
                self.registry = self.registry.crawl()
            self._visit(root, (), self.registry.resolver(resource.id() or ""), checked=True)
        except ValueError as error:
            raise SchemaError(f"An id in the schema is not a valid URI: {error}.") from None
        while self._unresolved:
            self._resolve(*self._unresolved.pop())

    def _visit(
        self, node: Node, path: _Path, resolver: Any, level: int = 0, *, checked: bool = False
    ) -> None:
        if id(node) in self._nodes:
            return
        if level > MAX_LEVELS:
            raise too_deep()
        self._nodes[id(node)] = node
        if not checked:
            self._check_keywords(node, path)
        active = self.version.active(node)
        self.keywords.update(active)
        self._unresolved += [
            (node, keyword, resolver) for keyword in REFERENCES if keyword in active
        ]
        for steps, child in self.version.children(node):
            resource = self.version.specification.create_resource(child)
            inner = resolver and resolver.in_subresource(resource)
            self._visit(child, path + steps, inner, level + 1, checked=checked)

    def _check_keywords(self, node: Node, path: _Path) -> None:
        for keyword, error in self.version.malformed(node):
            # Of a union, the branch that got furthest; "not valid under any" names no cause.
            cause = max(error.context or [error], key=lambda inner: len(inner.absolute_path))
            where = pointer([*path, keyword, *cause.absolute_path])
            raise _WrongDraftError(
                f"The schema is not valid JSON Schema (draft {self.version.name}) at {where}: "
                f"{shortened(cause.message, 200)}."
            )
        # jsonschema would switch to its stock validator here, and lose our keywords.
        node.pop("$schema", None)
        if isinstance(node.get("items"), bool) and self.version.name != "2020-12":
            node["items"] = {} if node["items"] else {"not": {}}  # or jsonschema takes its length
        patterns = [node["pattern"]] if "pattern" in node else []
        for pattern in [*patterns, *node.get("patternProperties", ())]:
            try:
                compile_pattern(pattern)
            except PatternError as error:
                raise SchemaError(
                    f"The pattern {shortened(pattern, 80)!r} at {pointer(path) or 'the root'} "
                    f"cannot be compiled: {error}."
                ) from None

    def _resolve(self, node: Node, keyword: str, resolver: Any) -> None:
        reference = node[keyword]
        try:
            resolved = resolver.lookup(reference)
        except versions.UNRESOLVABLE:
            if versions.is_metaschema(reference):
                return
            named = f"The {keyword} {reference!r}"
            if reference.startswith("#"):
                raise SchemaError(f"{named} points to nothing in the schema.") from None
            raise SchemaError(
                f"{named} is remote, and remote schemas are never fetched.",
                advice='Copy it into "$defs".',
            ) from None
        target = resolved.contents
        if not isinstance(target, dict | bool):
            raise SchemaError(f"The {keyword} {reference!r} points to something that is no schema.")
        self._targets[id(node), keyword] = target
        if isinstance(target, dict):
            self._visit(target, tuple(reference.split("/")[1:]), resolved.resolver)

    def _in_place(self, node: Node) -> list[Node]:
        """The schemas that `node` applies to the very value that it is applied to."""
        found = [self._targets.get((id(node), keyword)) for keyword in REFERENCES]
        if not (self.version.ref_hides_siblings and "$ref" in node):
            children = self.version.children(node)
            found += [child for path, child in children if path[0] in versions.IN_PLACE]
        return [child for child in found if isinstance(child, dict)]

    def _check_in_place_chains(self) -> None:
        graph = {key: list(map(id, self._in_place(node))) for key, node in self._nodes.items()}
        lengths: dict[int, int] = {}
        try:
            for key in graphlib.TopologicalSorter(graph).static_order():
                lengths[key] = max((lengths[child] + 1 for child in graph[key]), default=0)
        except graphlib.CycleError as error:
            loop = [self._nodes[key] for key in error.args[1]]
            name = next(node[keyword] for node in loop for keyword in REFERENCES if keyword in node)
            raise SchemaError(
                f"The $ref {name!r} loops without end.",
                advice="A schema may refer to itself only for a property or an item.",
            ) from None
        # A level of a chain is often two schemas: a branch, and the $ref that it holds.
        if max(lengths.values()) > 2 * MAX_LEVELS:
            raise too_deep()

    def _check_python_patterns(self) -> None:
        """jsonschema's `unevaluatedProperties` matches names with Python's `re`."""
        for node in self.nodes:
            for pattern in node.get("patternProperties", ()):
                try:
                    re.compile(pattern)
                except re.error as error:
                    raise SchemaError(
                        f"The pattern {pattern!r} cannot be compiled for use with "
                        f"unevaluatedProperties: {error}."
                    ) from None


def item_schemas(keywords: Node) -> tuple[list[Any], Any]:
    """The schemas of an array's first items, and the schema of the rest, in any draft."""
    items = keywords.get("items", True)
    if isinstance(items, list):
        return items, keywords.get("additionalItems", True)
    return keywords.get("prefixItems", []), items
