"""The fields of a record class, and the parameters of a function."""

import dataclasses
import inspect
import sys
import types
import typing
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass
from typing import Annotated, Any

from ...errors import SchemaError
from .docstrings import parameter_descriptions
from .partials import bound_keywords, layers, open_signature

# In `date: Optional[date] = None`, Python reads the second `date` as the default.
_HIDDEN_TYPE = "A field's default hides a type of the same name: put that hint in quotes."


@dataclass(frozen=True)
class Member:
    name: str
    hint: Any
    required: bool
    default: Any = None


def is_typed_dict(cls: Any) -> bool:
    return hasattr(cls, "__required_keys__")  # typing's test misses typing_extensions' class


def is_record(cls: Any) -> bool:
    is_named_tuple = isinstance(cls, type) and issubclass(cls, tuple) and hasattr(cls, "_fields")
    is_dataclass = isinstance(cls, type) and dataclasses.is_dataclass(cls)
    return is_dataclass or is_named_tuple or is_typed_dict(cls)


def record_members(cls: Any, known: Mapping[str, Any]) -> list[Member]:
    """`known` are classes by name, for annotations in quotes that the module cannot resolve."""
    hints = _hints(cls, cls.__name__, _local_classes(cls, known))
    for name, hint in hints.items():
        if hint is types.NoneType and hasattr(sys.modules.get(cls.__module__), name):
            raise SchemaError(f"{cls.__name__}.{name} can only be None.", advice=_HIDDEN_TYPE)
    if is_typed_dict(cls):
        return [Member(name, hint, _is_required(cls, name, hint)) for name, hint in hints.items()]
    if not dataclasses.is_dataclass(cls):
        defaults = cls._field_defaults
        return [
            Member(name, hints.get(name, Any), name not in defaults, defaults.get(name))
            for name in cls._fields
        ]
    fields = []
    for name, field in cls.__dataclass_fields__.items():
        hint = hints[name]
        if not field.init or typing.ClassVar in (hint, typing.get_origin(hint)):
            continue
        if isinstance(hint, dataclasses.InitVar):
            hint = hint.type
        if "description" in field.metadata:
            hint = Annotated[hint, field.metadata["description"]]
        required = field.default is MISSING and field.default_factory is MISSING
        fields.append(Member(name, hint, required, field.default))
    return fields


def _local_classes(cls: Any, known: Mapping[str, Any]) -> dict[str, Any]:
    """These are looked up before the module's names, which a `known` namesake must not hide."""
    modules = [sys.modules.get(base.__module__) for base in cls.__mro__]
    others = {name: known[name] for name in known if not any(hasattr(m, name) for m in modules)}
    members = (member for base in reversed(cls.__mro__) for member in vars(base).items())
    nested = {name: member for name, member in members if isinstance(member, type)}
    return others | nested | {cls.__name__: cls}


def record_description(cls: Any) -> str:
    text = inspect.cleandoc(vars(cls).get("__doc__") or "")
    return "" if text.startswith(f"{cls.__name__}(") else text  # Python wrote that one


def parameter_members(function: Callable[..., Any]) -> list[Member]:
    """What a partial has bound by keyword is fixed: the model cannot set it."""
    fixed = bound_keywords(function)
    original = inspect.unwrap([*layers(function)][-1])
    name = getattr(original, "__name__", type(original).__name__)
    try:
        parameters = open_signature(function).parameters
    except (ValueError, NameError) as error:
        raise SchemaError(
            f"The parameters of {name} cannot be read: {error}.", advice="Pass schema=."
        ) from None
    annotated = (
        original if inspect.isroutine(original) or inspect.isclass(original) else original.__call__
    )
    module = sys.modules.get(getattr(annotated, "__module__", ""))
    scope = getattr(annotated, "__globals__", None) or getattr(module, "__dict__", {})
    descriptions = parameter_descriptions(inspect.getdoc(original) or "")
    fields = []
    for parameter in parameters.values():
        if parameter.name in fixed:
            continue
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise SchemaError(
                f"The model passes arguments by name, so {name} cannot take "
                f"{parameter.kind.description} parameter {parameter.name!r}.",
                advice="Pass schema=.",
            )
        hint = _parameter_hint(parameter, name, scope)
        if text := descriptions.get(parameter.name):
            # First, so that a description in the hint itself wins.
            is_annotated = typing.get_origin(hint) is Annotated
            inner, *items = typing.get_args(hint) if is_annotated else [hint]
            hint = Annotated[inner, text, *items]
        required = parameter.default is parameter.empty
        fields.append(
            Member(parameter.name, hint, required, None if required else parameter.default)
        )
    return fields


def _parameter_hint(parameter: inspect.Parameter, owner: str, scope: dict[str, Any]) -> Any:
    if parameter.annotation is parameter.empty:
        return Any
    # One at a time, so that a return type which cannot be resolved does no harm.
    holder = type(owner, (), {"__annotations__": {parameter.name: parameter.annotation}})
    return _hints(holder, owner, scope)[parameter.name]


def _hints(owner: type, name: str, known: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return typing.get_type_hints(owner, localns={**known} or None, include_extras=True)
    except (NameError, AttributeError, SyntaxError, TypeError) as error:
        hidden = "'NoneType'" in str(error)
        advice = _HIDDEN_TYPE if hidden else "Define the type at the top level of its module."
        raise SchemaError(
            f"A type hint of {name} cannot be resolved: {error}.", advice=advice
        ) from None


def _is_required(cls: Any, name: str, hint: Any) -> bool:
    # `__required_keys__` is wrong when the annotations are strings.
    while origin := typing.get_origin(hint):
        if origin in (typing.Required, typing.NotRequired):
            return origin is typing.Required
        if origin is not Annotated and getattr(origin, "_name", None) != "ReadOnly":
            break
        hint = typing.get_args(hint)[0]
    return name in cls.__required_keys__
