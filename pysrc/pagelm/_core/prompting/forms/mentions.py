"""The dates and numbers that a text offers, each as the model may spell it and as it is meant."""

import collections
import datetime
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from pagelm._core.spans import Span
from pagelm._values.dates import dates_in
from pagelm._values.numbers import numbers_in

Order = Literal["day first", "month first"]

# As POSIX reads a year of two digits.
_CENTURY = range(1969, 2069)
_MOST_DIGITS = 20
_JSON_NUMBER = r"(?:0|[1-9][0-9]*)(?:\.[0-9]+)?"
# web/models/language/onnx/quoting.js lets a model write these three marks within a number.
_MARKED_NUMBER = re.compile(r"[0-9][0-9.]*+(?:[,' ][0-9][0-9.]*+)++\Z")


@dataclass(frozen=True)
class DateMention:
    spelling: str
    span: Span
    date: datetime.date
    # The text could as well mean another day, or does not give the year.
    is_guess: bool


def offered_dates(text: str, known_order: Order | None, usual_order: Order) -> list[DateMention]:
    """`known_order` settles 03/04/2025. The text's other dates overrule it."""
    readings = _readings(text)
    stated = [(span, date) for span, dates in readings.items() for date in dates if date.year > 4]
    certain = (
        (text[slice(*span)], dates[0]) for span, dates in readings.items() if len(dates) == 1
    )
    order = shown_order(certain) or known_order
    mentions = []
    for span, dates in readings.items():
        spelling = text[slice(*span)]
        wanted = order or usual_order
        date = min(dates, key=lambda each: (_order_of(spelling, each) != wanted, each))
        if date.year > 4:
            mentions.append(DateMention(spelling, span, date, len(dates) > 1 and not order))
        elif dated := _with_year(date, span, stated, text):
            mentions.append(DateMention(spelling, span, dated, is_guess=False))
    return mentions


def shown_order(dates: Iterable[tuple[str, datetime.date]]) -> Order | None:
    """The order that all of these spellings have, among those that show one."""
    orders = {_order_of(spelling, date) for spelling, date in dates} - {None}
    return orders.pop() if len(orders) == 1 else None


def offered_numbers(text: str, *, whole: bool) -> Iterator[tuple[str, str, Span]]:
    """Each as a model may spell it, and as it is meant in JSON. 1,234 has two meanings."""
    found = [
        (format(n, "f"), span) for n, span in numbers_in(text) if abs(n.adjusted()) < _MOST_DIGITS
    ]
    # Digits that touch letters, as in RM68.10, are no evidence for a value but may well be one.
    found += ((m[0], Span(*m.span())) for m in re.finditer(rf"(?<=[A-Za-z]){_JSON_NUMBER}", text))
    if whole:
        found = [(_shortest(number), span) for number, span in found]
        offers = [*_with_marks(text, found), *((number, number, span) for number, span in found)]
        yield from ((spelling, n, span) for spelling, n, span in offers if "." not in n)
    else:
        yield from _with_marks(text, found)
        yield from _in_json(text, found)


def _in_json(text: str, found: list[tuple[str, Span]]) -> Iterator[tuple[str, str, Span]]:
    meant = {_shortest(number) for number, _ in found}
    for number, span in found:
        short = _shortest(number)
        spellings = {number, short, short if "." in short else f"{short}.0"}
        yield from ((each, each, span) for each in spellings)
        for each in _miscopies(text[slice(*span)]):
            if re.fullmatch(_JSON_NUMBER, each) and _shortest(each) not in meant:
                yield each, number, span


def _miscopies(written: str) -> set[str]:
    """A model may stop at the comma of 1.284,50, skip it, or take 1'284.50 for 1.28450."""
    copies = {written.replace(",", ""), *re.findall(r"^\d+\.\d+(?=,)", written)}
    if marked := re.fullmatch(r"(\d{1,3})\W(\d{3}\D\d+)", written):
        copies.add(f"{marked[1]}.{re.sub(r'[^0-9]', '', marked[2])}")
    return {*copies, *map(_shortest, copies)}


def _with_marks(text: str, found: list[tuple[str, Span]]) -> Iterator[tuple[str, str, Span]]:
    """Numbers as the text has them where JSON cannot. Copied so, 1,234 is the larger reading."""
    by_size = sorted(found, key=lambda each: abs(float(each[0])))
    largest = {(span, number.startswith("-")): number for number, span in by_size}
    for (span, is_negative), number in largest.items():
        written = re.sub(r"\s", " ", text[slice(*span)]).replace("’", "'")
        if marked := _MARKED_NUMBER.search(written):
            sign = "-" if is_negative else ""
            for each in {marked[0], re.sub(r"[.,]00?\Z", "", marked[0])}:
                yield sign + each, number, span


def _shortest(number: str) -> str:
    return number.rstrip("0").removesuffix(".") if "." in number else number


def _readings(text: str) -> dict[Span, list[datetime.date]]:
    """A date without a year gets the year 4, which has every day."""
    found = collections.defaultdict(set)
    for (year, month, day), span in dates_in(text):
        try:
            found[span].add(datetime.date(year or 4, month, day))
        except ValueError:  # 30 February
            continue
    return {
        span: sorted([date for date in dates if date.year in _CENTURY] or dates)
        for span, dates in sorted(found.items())
    }


def _order_of(spelling: str, date: datetime.date) -> Order | None:
    digits = re.fullmatch(r"(\d\d?)\D{1,2}(\d\d?)\D{1,2}\d+", spelling)
    if not digits or date.day == date.month:
        return None
    orders: dict[tuple[int, ...], Order] = {
        (date.day, date.month): "day first",
        (date.month, date.day): "month first",
    }
    return orders.get(tuple(map(int, digits.groups())))


def _with_year(
    date: datetime.date, span: Span, stated: list[tuple[Span, datetime.date]], text: str
) -> datetime.date | None:
    """In "7 July to 18 July 2025" the year is that of both. In "30 December to 2 January" not."""
    years = [(other, each.year) for other, each in stated]
    years = years or [(Span(*m.span()), int(m[0])) for m in re.finditer(r"\b(19|20)\d\d\b", text)]
    if not years:
        return None
    nearest, year = min(years, key=lambda each: abs(each[0].start - span.end))
    ends = dict(stated).get(nearest) if 0 <= nearest.start - span.end <= len(" through ") else None
    crosses_new_year = ends is not None and (date.month, date.day) > (ends.month, ends.day)
    try:
        return date.replace(year=year - crosses_new_year)
    except ValueError:  # 29 February
        return None
