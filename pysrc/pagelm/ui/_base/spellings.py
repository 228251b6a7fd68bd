"""What a date or a number may stand for, as a person types it or a text spells it."""

import datetime
from contextlib import suppress

from pagelm import Span
from pagelm._core.documents.evidence.dates import dates_in
from pagelm._core.documents.evidence.numbers import numbers_in

_LONGEST = 200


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
    values = dict.fromkeys(value for value, _ in numbers_in(text[:_LONGEST]))
    sane = (value for value in values if abs(value.adjusted()) < 300)
    return sorted(int(value) if value == int(value) else float(value) for value in sane)
