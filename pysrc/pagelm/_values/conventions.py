"""Learning how a text, a column or a set of examples writes its numbers and dates."""

import dataclasses
import datetime
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from .cells import LONGEST, orders_of_a_day_and_month
from .date_spellings import date_readings
from .dates import TextDates, only
from .digits import digit_readings, mark_shown_by, mark_shown_in
from .folding import ascii_forms
from .mentions import UNKNOWN, Conventions, DecimalMark, Order

_DIGITS = re.compile(r"[.,]?\d(?:[\d.,'’ ]*\d)?")


def conventions_of_text(text: str, known: Conventions = UNKNOWN) -> Conventions:
    """What `text` shows, and `known` for what it does not. For reading a part of it alone."""
    dates = TextDates(text, known)
    return dataclasses.replace(
        known,
        decimal_mark=mark_shown_in(ascii_forms(text)) or known.decimal_mark,
        order=dates.order,
        period=dates.years.period() or known.period,
    )


def conventions_of_column(cells: Iterable[str], known: Conventions = UNKNOWN) -> Conventions:
    """What a column's cells show, and `known` for what they do not. Here 12,5 and 28/12 count."""
    texts = [ascii_forms(cell) for cell in cells if len(cell) <= LONGEST]
    shown = conventions_of_text("\n|\n".join(texts), known)
    numbers = (found[0] for text in texts if len(found := _DIGITS.findall(text)) == 1)
    orders = (each for text in texts if len(each := orders_of_a_day_and_month(text)) == 1)
    return dataclasses.replace(
        shown,
        decimal_mark=mark_shown_by(numbers) or shown.decimal_mark,
        order=only(order for each in orders for order in each) or shown.order,
        period=known.period or shown.period,
    )


def conventions_of_examples(
    examples: Iterable[tuple[str, datetime.date | Decimal | float]], known: Conventions = UNKNOWN
) -> Conventions:
    """What spellings show, each with the value that it is known to have.

    The order must be that of four in five, so that one wrong example does not undo the rest.
    """
    orders: list[Order] = []
    marks: set[DecimalMark] = set()
    for spelling, value in examples:
        if isinstance(value, datetime.date):
            orders += _order_that_gives(ascii_forms(spelling), value)
        else:
            marks.update(_mark_that_gives(ascii_forms(spelling), Decimal(str(value))))
    usual = (each for each in set(orders) if 5 * orders.count(each) >= 4 * len(orders))
    return dataclasses.replace(
        known,
        decimal_mark=marks.pop() if len(marks) == 1 else known.decimal_mark,
        order=next(usual, known.order),
    )


def _order_that_gives(spelling: str, date: datetime.date) -> list[Order]:
    orders = [
        each.order
        for each in date_readings(spelling)
        if each.order
        and ((each.year or 0) % 100, each.month, each.day)
        == (date.year % 100, date.month, date.day)
    ]
    return orders if len(orders) == 1 else []


def _mark_that_gives(spelling: str, value: Decimal) -> Iterator[DecimalMark]:
    for digits in _DIGITS.findall(spelling):
        marks = [mark for mark, each in digit_readings(digits).items() if each == abs(value)]
        if len(marks) == 1:
            yield marks[0]
