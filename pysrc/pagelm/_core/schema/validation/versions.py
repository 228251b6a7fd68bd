"""The drafts of JSON Schema, and the form that each allows a keyword."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jsonschema
import referencing
import referencing.exceptions
import referencing.jsonschema
from jsonschema_specifications import REGISTRY  # type: ignore[import-untyped]

from ...errors import SchemaError
from ..values import Node
from .keywords import KEYWORDS

# A pointer through a string or a number fails with Python's own errors.
UNRESOLVABLE = (referencing.exceptions.Unresolvable, AttributeError, TypeError, ValueError)

extended: Any = jsonschema.validators.extend

_HOLD_NAMED_SCHEMAS = {
    "$defs",
    "definitions",
    "dependencies",
    "dependentSchemas",
    "patternProperties",
    "properties",
}
_SKIPPED = ("$ref", "format")  # patterns and references get their own, clearer, errors
# These apply their schemas to the value itself; the rest apply theirs to parts of it.
IN_PLACE = {
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "dependencies",
    "dependentSchemas",
}
_HOLD_SCHEMAS = {
    *_HOLD_NAMED_SCHEMAS,
    *IN_PLACE,
    "additionalItems",
    "additionalProperties",
    "contains",
    "items",
    "prefixItems",
    "propertyNames",
    "unevaluatedItems",
    "unevaluatedProperties",
}


@dataclass(frozen=True, eq=False)
class SchemaVersion:
    name: str
    validator: Any
    specification: referencing.Specification[Any]
    ref_hides_siblings: bool

    def active(self, node: Node) -> Node:
        """The keywords of `node` that take part in validation."""
        if self.ref_hides_siblings and "$ref" in node:
            return {"$ref": node["$ref"]}
        known = self.validator.VALIDATORS
        return {key: value for key, value in node.items() if key in known}

    def overlooks(self, node: Node) -> bool:
        """Whether `node` has a keyword of the newest draft that this one does not know."""
        newest = jsonschema.Draft202012Validator.VALIDATORS
        known = (self._forms, self.validator.VALIDATORS)
        return any(key in newest and all(key not in each for each in known) for key in node)

    def children(self, node: Node) -> Iterator[tuple[tuple[Any, ...], Node]]:
        """The schemas directly inside a well-formed `node`, each with its path from there."""
        for keyword, value in node.items():
            if keyword not in _HOLD_SCHEMAS or keyword not in self._forms:
                continue
            inside: list[tuple[tuple[Any, ...], Any]] = [((keyword,), value)]
            if keyword in _HOLD_NAMED_SCHEMAS:
                inside = [((keyword, name), child) for name, child in value.items()]
            elif isinstance(value, list):
                inside = [((keyword, index), child) for index, child in enumerate(value)]
            yield from ((path, child) for path, child in inside if isinstance(child, dict))

    def malformed(self, node: Node) -> Iterator[tuple[str, jsonschema.ValidationError]]:
        """The keywords of `node` that break the metaschema. Its children are not looked into."""
        for keyword, value in node.items():
            if keyword in self._forms:
                yield from ((keyword, error) for error in self._forms[keyword].iter_errors(value))

    @functools.cached_property
    def _forms(self) -> dict[str, Any]:
        # Validating a whole schema against its metaschema takes seconds in a page, recurses
        # deeply, and misses whatever only a $ref reaches. So each keyword is checked by itself.
        root = REGISTRY.resolver().lookup(self.validator.ID_OF(self.validator.META_SCHEMA))
        parts = [
            root,
            *(root.resolver.lookup(part["$ref"]) for part in root.contents.get("allOf", ())),
        ]
        forms = {
            keyword: _shallow(form, part.resolver)
            for part in parts
            for keyword, form in part.contents["properties"].items()
        }
        forms.setdefault("$ref", {"type": "string"})
        forms.setdefault("$defs", forms["definitions"])
        return {keyword: self.validator(form) for keyword, form in forms.items()}


def _shallow(form: Any, resolver: Any) -> Any:
    if isinstance(form, list):
        return [_shallow(item, resolver) for item in form]
    if not isinstance(form, dict):
        return form
    if form.get("$ref") == "#" or "$dynamicRef" in form or "$recursiveRef" in form:
        return {"type": resolver.lookup("#").contents["type"]}  # draft 4 has no `true` schema
    shallow = {key: _shallow(value, resolver) for key, value in form.items() if key not in _SKIPPED}
    if "$ref" in form:
        target = resolver.lookup(form["$ref"])
        shallow.update(_shallow(target.contents, target.resolver))
    return shallow


def _version(name: str, validator: Any, **keywords: Any) -> SchemaVersion:
    identifier = validator.ID_OF(validator.META_SCHEMA)
    specification = referencing.jsonschema.specification_with(identifier)
    validator = extended(validator, KEYWORDS | keywords)
    return SchemaVersion(name, validator, specification, ref_hides_siblings=name in ("4", "6", "7"))


_DECLARED = {
    "draft-04": _version("4", jsonschema.Draft4Validator),
    "draft-06": _version("6", jsonschema.Draft6Validator),
    "draft-07": _version("7", jsonschema.Draft7Validator),
    "2019-09": _version("2019-09", jsonschema.Draft201909Validator),
    "2020-12": _version("2020-12", jsonschema.Draft202012Validator),
}
# Schemas that name no draft often use this older keyword, and mean it.
_dependencies = jsonschema.Draft7Validator.VALIDATORS["dependencies"]
_UNDECLARED = (
    _version("2020-12", jsonschema.Draft202012Validator, dependencies=_dependencies),
    _version("2019-09", jsonschema.Draft201909Validator, dependencies=_dependencies),
    _DECLARED["draft-07"],
    _DECLARED["draft-04"],
)


def candidates(schema: Any) -> tuple[SchemaVersion, ...]:
    """The draft that `schema` names, or else the drafts to try."""
    uri = str(schema.get("$schema", "")) if isinstance(schema, dict) else ""
    for name, version in _DECLARED.items():
        if f"/{name}/" in uri:
            return (version,)
    if "json-schema.org/draft" in uri:
        raise SchemaError(f"{uri} is not supported.", advice="Use a draft from 4 to 2020-12.")
    return _UNDECLARED


def is_metaschema(uri: str) -> bool:
    """Whether `uri` is in one of the drafts' own schemas, of which jsonschema has copies."""
    try:
        return isinstance(REGISTRY.resolver().lookup(uri).contents, dict)
    except UNRESOLVABLE:
        return False
