"""The year of a date that gives two digits of it, or none."""

import bisect
import datetime
import itertools
import re
from contextlib import suppress

from pagelm._core.spans import Span

from .date_spellings import are_linked
from .mentions import DateMention

Period = tuple[datetime.date, datetime.date]

# As ICU and Java read two digits.
_YEARS_AHEAD = 20
# What falls due does so within half a year, and a statement looks back over a quarter.
_DAYS_AHEAD, _DAYS_BACK = 183, 100
# Within this many days of a date that has its year, no other year is worth a thought.
_NEAR = 92
_YEAR = re.compile(r"(?<![\w.,/-])(?:19|20)\d\d(?![\w/-]|[.,]\d)")


def full_year(year: int) -> int:
    """Two digits are a year at most twenty years from now, and less than eighty ago."""
    latest = datetime.date.today().year + _YEARS_AHEAD
    return year if year >= 100 else latest - (latest - year) % 100


def bare_years(text: str) -> list[tuple[int, int]]:
    """Each number that looks like a year, after its position."""
    return [(match.start(), int(match[0])) for match in _YEAR.finditer(text)]


class Years:
    """The years that a text states, from which its other dates take theirs."""

    def __init__(self, text: str, stated: list[DateMention], period: Period | None) -> None:
        self._text = text
        self._stated = stated
        self.has_dates = bool(stated)
        self._starts = [each.span.start for each in stated]
        self._given = period
        self._bare = [] if stated else bare_years(text)
        self._are_bare_years_alike = len({year for _, year in self._bare}) == 1
        self._ranges = [
            (first.span.start, (first.date, last.date))
            for first, last in itertools.pairwise(stated)
            if first.date < last.date and are_linked(text, first.span, last.span)
        ]

    def period(self) -> Period | None:
        """The text's first range of dates, or else from its earliest date to its latest."""
        if self._ranges:
            return self._ranges[0][1]
        if dates := [each.date for each in self._stated]:
            return min(dates), max(dates)
        if self._are_bare_years_alike:
            return datetime.date(self._bare[0][1], 1, 1), datetime.date(self._bare[0][1], 12, 31)
        return None

    def dated(self, span: Span, month: int, day: int) -> DateMention | None:
        """None if the text has no year to give. None is ever made up."""
        index = bisect.bisect_left(self._starts, span.start)
        neighbours = self._stated[max(index - 1, 0) : index + 1]
        for other in reversed(neighbours):
            # "30 December to 2 January 2026" begins in the year before.
            around = _around(other.date, other.date, month, day)
            if are_linked(self._text, span, other.span):
                return _last(span, [each for each in around if each <= other.date])
            if are_linked(self._text, other.span, span):
                return _last(span, [each for each in around if each >= other.date][:1])
        if neighbours:
            nearest = min(neighbours, key=lambda each: abs(each.span.start - span.start))
            mention = near(span, month, day, (nearest.date, nearest.date))
            return self._within_a_range(mention) if mention else None
        if self._given:
            return near(span, month, day, self._given)
        index = bisect.bisect_left(self._bare, (span.start,))
        if years := self._bare[max(index - 1, 0) : index + 1]:
            _, year = min(years, key=lambda each: abs(each[0] - span.start))
            with suppress(ValueError):  # 29 February
                date = datetime.date(year, month, day)
                return DateMention(span, date, is_guess=not self._are_bare_years_alike)
        return None

    def _within_a_range(self, mention: DateMention) -> DateMention:
        """A statement's lines lie in the period that its head names."""
        if not (index := bisect.bisect_left(self._ranges, (mention.span.start,))):
            return mention
        first, last = self._ranges[index - 1][1]
        around = _around(first, last, mention.date.month, mention.date.day)
        inside = [each for each in around if first <= each <= last]
        if len(inside) != 1:
            return mention
        is_as_likely = mention.date != inside[0] and not mention.others
        return DateMention(mention.span, inside[0], (mention.date,) * is_as_likely, is_as_likely)


def near(span: Span, month: int, day: int, period: Period) -> DateMention | None:
    """The day in `period`, or in the same year, unless it is just over a New Year."""
    first, last = period

    def days_off(date: datetime.date) -> int:
        return max((first - date).days, (date - last).days, 0)

    def is_plausible(date: datetime.date) -> bool:
        reach = _DAYS_AHEAD if date > last else _DAYS_BACK
        return first.year <= date.year <= last.year or days_off(date) <= reach

    dates = _around(first, last, month, day)
    dates.sort(key=lambda date: (not is_plausible(date), days_off(date), -date.year))
    if not dates:
        return None
    best = dates[0]
    others = [each for each in dates[1:2] if days_off(best) > _NEAR or not days_off(each)]
    is_over_a_new_year = not first.year <= best.year <= last.year
    return DateMention(span, best, tuple(others), bool(others) or is_over_a_new_year)


def _around(first: datetime.date, last: datetime.date, month: int, day: int) -> list[datetime.date]:
    dates = []
    for year in range(max(first.year, last.year - 2) - 1, last.year + 2):
        with suppress(ValueError):  # 29 February
            dates.append(datetime.date(year, month, day))
    return dates


def _last(span: Span, dates: list[datetime.date]) -> DateMention | None:
    return DateMention(span, dates[-1]) if dates else None
