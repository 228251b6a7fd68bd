"""Type hints as JSON Schema, each with the way from valid JSON back to the type."""

import collections.abc as abc
import datetime
import decimal
import enum
import functools
import re
import types
import typing
import uuid
from collections.abc import Callable
from typing import Annotated, Any, Literal

from ...errors import PagelmError, SchemaError
from ..enums import Numbered, goes_by_name, names_of
from ..strict_json import as_decimal
from ..validation.checked_schema import MAX_LEVELS, too_deep
from ..validation.string_formats import CLOCK, DATE_TIME
from ..values import Node, to_json, whole_number
from . import converters, metadata, pydantic_types
from .converters import Convert, leaf
from .members import Member, is_record, record_description, record_members

Described = tuple[Node, Convert]
_Variables = dict[Any, Described]

_SCALARS: dict[Any, Described] = {
    Any: ({}, converters.unchanged),
    object: ({}, converters.unchanged),
    types.NoneType: ({"type": "null"}, converters.unchanged),
    str: ({"type": "string"}, converters.unchanged),
    bool: ({"type": "boolean"}, converters.unchanged),
    int: ({"type": "integer"}, leaf(whole_number)),
    float: ({"type": "number"}, leaf(float)),
    decimal.Decimal: ({"type": "number"}, leaf(as_decimal)),
    uuid.UUID: ({"type": "string", "format": "uuid"}, leaf(uuid.UUID)),
    datetime.date: ({"type": "string", "format": "date"}, leaf(datetime.date.fromisoformat)),
    datetime.datetime: (
        {"type": "string", "pattern": DATE_TIME},
        leaf(datetime.datetime.fromisoformat),
    ),
    datetime.time: ({"type": "string", "pattern": CLOCK}, leaf(datetime.time.fromisoformat)),
}
_COLLECTIONS: dict[Any, type] = {
    **dict.fromkeys([list, abc.Sequence, abc.MutableSequence, abc.Collection, abc.Iterable], list),
    **dict.fromkeys([set, abc.Set, abc.MutableSet], set),
    frozenset: frozenset,
    tuple: tuple,
}
_QUALIFIERS = ("Required", "NotRequired", "ReadOnly", "Final")


class HintTranslator:
    """Describes one hint. A class is spelled out where it first appears, and referred to after."""

    def __init__(self, compile_test: Callable[[Node], Callable[[Any], bool]]) -> None:
        self._compile_test = compile_test
        self._definitions: Node = {}
        self._named: dict[Any, tuple[str, Node, Convert]] = {}
        self._classes: dict[str, Any] = {}
        self._depth = 0
        self._root: Any = None
        self.numbered: Numbered = {}

    def document(self, schema: Node) -> Node:
        return {**schema, "$defs": self._definitions} if self._definitions else schema

    def describe_root(self, hint: Any) -> Described:
        self._root = hint
        try:
            schema, convert = self.describe(hint, {})
        except _UnsupportedError as error:
            raise SchemaError(error.cause, advice=error.advice) from None
        return self.document(schema), convert

    def describe(self, hint: Any, variables: _Variables) -> Described:
        origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
        if isinstance(hint, typing.TypeVar):
            return variables.get(hint, _SCALARS[Any])
        if origin is Annotated:
            return self._annotated(hint, variables)
        if getattr(origin, "_name", None) in _QUALIFIERS and arguments:
            return self.describe(arguments[0], variables)
        if isinstance(hint, typing.NewType):
            return self.describe(hint.__supertype__, variables)
        if origin is Literal:
            return self._choice(arguments)
        if origin in (typing.Union, types.UnionType):
            return self._union([self.describe(argument, variables) for argument in arguments])
        if hint is None or (isinstance(hint, type) and hint in _SCALARS):
            return _SCALARS[hint or types.NoneType]
        self._depth += 1
        if self._depth > MAX_LEVELS + 1:
            raise too_deep()
        described = self._compound(hint, origin, arguments, variables)
        self._depth -= 1
        return described

    def record(self, members: list[Member], make: Any, variables: _Variables) -> Described:
        properties, converts = {}, {}
        for member in members:
            if metadata.is_pydantic_field(member.default):
                raise SchemaError(
                    f"{member.name!r} has pydantic's Field() as its default, which only a pydantic "
                    "model reads.",
                    advice=f"Write {member.name}: Annotated[T, Field(...)].",
                )
            try:
                schema, converts[member.name] = self.describe(member.hint, variables)
            except _UnsupportedError as error:
                raise SchemaError(
                    f"The type of {member.name!r} is not supported. {error.cause}",
                    advice=error.advice,
                ) from None
            properties[member.name] = schema | _default(member.default)
        required = [member.name for member in members if member.required]
        schema = {"type": "object", "properties": properties, "required": required}
        return schema | {"additionalProperties": False}, converters.record(make, converts)

    def _annotated(self, hint: Any, variables: _Variables) -> Described:
        inner, *items = typing.get_args(hint)
        if rules := metadata.rules_left_out(items):
            if "pydantic" in map(metadata.package_of, items):
                return self._pydantic(hint)
            raise _UnsupportedError(
                f"JSON Schema cannot state {rules[0]!r}.",
                advice="Check it in __post_init__, or use a pydantic model.",
            )
        schema, convert = self.describe(inner, variables)
        return metadata.annotated(schema, items), convert

    def _compound(self, hint: Any, origin: Any, arguments: Any, variables: _Variables) -> Described:
        if pydantic_types.is_pydantic_type(origin):
            return self._once(hint, origin, lambda: self._pydantic(hint))
        if isinstance(hint, enum.EnumType):
            return self._choice(list(hint))
        name = hint.__forward_arg__ if isinstance(hint, typing.ForwardRef) else hint
        if isinstance(name, str) and name in self._classes:
            return self.describe(self._classes[name], variables)
        inner = [self.describe(each, variables) for each in arguments if each is not ...]
        if is_record(origin) or type(origin).__name__ == "TypeAliasType":
            bound = dict(zip(getattr(origin, "__parameters__", ()), inner, strict=False))
            # Inside Box[int], Box[T] is the same class: it is known by its arguments' converters.
            key = (origin, *(convert for _, convert in inner))
            return self._once(key, origin, lambda: self._definition(origin, bound))
        if origin is tuple and arguments and ... not in arguments:
            return _row(inner)
        if origin in (dict, abc.Mapping, abc.MutableMapping) and len(inner) in (0, 2):
            return _mapping(*(inner or [_SCALARS[str], _SCALARS[Any]]))
        if isinstance(origin, type) and origin in _COLLECTIONS:
            _check_hashable(_COLLECTIONS[origin], arguments)
            return _collection(_COLLECTIONS[origin], inner[0] if inner else _SCALARS[Any])
        raise _UnsupportedError(
            f"{repr(hint)[:80]} cannot be a schema.",
            advice="Use a JSON Schema dict, a dataclass, a TypedDict, a pydantic model, or a type "
            "such as list[str].",
        )

    def _once(self, key: Any, origin: Any, describe: Callable[[], Described]) -> Described:
        if key in self._named:
            name, schema, later = self._named[key]
            self._definitions[name] = schema
            return {"$ref": f"#/$defs/{name}"}, later
        name = re.sub(r"\W", "_", origin.__name__, flags=re.ASCII)
        if any(name == taken for taken, _, _ in self._named.values()):
            name += f"-{len(self._named)}"
        _, schema, later = self._named[key] = (name, {}, lambda value, path: convert(value, path))
        self._classes.setdefault(origin.__name__, origin)
        described, convert = describe()
        schema.update(described)
        return schema, later

    def _definition(self, origin: Any, variables: _Variables) -> Described:
        if not is_record(origin):
            return self.describe(origin.__value__, variables)
        for base in getattr(origin, "__orig_bases__", ()):
            inherited = getattr(typing.get_origin(base), "__parameters__", ())
            for variable, argument in zip(inherited, typing.get_args(base), strict=False):
                variables[variable] = self.describe(argument, variables)
        members = record_members(origin, self._classes)
        schema, convert = self.record(members, origin, variables)
        description = record_description(origin)
        return ({"description": description} if description else {}) | schema, convert

    def _pydantic(self, hint: Any) -> Described:
        # Two types may each bring a definition of the same name.
        prefix = "" if hint is self._root else f"{len(self._definitions)}."
        schema, definitions, convert = pydantic_types.describe(hint, prefix)
        self._definitions.update(definitions)
        return schema, convert

    def _choice(self, members: abc.Sequence[Any]) -> Described:
        try:
            values = to_json(members)
        except ValueError as error:
            raise _UnsupportedError(f"A choice must be between JSON values, but {error}.") from None
        if not values:
            raise _UnsupportedError("An enum without members has no valid value.")
        convert = converters.choice(values, members)
        if not all(isinstance(value, str) for value in values):
            return {"enum": values, **names_of(members)}, convert
        if names := {each.value: each.name for each in members if goes_by_name(each)}:
            self.numbered[tuple(values)] = names
        return {"type": "string", "enum": values}, convert

    def _union(self, members: list[Described]) -> Described:
        def test_for(schema: Node) -> Callable[[Any], bool]:
            if schema == {"type": "null"}:
                return lambda value: value is None
            if len(members) == 2 and any(other == {"type": "null"} for other, _ in members):
                return lambda value: value is not None
            # Not until it is needed, when every definition is complete.
            compiled = functools.cache(lambda: self._compile_test(self.document(schema)))
            return lambda value: compiled()(value)

        options = [(test_for(schema), convert) for schema, convert in members]
        return {"anyOf": [schema for schema, _ in members]}, converters.first_fit(options)


class _UnsupportedError(PagelmError):
    """Becomes a SchemaError at the nearest field, which adds its name."""


def _row(items: list[Described]) -> Described:
    schemas, converts = zip(*items, strict=True)
    length = {"minItems": len(items), "maxItems": len(items)}
    return {"type": "array", "prefixItems": schemas, **length}, converters.row(converts)


def _check_hashable(make: type, arguments: abc.Sequence[Any]) -> None:
    for item in arguments if make in (set, frozenset) else ():
        if (typing.get_origin(item) or item).__hash__ is None:
            raise _UnsupportedError(
                f"A set cannot hold {item!r}, which has no hash.", advice="Use a list."
            )


def _collection(make: type, item: Described) -> Described:
    unique = {"uniqueItems": True} if make in (set, frozenset) else {}
    return {"type": "array", "items": item[0], **unique}, converters.collection(make, item[1])


def _mapping(keys: Described, values: Described) -> Described:
    names = keys[0]
    if names.get("type") == "integer":
        names = {"pattern": "^(0|-?[1-9][0-9]*)$"}
    elif names and names.get("type") != "string":
        raise _UnsupportedError("The keys of a dict must be strings or integers.")
    schema = {"type": "object", "additionalProperties": values[0] or True}
    if "enum" in names:  # a model is shown and held to `properties`, but not `propertyNames`
        properties = dict.fromkeys(names["enum"], values[0])
        schema |= {"properties": properties, "additionalProperties": False}
    elif names.keys() - {"type"}:
        schema["propertyNames"] = names
    return schema, converters.mapping(keys[1], values[1])


def _default(value: Any) -> Node:
    try:
        return {} if value is None else {"default": to_json(value)}
    except ValueError:  # it has none, or one that only Python can spell
        return {}
