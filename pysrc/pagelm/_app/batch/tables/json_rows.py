"""JSON Lines, and JSON that is a list of rows."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TextIO

import jiter

from .grid import Findings, ParsedRow

_ONE_A_LINE = "JSON Lines has one whole object on each line"
_MAX_DEPTH = 3


def json_lines_rows(file: TextIO) -> Iterator[ParsedRow]:
    for number, line in enumerate(file, 1):
        try:
            yield _row(_parsed(line)) if line.strip() else None
        except ValueError as error:
            cause = str(error).partition(" at line ")[0]
            raise ValueError(
                f"line {number} is not a JSON object ({cause}). {_ONE_A_LINE}"
            ) from None


def json_rows(file: TextIO, findings: Findings) -> Iterator[ParsedRow]:
    """A row for each item of the list, which an object may wrap. Otherwise that is the one row."""
    try:
        value = _parsed(file.read())
    except ValueError as error:
        raise ValueError(f"it is not JSON ({error})") from None
    if isinstance(value, dict) and (lists := dict(_lists_in(value))):
        findings.lists, key = [*lists], findings.used.rows_in
        key = max(lists, key=lambda each: len(lists[each])) if key is None else key
        findings.used = replace(findings.used, rows_in=key)
        if key in lists:
            others = ", ".join(name for name in value if name != key.partition(".")[0])
            rest = f", and not {others:.200}" if others else ""
            findings.notes.append(f"Only the list {key} is read{rest}.")
            value = lists[key]
    for number, item in enumerate(value if isinstance(value, list) else [value], 1):
        try:
            yield _row(item)
        except ValueError as error:
            raise ValueError(f"item {number} is not a JSON object ({error})") from None


def _lists_in(wrapper: dict[str, Any], depth: int = 1) -> Iterator[tuple[str, list[Any]]]:
    """The lists that could be rows. Strings beside other values are more likely a record's tags."""
    for key, value in wrapper.items():
        if isinstance(value, dict) and depth < _MAX_DEPTH:
            yield from ((f"{key}.{inner}", rows) for inner, rows in _lists_in(value, depth + 1))
        elif isinstance(value, list) and value and key:
            kinds = (dict, str) if len(wrapper) == depth == 1 else dict
            if all(isinstance(item, kinds) for item in value):
                yield key, value


def _parsed(text: str) -> Any:
    return jiter.from_json(text.encode(), allow_inf_nan=False, catch_duplicate_keys=True)


def _row(value: Any) -> ParsedRow:
    if not isinstance(value, dict | str):
        raise ValueError(f"it is {json.dumps(value)[:20]}")
    json.dumps(value, allow_nan=False)  # 1e999 could not be exported
    record = value if isinstance(value, dict) else {"text": value}
    return tuple(record), tuple(record.values())
