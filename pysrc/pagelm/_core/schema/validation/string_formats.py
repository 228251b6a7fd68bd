"""The formats that are asserted, the same in every draft and whatever else is installed."""

import re
from collections.abc import Callable
from typing import Any

import jsonschema

from ..regex import PatternError, compile_pattern

# The formats "time" and "date-time" demand a zone. Texts seldom state one, so a model makes it up.
_DAY = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TIME = r"([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9](\.[0-9]+)?)?"
_ZONE = r"(Z|[+-][0-9]{2}:[0-9]{2})"
CLOCK = rf"^{_TIME}{_ZONE}?$"
DATE_TIME = rf"^{_DAY}T{_TIME}{_ZONE}?$"
LOCAL_DATE_TIME = rf"^{_DAY}T{_TIME}$"
TIME_PATTERNS = (CLOCK, DATE_TIME, LOCAL_DATE_TIME)

_FROM_JSONSCHEMA = ("date", "date-time", "time", "hostname", "ipv4", "ipv6", "uri", "uri-reference")
_ATOM = r"[\w!#$%&'*+/=?^`{|}~-]++"
_LABEL = r"(?!-)[\w-]++(?<!-)"
_EMAIL = (
    rf'(?:{_ATOM}(?:\.{_ATOM})*+|"(?:[^"\\\n]|\\.)*+")'
    rf"@(?:{_LABEL}(?:\.{_LABEL})*+|\[(?:IPv6:)?[0-9a-fA-F:.]++\])"
)
_PATTERNS = {
    # jsonschema asks no more of an address than an @, and needs further packages for the rest.
    "email": _EMAIL,
    "idn-email": _EMAIL,
    "uuid": r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    "duration": r"(?a)P(\d+W|(?=.)(\d+Y)?(\d+M)?(\d+D)?(T(?=.)(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?)",
    "json-pointer": r"(/([^/~]|~[01])*+)*+",
}


def _is_pattern(text: str) -> bool:
    try:
        compile_pattern(text)
    except PatternError:
        return False
    return True


def _stock(name: str) -> Callable[[str], bool]:
    checker = jsonschema.Draft202012Validator.FORMAT_CHECKER
    # Those checks end in Python's `$`, which lets a last newline through.
    return lambda text: not text.endswith("\n") and checker.conforms(text, name)


_CHECKS: dict[str, Callable[[str], Any]] = {
    **{name: _stock(name) for name in _FROM_JSONSCHEMA},
    **{name: re.compile(pattern).fullmatch for name, pattern in _PATTERNS.items()},
    "regex": _is_pattern,
}


def has_format(text: str, name: str) -> bool:
    """An unknown format is only an annotation, so any text has it."""
    try:
        return name not in _CHECKS or bool(_CHECKS[name](text))
    except ValueError:  # the check of host names refuses "" by raising
        return False
