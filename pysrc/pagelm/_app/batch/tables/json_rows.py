"""JSON Lines, and JSON that is a list of rows."""

import json
from collections.abc import Iterator
from typing import Any, TextIO

import jiter

from .grid import ParsedRow

_ONE_A_LINE = "JSON Lines has one whole object on each line"


def json_lines_rows(file: TextIO) -> Iterator[ParsedRow]:
    for number, line in enumerate(file, 1):
        try:
            yield _row(_parsed(line)) if line.strip() else None
        except ValueError as error:
            cause = str(error).partition(" at line ")[0]
            raise ValueError(
                f"line {number} is not a JSON object ({cause}). {_ONE_A_LINE}"
            ) from None


def json_rows(file: TextIO) -> Iterator[ParsedRow]:
    """A row for each item of a list, or one for a lone object."""
    try:
        value = _parsed(file.read())
    except ValueError as error:
        raise ValueError(f"it is not JSON ({error})") from None
    for number, item in enumerate(value if isinstance(value, list) else [value], 1):
        try:
            yield _row(item)
        except ValueError as error:
            raise ValueError(f"item {number} is not a JSON object ({error})") from None


def _parsed(text: str) -> Any:
    return jiter.from_json(text.encode(), allow_inf_nan=False, catch_duplicate_keys=True)


def _row(value: Any) -> ParsedRow:
    if not isinstance(value, dict | str):
        raise ValueError(f"it is {json.dumps(value)[:20]}")
    json.dumps(value, allow_nan=False)  # 1e999 could not be exported
    record = value if isinstance(value, dict) else {"text": value}
    return tuple(record), tuple(record.values())
