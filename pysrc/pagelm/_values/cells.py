"""Reading a text that is one value and nothing else, such as a table's cell."""

import datetime
import re
from decimal import Decimal

from pagelm._core.spans import Span

from .cldr import cldr
from .currencies import without_currency
from .dates import TextDates, either, usual_order
from .folding import ascii_forms, name_key
from .mentions import UNKNOWN, Conventions, DateMention, NumberMention, Odds, Order
from .numbers import find_numbers
from .times import find_times
from .years import near

LONGEST = 200
# 12,- and 500/- are whole amounts.
_AFTER_A_NUMBER = re.compile(r"\A(?:[.,/] ?[-–—]{1,2}|\.\Z| ?%)")
_DAY_AND_MONTH = re.compile(r"\s*((\d\d?)[-/.](\d\d?)\.?)\s*")
_AFTER_A_WEEKDAY = re.compile(r",?(?: the| de[nr])?\Z")
_AFTER_A_DATE = re.compile(r"[.,]?\s*(?:г|р|r|d|года|року)?\.?")


def read_number(text: str, conventions: Conventions = UNKNOWN) -> NumberMention | None:
    """The number that all of `text` is, apart from a currency or a percent sign."""
    if len(text) > LONGEST:
        return None
    for mention in _widest_first(text, conventions):
        before, after = beside(text, mention.span)
        if not before and not after:
            spelled = text[slice(*mention.span)]
            if re.search(r"\)\Z|\A[-−–]|[-−–]\Z", spelled):
                # With no prose around them, brackets and a dash are a sign.
                others = tuple(each for each in mention.others if each < 0)
                return NumberMention(mention.span, mention.value, others)
            if -mention.value in mention.others:  # 12.50 CR
                return NumberMention(mention.span, -mention.value, (mention.value,))
            return mention._replace(odds=Odds.LIKELY)
    return None


def read_integer(text: str, conventions: Conventions = UNKNOWN) -> NumberMention | None:
    """As `read_number`, but only a whole reading counts: 1.234 is 1234 unless that is ruled out."""
    if not (mention := read_number(text, conventions)):
        return None
    whole = [Decimal(int(each)) for each in (mention.value, *mention.others) if each == int(each)]
    return NumberMention(mention.span, whole[0], tuple(whole[1:])) if whole else None


def read_date(text: str, conventions: Conventions = UNKNOWN) -> DateMention | None:
    """The date that all of `text` is, apart from a weekday and a time.

    One without a year, such as "28 Dec" or "28/12", needs `conventions.period`.
    """
    if len(text) > LONGEST:
        return None
    if short := _DAY_AND_MONTH.fullmatch(ascii_forms(text)):
        return _day_and_month(short, conventions)
    mentions = TextDates(text, conventions, is_a_cell=True).mentions()
    if len(mentions) != 1:
        return None
    start, end = mentions[0].span
    before, after = text[:start].strip(), text[end:]
    is_alone = _AFTER_A_DATE.fullmatch(after.rstrip()) or find_times(after)
    weekday = name_key(_AFTER_A_WEEKDAY.sub("", before))
    return mentions[0] if is_alone and (not weekday or weekday in cldr()["weekdays"]) else None


def read_time(text: str) -> datetime.time | None:
    """The time of day that all of `text` is."""
    if len(text) > LONGEST:
        return None
    text = re.sub(r"\A(\d\d?)\.(\d\d)\Z", r"\1:\2", text.strip())
    for span, time in find_times(text):
        if not span.start and re.fullmatch(r" ?(?:Uhr|uur|h|hrs?)?\.?", text[span.end :]):
            return time
    return None


def beside(text: str, span: Span) -> tuple[str, str]:
    """What stands before and after the number at `span`, apart from what belongs to an amount."""
    before, after = ascii_forms(text[: span.start]), ascii_forms(text[span.end :])
    before = before.strip().removeprefix("+").removesuffix("+")
    return without_currency(before), without_currency(_AFTER_A_NUMBER.sub("", after.rstrip()))


def orders_of_a_day_and_month(text: str) -> dict[Order, tuple[int, int]]:
    """The month and day that a cell such as 28/12 is, under each order that gives one."""
    if not (short := _DAY_AND_MONTH.fullmatch(text)):
        return {}
    first, second = int(short[2]), int(short[3])
    both: dict[Order, tuple[int, int]]
    both = {"day first": (second, first), "month first": (first, second)}
    return {order: each for order, each in both.items() if 0 < each[0] < 13 and 0 < each[1] < 32}


def _widest_first(text: str, conventions: Conventions) -> list[NumberMention]:
    """All of "2 150.00" is one number here. But 15% stays 15, and 5 m is not five million."""
    mentions = find_numbers(text, conventions, down_to=Odds.REMOTE)
    whole = [
        each
        for each in mentions
        if each.odds == Odds.LIKELY or re.search(r"(?:[\d)−–-]|[CD][Rr])\Z", text[: each.span.end])
    ]
    return sorted(whole, key=lambda each: (each.span.start - each.span.end, each.odds))


def _day_and_month(short: re.Match[str], conventions: Conventions) -> DateMention | None:
    if not (period := conventions.period):
        return None
    readings = orders_of_a_day_and_month(short[0])
    known = conventions.order or usual_order(conventions, short[1])
    first: Order = "day first" if known == "day first" else "month first"
    orders = sorted(readings, key=lambda order: order != first)[: 1 if conventions.order else 2]
    mentions = [near(Span(*short.span(1)), *readings[order], period) for order in orders]
    inside = [each for each in mentions if each and period[0] <= each.date <= period[1]]
    return either(inside if len(inside) == 1 else mentions)
