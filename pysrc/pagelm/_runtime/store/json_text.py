"""Strict JSON that keeps every Python string as it is. Each failure is a ValueError."""

import json
import re
from itertools import accumulate
from typing import Any, NoReturn

MAX_DEPTH = 256

_ALL_BUT_BRACKETS = re.compile(r'(?:[^][{}"]++|"(?:[^"\\]++|\\.)*+"?)++', re.DOTALL)
_STEPS = {"[": 1, "{": 1, "]": -1, "}": -1}


def load(text: object, *, max_depth: int = MAX_DEPTH) -> Any:
    if not isinstance(text, str):
        raise ValueError("it is not text")
    # In Pyodide, deep nesting ends the interpreter instead of raising RecursionError.
    if text.count("[") + text.count("{") > max_depth:
        depths = accumulate(map(_STEPS.__getitem__, _ALL_BUT_BRACKETS.sub("", text)))
        if max_depth + 1 in depths:
            raise ValueError(f"it is nested more than {max_depth} levels deep")
    try:
        return _decode(text)
    except ValueError as error:
        raise ValueError(f"it is not valid JSON ({error})") from None


def dump(data: object, *, indent: int | None = None) -> str:
    try:
        text = json.dumps(data, ensure_ascii=False, allow_nan=False, indent=indent)
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"it cannot be written as JSON ({error})") from None
    # Half of a surrogate pair has no UTF-8 form, but it has a JSON escape.
    return text.encode("utf-8", "backslashreplace").decode("utf-8")


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")


_decode = json.JSONDecoder(parse_constant=_refuse_constant).decode
