"""Tool definitions."""

import copy
import functools
import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any, Generic, ParamSpec, TypeVar, overload

from .errors import OutputError, SchemaError
from .schema import Schema, rounded_integers, signature_schema, without_unsafe_keys
from .schema.hints.docstrings import without_parameters
from .schema.hints.partials import bound_parameters, labelled, open_signature

P = ParamSpec("P")
R = TypeVar("R")

DEFAULT_TIMEOUT = 60.0
_NAME = re.compile(r"[^\W\d][\w.-]{0,63}")


class Tool(Generic[P, R]):
    """A function that the model may call, as `tool()` makes it. You can still call it yourself.

    Args:
        function: A plain or async function.
        name: What the model calls it. By default, the function's name.
        description: When to use it. By default, the function's docstring.
        schema: Its arguments. By default, the function's type hints.
        requires_approval: Whether the turn pauses before it runs.
        idempotent: Whether it may run again after a reload cut it short.
        timeout: After how many seconds it is cancelled, and the model is told that it failed.

    Raises:
        SchemaError: It has no description, or its name, schema or timeout cannot be used.

    Example:
        >>> pagelm.Tool(forecast, name="weather", timeout=5)
        <Tool weather>
    """

    def __init__(
        self,
        function: Callable[P, R],
        *,
        name: str | None = None,
        description: str | None = None,
        schema: Any = None,
        requires_approval: bool = False,
        idempotent: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        if not callable(function):
            raise SchemaError(f"A tool is a function, not {type(function).__name__}.")
        original = labelled(function)
        functools.update_wrapper(self, original, updated=())
        self.function = self.__wrapped__ = function
        self.name: str = getattr(original, "__name__", "") if name is None else name
        if not isinstance(self.name, str) or not _NAME.fullmatch(self.name):
            raise SchemaError(
                f"{self.name!r} cannot name a tool.",
                advice="Pass name= with at most 64 letters, digits, underscores, dots and hyphens.",
            )
        if description is None:
            docstring = inspect.getdoc(original) or ""
            description = without_parameters(docstring, bound_parameters(function))
        self.description = description.strip()
        if not self.description:
            raise SchemaError(
                f"Tool {self.name!r} has no description, so the model cannot tell when to use it.",
                advice="Give the function a docstring, or pass description=.",
            )
        if not isinstance(timeout, int | float) or not timeout > 0:
            raise SchemaError(f"The timeout of tool {self.name!r} must be a positive number.")
        self.schema = signature_schema(function) if schema is None else self._declared(schema)
        self.requires_approval = requires_approval
        self.idempotent = idempotent
        self.timeout = timeout

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)

    def __get__(self, instance: object, owner: type | None = None) -> "Tool[..., R]":
        """Bind a decorated method to its object, as a plain function would be."""
        if instance is None or not inspect.isfunction(self.function):
            return self
        bound: Tool[..., R] = copy.copy(self)
        bound.function = bound.__wrapped__ = self.function.__get__(instance, owner)
        if next(iter(inspect.signature(self.function).parameters), None) in _properties(self):
            bound.schema = signature_schema(bound.function)
        return bound

    def __repr__(self) -> str:
        return f"<Tool {self.name}>"

    def _declared(self, source: Any) -> Schema:
        schema = Schema(Schema(source).json_schema)
        described = schema.json_schema
        if not isinstance(described, dict) or described.get("type") != "object":
            raise SchemaError(f'The schema of tool {self.name!r} needs "type": "object".')
        try:
            signature = open_signature(self.function)
        except ValueError:  # built-in and JavaScript functions have none to check
            return schema
        try:
            signature.bind_partial(**dict.fromkeys(described.get("properties", ())))
        except TypeError as error:
            raise SchemaError(f"Tool {self.name!r} does not fit its schema: {error}.") from None
        return schema


AnyTool = Tool[..., Any]


@overload
def tool(
    function: Callable[P, R],
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    schema: Any = None,
    requires_approval: bool = False,
    idempotent: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
) -> Tool[P, R]: ...
@overload
def tool(
    *,
    name: str | None = None,
    description: str | None = None,
    schema: Any = None,
    requires_approval: bool = False,
    idempotent: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
def tool(function: Any = None, /, **options: Any) -> Any:
    """Give a tool its options. A function that needs none can be passed as a tool as it is.

    Args:
        function: A plain or async function. Leave it out to get a decorator.
        **options: Those of `Tool`: `name`, `description`, `schema`, `requires_approval`,
            `idempotent` and `timeout`.

    Returns:
        The `Tool`, or a decorator that makes one.

    Raises:
        SchemaError: It has no description, or its name, schema or timeout cannot be used.

    Example:
        >>> @pagelm.tool(requires_approval=True)
        ... def delete_note(note_id: int) -> str:
        ...     "Delete one note."
        ...     return f"Note {note_id} is deleted."
    """
    return functools.partial(Tool, **options) if function is None else Tool(function, **options)


def toolbox(functions: Iterable[Callable[..., Any]] | None) -> dict[str, AnyTool]:
    """The tools by name."""
    tools: dict[str, AnyTool] = {}
    if callable(functions):
        raise SchemaError("tools must be a list of functions.", advice="Put this one in brackets.")
    for function in functions or ():
        defined = function if isinstance(function, Tool) else Tool(function)
        if defined.name in tools:
            raise SchemaError(
                f"Two tools are named {defined.name!r}.", advice="Rename one with name=."
            )
        tools[defined.name] = defined
    return tools


def declaration(defined: AnyTool) -> dict[str, Any]:
    """The tool as the Prompt API declares it."""
    schema = defined.schema.json_schema
    return {"name": defined.name, "description": defined.description, "inputSchema": schema}


def keyword_arguments(defined: AnyTool, arguments: Any) -> dict[str, Any]:
    """The model's arguments, checked and converted for the function; or an OutputError."""
    safe = without_unsafe_keys(copy.deepcopy(arguments), defined.schema)
    if problems := defined.schema.problems(safe) or rounded_integers(safe, defined.schema):
        raise OutputError("; ".join(map(str, problems)), problems=problems)
    return dict(defined.schema.convert(safe))


def _properties(defined: AnyTool) -> Any:
    schema: Any = defined.schema.json_schema
    return schema.get("properties", {})
