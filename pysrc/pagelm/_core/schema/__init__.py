"""Schemas: what an answer must look like, and whether it does.

`schema.py` holds the public class, which draws on the rest:

- `hints/` turns a Python type into JSON Schema, and valid JSON back into that type.
- `describe/` and `constraint.py` make what a model is shown, and what it is held to.
- `reply.py` finds the JSON in what a model wrote, leaving out its `reasoning.py`.
- `validation/` checks a schema, and a value against it. `regex/` runs its patterns.
"""

from .reasoning import REASONING_MARKS, without_reasoning
from .reply import MAX_OUTPUT_BYTES, read_json, read_partial
from .schema import (
    Schema,
    as_json,
    description_at,
    field_list,
    is_choice,
    list_schema,
    rounded_integers,
    signature_schema,
    stated_at,
    without_unsafe_keys,
)
from .unstated import NullMeansUnstated, NullOffered
from .values import to_json

__all__ = [
    "MAX_OUTPUT_BYTES",
    "REASONING_MARKS",
    "NullMeansUnstated",
    "NullOffered",
    "Schema",
    "as_json",
    "description_at",
    "field_list",
    "is_choice",
    "list_schema",
    "read_json",
    "read_partial",
    "rounded_integers",
    "signature_schema",
    "stated_at",
    "to_json",
    "without_reasoning",
    "without_unsafe_keys",
]
