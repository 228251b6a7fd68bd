"""Finding the JSON value in a model's reply."""

import math
import re
from collections.abc import Iterator
from typing import Any

import jiter

from ..errors import OutputError, Problem
from .values import pointer, walk

MAX_OUTPUT_BYTES = 1024 * 1024

_STRING = r'"(?:[^"\\]++|\\.)*+'
_SCALAR = rf'{_STRING}"|-?[0-9][0-9.eE+-]*(?<!\.)|true|false|null'
_STRUCTURE = re.compile(rf'{_STRING}"?|[\[\]{{}}]', re.DOTALL)
# Brackets around words, as in "[see below]", are part of a sentence.
_BRACKET = re.compile(
    r'(\[(?!true|false|null|NaN|Infinity)[^\W\d][^\[\]{}"]*+\]|\{\w++\})|[\[\]{}]'
)
_FENCE = re.compile(r"(`{3,}+)(?i:json[c5]?|[a-z]++(?=\r?\n))?(.*)\1", re.DOTALL)
_OPEN_FENCE = re.compile(r"\s*(?:`{3,}+\w*+\s*)?")
_ANSWER = re.compile(rf"(?::|\bis |\n)[ \t]*+({_SCALAR})\.?\r?$", re.MULTILINE)
_MEMBER_BEFORE = re.compile(r'(?:^|,)[ \t]*+"[^"\n]*+"\s*+:\s*+\Z', re.MULTILINE)
_VALUE_BEFORE = re.compile(rf"(?:{_SCALAR})\s*+,?\s*+")
_VALUE_AFTER = re.compile(rf'\s*+(?:,\s*+(?:"|\Z)|,?\s*+(?:{_SCALAR})\s*+\Z)')


def read_json(text: str) -> Any:
    """The one complete value in `text`, which a code fence or a sentence may surround."""
    try:
        if len(text) > MAX_OUTPUT_BYTES or len(_encoded(text)) > MAX_OUTPUT_BYTES:
            raise ValueError("it is longer than the limit of 1 MB")
        value = _read(text.removeprefix("\ufeff").strip())
    except ValueError as error:
        problem = Problem("", f"the reply is not one complete JSON value: {error}")
    else:
        if (path := _overflow(text, value)) is None:
            return value
        problem = Problem(path, "the number is too large")
    raise OutputError(
        f"The model's answer cannot be read ({problem}).", raw=text, problems=[problem]
    )


def read_partial(text: str) -> tuple[Any] | None:
    """The value so far, in a tuple since it may be null; or None if there is none yet."""
    fence = _OPEN_FENCE.match(text)
    start = fence.end() if fence else 0
    if not text.startswith('"', start):
        start = next((match.start() for match in _BRACKET.finditer(text) if not match[1]), start)
    try:
        value = _parsed(text[start:], partial_mode="trailing-strings")
    except ValueError:
        return None
    return (value,) if _overflow(text, value) is None else None


def _overflow(text: str, value: Any) -> str | None:
    """The pointer to a number such as 1e999, which was read as infinity."""
    if re.search(r"[0-9](?:[eE]|[0-9]{300})", text):
        for path, item in walk(value):
            if isinstance(item, float) and math.isinf(item):
                return pointer(path)
    return None


def _read(text: str) -> Any:
    if not text:
        raise ValueError("it is empty")
    if re.fullmatch(_SCALAR, text):
        return _strictly(text)
    if (inside := _fenced(text)) is not None:
        return _strictly(inside)
    spans = _containers(text)
    if (span := next(spans, None)) is None:
        return _scalar_answer(text)
    start, end = span
    value = _strictly(text[start:end])
    before = text[:start]
    if _MEMBER_BEFORE.search(before) or (before.startswith('"') and before.count('"') % 2):
        raise ValueError("it is only a part of one")
    if _VALUE_BEFORE.fullmatch(before) or next(spans, None) or _VALUE_AFTER.match(text, end):
        raise ValueError("more JSON follows the first value")
    return value


def _scalar_answer(text: str) -> Any:
    """A number in a sentence is no answer unless it is given as one, and has no rival."""
    answer = _ANSWER.search(text)
    if answer is None:
        raise ValueError("it holds no JSON")
    rest = text[: answer.start()] + text[answer.end() :]
    if re.search(r'["0-9]|\b(?:true|false|null)\b', rest):
        raise ValueError("it holds more than one value")
    return _strictly(answer[1])


def _fenced(text: str) -> str | None:
    """What is in the fence, unless the fence is itself in a JSON string or has a rival."""
    start = text.find("```")
    fence = _FENCE.match(text, start) if start >= 0 else None
    if fence is None or text.startswith('"'):
        return None
    outside = text[:start] + text[fence.end() :]
    citations_removed = re.sub(r"(?<=\w )\[[0-9]{1,3}\]", "", outside)
    if any(not match[1] for match in _BRACKET.finditer(citations_removed)):
        return None
    return fence[2].strip()


def _containers(text: str) -> Iterator[tuple[int, int]]:
    """Where each outermost object or array lies. What is inside one is never a candidate."""
    position = 0
    while bracket := _BRACKET.search(text, position):
        position = bracket.end()
        if bracket[1]:
            continue
        if bracket[0] in "]}":
            raise ValueError(f"a {bracket[0]} closes nothing")
        depth = 1
        for token in _STRUCTURE.finditer(text, position):
            depth += (token[0] in "[{") - (token[0] in "]}")
            if depth == 0:
                position = token.end()
                break
        else:
            raise ValueError("it is cut off before its end")
        yield bracket.start(), position


def _strictly(text: str) -> Any:
    return _parsed(text, catch_duplicate_keys=True)


def _parsed(text: str, **options: Any) -> Any:
    return jiter.from_json(_encoded(text), allow_inf_nan=False, **options)


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")  # jiter then refuses half a character
