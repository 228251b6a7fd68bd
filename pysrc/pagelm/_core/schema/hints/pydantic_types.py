"""Types that pydantic describes and builds. It is imported only for a hint that is its own."""

import functools
import importlib
import json
from typing import Any

from ...errors import SchemaError
from ..enums import names_of
from ..strict_json import with_decimals
from ..validation.string_formats import CLOCK, DATE_TIME, LOCAL_DATE_TIME
from ..values import Node
from .converters import Convert, leaf

_MARKS = ("__get_pydantic_core_schema__", "__pydantic_fields__")


def is_pydantic_type(cls: Any) -> bool:
    if type(cls).__name__ == "TypeAliasType":  # such as JsonValue
        return str(cls.__module__).startswith("pydantic.")
    return isinstance(cls, type) and any(hasattr(cls, mark) for mark in _MARKS)


def describe(hint: Any, prefix: str) -> tuple[Node, Node, Convert]:
    """The schema, the definitions that it refers to by names with `prefix`, and the converter."""
    pydantic = importlib.import_module("pydantic")
    try:
        adapter = pydantic.TypeAdapter(hint)
        schema = adapter.json_schema(
            ref_template=f"#/$defs/{prefix}{{model}}", schema_generator=_generator()
        )
    except Exception as error:  # pydantic and its core share no base class
        raise SchemaError(f"pydantic cannot describe {hint.__name__}: {error}") from None
    definitions = {prefix + name: part for name, part in schema.pop("$defs", {}).items()}
    has_decimals = "'type': 'decimal'" in repr(adapter.core_schema)

    def build(value: Any) -> Any:
        # From JSON, pydantic reads a Decimal through a float.
        if has_decimals and (exact := with_decimals(value)) != value:
            return adapter.validate_python(exact, strict=False)
        return adapter.validate_json(json.dumps(value))

    return schema, definitions, leaf(build)


@functools.cache
def _generator() -> type:
    stock: Any = importlib.import_module("pydantic.json_schema").GenerateJsonSchema

    class Generator(stock):  # type: ignore[misc]
        """pydantic names the formats "time" and "date-time" even where it wants no zone."""

        def time_schema(self, schema: Node) -> Node:
            return {"type": "string", "pattern": CLOCK}

        def datetime_schema(self, schema: Node) -> Any:
            patterns = {None: DATE_TIME, "naive": LOCAL_DATE_TIME}
            if pattern := patterns.get(schema.get("tz_constraint")):
                return {"type": "string", "pattern": pattern}
            return super().datetime_schema(schema)

        def enum_schema(self, schema: Node) -> Any:
            return super().enum_schema(schema) | names_of(schema["members"])

        def default_schema(self, schema: Node) -> Any:
            described = super().default_schema(schema)
            try:
                json.dumps(described.get("default"), allow_nan=False)
            except ValueError:  # a default of infinity
                del described["default"]
            return described

    return Generator
