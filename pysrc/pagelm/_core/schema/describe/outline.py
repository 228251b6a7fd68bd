"""A schema as a short list of fields. Shown JSON Schema, a small model repeats it back."""

import json
from typing import Any

from ..enums import NAMES
from ..validation.checked_schema import CheckedSchema, item_schemas
from ..validation.string_formats import CLOCK, DATE_TIME, LOCAL_DATE_TIME
from ..values import Node, shortened

_MAX_FIELDS = 200
_MAX_STEPS = 2000
_MAX_DEPTH = 12
_FORMATS = {
    "date": "date as YYYY-MM-DD",
    "date-time": "date and time as YYYY-MM-DDThh:mm:ssZ",
    "time": "time as hh:mm:ssZ",
}
_PATTERNS = {
    CLOCK: "time as hh:mm:ss, with a zone only if one is stated",
    DATE_TIME: "date and time as YYYY-MM-DDThh:mm:ss, with a zone only if one is stated",
    LOCAL_DATE_TIME: "date and time as YYYY-MM-DDThh:mm:ss",
}
_LIMITS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "above {}",
    "maximum": "at most {}",
    "exclusiveMaximum": "below {}",
    "multipleOf": "a multiple of {}",
    "minLength": "at least {} characters",
    "maxLength": "at most {} characters",
    "pattern": "matching {}",
    "minItems": "at least {} items",
    "maxItems": "at most {} items",
    "uniqueItems": "no repeats",
}

# What a value is, in a few words, and the lines for its fields.
_Shape = tuple[str, list[str]]


def outline_of(document: CheckedSchema) -> str:
    outliner = _Outliner(document)
    words, fields = outliner.shape([document.root], ())
    heading = f"JSON {words}{outliner.description([document.root], ' ({})')}"
    if len(fields) > _MAX_FIELDS:
        fields[_MAX_FIELDS:] = ["- …"]
    return "\n".join([f"{heading} with these fields:", *fields]) if fields else heading


class _Outliner:
    def __init__(self, document: CheckedSchema) -> None:
        self._document = document
        self._steps = 0

    def description(self, schemas: list[Any], template: str) -> str:
        for node in self._document.conjuncts(schemas):
            if node and (text := " ".join(node.get("description", "").split())):
                return template.format(shortened(text, 300))
        return ""

    def shape(self, schemas: list[Any], parents: tuple[int, ...]) -> _Shape:
        self._steps += 1
        nodes = [node for node in self._document.conjuncts(schemas) if node]
        active = [self._document.version.active(node) for node in nodes]
        merged = {key: value for node in reversed(active) for key, value in node.items()}
        if "const" in merged or "enum" in merged:
            values = [merged["const"]] if "const" in merged else merged["enum"]
            listed = ", ".join(_choices(values, nodes))
            return shortened(f"one of {listed}" if len(values) > 1 else listed, 1000), []
        if merged.get("type") == "string" and merged.get("pattern") in _PATTERNS:
            return _PATTERNS[merged["pattern"]], []
        if len(parents) > _MAX_DEPTH or self._steps > _MAX_STEPS:
            return "value", []
        # The same keyword's value, met again further in, means that the schema is recursive.
        mark = id(
            merged.get("properties")
            or merged.get("anyOf")
            or merged.get("oneOf")
            or merged.get("items")
            or merged
        )
        if mark in parents:
            return "value of the same shape as above", []
        parents = (*parents, mark)
        union = merged.get("anyOf") or merged.get("oneOf")
        if union and "properties" not in merged:
            branches = [self.shape([branch], parents) for branch in union if branch is not False]
            if any(words != "value" for words, _ in branches):
                return _limited(_alternatives(branches), merged)
        types = merged.get("type") or (
            "object" if "properties" in merged else "array" if "items" in merged else "value"
        )
        names = [types] if isinstance(types, str) else types
        shapes = [self._typed(name, nodes, merged, parents) for name in names]
        return _limited(_alternatives(shapes), merged)

    def _typed(
        self, name: str, nodes: list[Node], merged: Node, parents: tuple[int, ...]
    ) -> _Shape:
        if name == "string" and merged.get("format"):
            return _FORMATS.get(merged["format"], f"string as {merged['format']}"), []
        if name == "object":
            return self._object(nodes, merged, parents)
        if name != "array":
            return name, []
        if leading := item_schemas(merged)[0]:
            shapes = [self.shape([item], parents) for item in leading]
            return f"array [{', '.join(words for words, _ in shapes)}]", _alternatives(shapes)[1]
        words, fields = self.shape(self._document.schemas_at(nodes, 0), parents)
        if words == "value":
            return "array", fields
        return f"array of {words}s" if words.isalpha() else f"array of ({words})", fields

    def _object(self, nodes: list[Node], merged: Node, parents: tuple[int, ...]) -> _Shape:
        active = [self._document.version.active(node) for node in nodes]
        required = dict.fromkeys(name for node in active for name in node.get("required", ()))
        declared = dict.fromkeys(name for node in active for name in node.get("properties", ()))
        lines = []
        for name in list(declared | required)[: _MAX_FIELDS + 1]:
            schemas = self._document.schemas_at(nodes, name)
            if any(schema is False for schema in schemas):
                continue
            words, fields = self.shape(schemas, parents)
            optional = "" if name in required else ", optional"
            lines.append(f"- {name} ({words}{optional}){self.description(schemas, ': {}')}")
            lines += (f"  {line}" for line in fields)
        if not lines and isinstance(rest := merged.get("additionalProperties"), dict):
            words, lines = self.shape([rest], parents)
            return f"object that maps each name to {words}", lines
        return "object", lines


def _choices(values: list[Any], nodes: list[Node]) -> list[str]:
    spelled = [json.dumps(value, ensure_ascii=False) for value in values]
    for node in nodes:
        names = node.get(NAMES)
        if node.get("enum") is values and isinstance(names, list) and len(names) == len(values):
            return [f"{value} for {name}" for value, name in zip(spelled, names, strict=True)]
    return spelled


def _limited(shape: _Shape, keywords: Node) -> _Shape:
    limits = [
        text.format(keywords[key])
        for key, text in _LIMITS.items()
        if keywords.get(key, False) is not False
    ]
    return ", ".join([shape[0], *limits]), shape[1]


def _alternatives(shapes: list[_Shape]) -> _Shape:
    lines: list[str] = []
    for _, fields in shapes:
        lines += ["or:", *fields] if lines and fields else fields
    return " or ".join(dict.fromkeys(words for words, _ in shapes)), lines
