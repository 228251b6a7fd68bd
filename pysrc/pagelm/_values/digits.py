"""What a run of digits and marks is worth, with a decimal point and with a decimal comma."""

import collections
import re
from collections.abc import Iterable
from decimal import Decimal

from .mentions import DecimalMark

TIGHT_SPACES = "\xa0\u2009\u202f"
_LONGEST = 100
_GROUPING: dict[DecimalMark, str] = {".": ",", ",": "."}
_PATTERNS = {
    mark: re.compile(
        rf"(\d*|(?!0)\d{{1,3}}(?:[{grouping}'’ {TIGHT_SPACES}]\d{{3}})+"
        rf"|\d\d?(?:,\d\d)+,\d{{3}})(?:[{mark}](\d+))?([eE][+-]?\d{{1,3}})?"
    )
    for mark, grouping in _GROUPING.items()
}
# One decimal shows too little, in "section 3.1" and "1,2". Nor do "14.03." and "9.30 Uhr" count.
_SHOWS_ITS_MARK = re.compile(
    r"(?<![\d.,])(?![0-3]?\d\.(?:0[1-9]|1[012])\.)"
    r"\d++(?:[.,]\d{3})*+(?:[.,]\d\d|(?<=[.,]\d{3}))(?![.,]?\d|\. ?\d|\.-| ?Uhr|h\b)"
)
_CLEAR_MAJORITY = 3


def digit_readings(digits: str) -> dict[DecimalMark, Decimal]:
    """For each decimal mark under which `digits` is a number, that number."""
    if len(digits) > _LONGEST:
        return {}
    values = {}
    for mark, pattern in _PATTERNS.items():
        if match := pattern.fullmatch(digits):
            whole = re.sub(r"\D", "", match[1]) or "0"
            values[mark] = Decimal(f"{whole}.{match[2] or ''}{match[3] or ''}")
    return values


def mark_shown_in(text: str) -> DecimalMark | None:
    return mark_shown_by(_SHOWS_ITS_MARK.findall(text))


def mark_shown_by(numbers: Iterable[str]) -> DecimalMark | None:
    """The decimal mark of nearly all of those numbers that can be read in only one way."""
    counts: collections.Counter[DecimalMark] = collections.Counter()
    for digits in numbers:
        if len(readings := digit_readings(digits)) == 1:
            counts.update(readings.keys())
    for mark, count in counts.items():
        if count >= _CLEAR_MAJORITY * (counts.total() - count):
            return mark
    return None
