"""What a person may mean by the text that they typed or selected. They can be asked, so nothing
that is in doubt is guessed."""

from typing import Any, NamedTuple

from pagelm._core.spans import Span

from .cells import LONGEST, beside, read_date, read_number
from .dates import find_dates
from .mentions import UNKNOWN, Conventions, Odds
from .numbers import find_numbers


class Typed(NamedTuple):
    # As JSON has them.
    values: list[Any]
    # What the values do not account for, before them and after.
    before: str = ""
    after: str = ""


def typed_number(text: str, conventions: Conventions = UNKNOWN) -> Typed:
    text = text[:LONGEST]
    mentions = find_numbers(text, conventions, down_to=Odds.REMOTE)
    if whole := read_number(text, conventions):
        # A selection may have cut "(12.30)" or "- 12.30" out of a sentence.
        signed = [each for each in mentions if each.span == whole.span and each.value < 0]
        values = {whole.value, *whole.others}
        values.update(other for each in signed for other in each.others)
        before = after = ""
    else:
        mentions = [each for each in mentions if each.odds != Odds.REMOTE]
        values = {value for each in mentions for value in (each.value, *each.others)}
        span = _longest([each.span for each in mentions])
        more_before, more_after = beside(text, span)
        before, after = more_before and text[: span.start], more_after and text[span.end :]
    plain = (int(value) if value == int(value) else float(value) for value in values)
    return Typed(sorted(plain), before, after)


def typed_date(text: str, conventions: Conventions = UNKNOWN) -> Typed:
    text = text[:LONGEST]
    whole = read_date(text, conventions)
    mentions = [whole] if whole else find_dates(text, conventions)
    dates = (date.isoformat() for each in mentions for date in (each.date, *each.others))
    start, end = _longest([each.span for each in mentions])
    return Typed([*dict.fromkeys(dates)], text[:start], text[end:])


def _longest(spans: list[Span]) -> Span:
    return max(spans, key=lambda span: span.end - span.start, default=Span(0, 0))
