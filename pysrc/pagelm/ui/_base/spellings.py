"""What a date or a number may stand for, as a person types it or a text spells it."""

import datetime
import re
from contextlib import suppress
from decimal import Decimal

from pagelm import Span
from pagelm._values.dates import dates_in
from pagelm._values.numbers import numbers_in, rarer_numbers_in

_LONGEST = 200
_CURRENCY = r"(?:[$€£¥₹円]|USD|EUR|GBP|CHF|JPY)"
_GAP = rf"\s*(?:{_CURRENCY}\s*)?"
# Each may be a minus, or only punctuation.
_SIGN_BEFORE = re.compile(rf"(?<!\w)[-−–(]{_GAP}\Z")
_SIGN_AFTER = re.compile(rf"{_GAP}(?:[-−–](?!\s*\d|\w)|[CD]R\b)")


def dates_meant(text: str) -> list[str]:
    """Each reading, in ISO form. A year of two digits is the one nearest to this year."""
    this_year = datetime.date.today().year
    years: dict[tuple[int, int, Span], list[int]] = {}
    for (year, month, day), span in dates_in(text[:_LONGEST]):
        if year:
            years.setdefault((month, day, span), []).append(year)
    found = []
    for (month, day, _), readings in years.items():
        with suppress(ValueError):
            year = min(readings, key=lambda each: abs(each - this_year))
            found.append(datetime.date(year, month, day).isoformat())
    return [*dict.fromkeys(found)]


def numbers_meant(text: str) -> list[float]:
    """Each reading: "1.234" is a little more than one in London, and over a thousand in Berlin."""
    text, values = text[:_LONGEST], set()
    for value, (start, end) in _numbers(text):
        values.add(value)
        if value > 0 and (_SIGN_BEFORE.search(text[:start]) or _SIGN_AFTER.match(text, end)):
            values.add(value.copy_negate())
    sane = (value for value in values if abs(value.adjusted()) < 300)
    return sorted(int(value) if value == int(value) else float(value) for value in sane)


def leftovers(text: str, *, is_date: bool) -> tuple[str, str]:
    """What stands before and after the longest date or number, apart from a currency."""
    mentions = dates_in(text[:_LONGEST]) if is_date else _numbers(text[:_LONGEST])
    start, end = max((span for _, span in mentions), key=lambda s: s.end - s.start, default=(0, 0))
    return re.sub(_CURRENCY, " ", text[:start]), re.sub(_CURRENCY, " ", text[end:])


def _numbers(text: str) -> list[tuple[Decimal, Span]]:
    """The 12.30 in "12.30-" and the 1 in "1½" are only parts of a number."""
    wholes = list(rarer_numbers_in(text))
    return wholes + [
        (value, span)
        for value, span in numbers_in(text)
        if not any(whole.start <= span.start and span.end <= whole.end for _, whole in wholes)
    ]
