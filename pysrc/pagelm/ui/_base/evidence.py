"""How the evidence for a value is shown."""

import functools
from typing import Any

from pagelm._extraction.doubt import Evidence
from pagelm._values import read_number

from .html import Html, badge

_read_number = functools.lru_cache(2048)(read_number)  # A table is drawn again and again.


def doubt_badge(found: Evidence) -> Html | None:
    """Why to check a value, if there is a reason."""
    reason = found.reason_for_doubt
    return badge(reason, "warn") if reason else None


def as_spelled(value: Any, spelling: str) -> str | None:
    """An amount with the decimals of its `spelling`, such as 12.50. None for any other value."""
    if type(value) in (int, float) and (number := _read_number(spelling)):
        for reading in (number.value, *number.others):
            if float(reading) == value:
                return f"{reading:f}"
    return None
