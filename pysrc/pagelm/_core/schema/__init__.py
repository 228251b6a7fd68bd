"""Schemas: what an answer must look like, and whether it does."""

from .reading import MAX_OUTPUT_BYTES, read_json, read_partial
from .schema import (
    Schema,
    field_list,
    is_choice,
    list_schema,
    signature_schema,
    without_unsafe_keys,
)
from .unstated import NullMeansUnstated
from .values import to_json

__all__ = [
    "MAX_OUTPUT_BYTES",
    "NullMeansUnstated",
    "Schema",
    "field_list",
    "is_choice",
    "list_schema",
    "read_json",
    "read_partial",
    "signature_schema",
    "to_json",
    "without_unsafe_keys",
]
