"""A text, indexed so that many values can be looked up in it."""

import bisect
import functools
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import TypeVar

from pagelm._core.spans import Span

from .date_spellings import Reading, date_readings, months_in
from .dates import TextDates
from .digits import digit_readings
from .folding import FoldedText, ascii_forms, digit_only, without_case, without_punctuation
from .mentions import UNKNOWN, Odds
from .numbers import find_numbers
from .times import find_times
from .words import is_loose_quotation, stands_alone

Key = TypeVar("Key")
# The year is None where the text leaves it open.
Date = tuple[int | None, int, int]
Time = tuple[int, int, int]

_CLOCK = r"(\d\d):(\d\d)(?::(\d\d)(?:\.\d+)?)?(?:[Zz]|[+-]\d\d:?\d\d)?"
_MOMENT = re.compile(rf"(?:(\d{{4}})-(\d\d)-(\d\d)[Tt ])?{_CLOCK}")
_AMOUNT = re.compile(r"[$€£¥₹]? ?(-?)((?!0\d)\d[\d.,]*)")
_PHONE = re.compile(r"\+?(?:[ ().-]{0,2}\d){7,15}")
_PHONE_IN_TEXT = re.compile(r"(?<![\d.,])[+(]?\d(?:[ ().\xa0\u2010-\u2013-]{0,2}\d)*")
_MAX_GAP = 20


class TextIndex:
    def __init__(self, text: str) -> None:
        self.text = text
        self._found: dict[str, list[Span]] = {}

    def spans(self, value: str | float) -> list[Span]:
        """Every place where `value` stands, in order."""
        if not isinstance(value, str):
            return self._numbers.get(Decimal(str(value)), [])
        if value not in self._found:
            self._found[value] = (
                self._quoted(value)
                or self._respelled(ascii_forms(value).strip())
                or self._loose(value)
            )
        return self._found[value]

    def _quoted(self, value: str) -> list[Span]:
        # After its "to", Arabic drops the first letter of its "the".
        spellings = [value, "ل" + value[1:]] if value.startswith("ال") else [value]
        found = sorted(span for each in spellings for span in self._caseless.find(each))
        return _apart(span for span in found if stands_alone(value, self.text, span))

    def _loose(self, value: str) -> list[Span]:
        """Words that the text breaks at a line's end, or gives other accents or punctuation."""
        if not any(map(str.isalpha, value)):
            return []
        return _apart(
            span
            for span in self._unpunctuated.find(value)
            if stands_alone(value, self.text, span)
            and is_loose_quotation(value, self.text[span.start : span.end])
        )

    def _respelled(self, value: str) -> list[Span]:
        """A string that is a date, a time, an amount or a phone number, written another way."""
        if moment := _MOMENT.fullmatch(value):
            year, month, day, hour, minute, second = (int(part or 0) for part in moment.groups())
            time = (hour, minute, second)
            return self._moments((year, month, day), time) if year else self._times.get(time, [])
        if len(value) > 40:
            return []
        whole = Span(0, len(value))
        if named := re.fullmatch(r"(\d{4})-(\d\d)", value):
            return self._months.get((int(named[1]), int(named[2])), [])
        readings = [each for each in date_readings(value) if each.span == whole]
        if dates := [date for each in readings for date in _in_each_century(each)]:
            return sorted({span for date in dates for span in self._days(date)})
        if times := [time for span, time in find_times(value) if span == whole]:
            return self._times.get((times[0].hour, times[0].minute, times[0].second), [])
        if amount := _AMOUNT.fullmatch(value):
            # As JSON reads it if it can: "1.250" is not also 1250.
            plain = re.fullmatch(r"\d+\.\d+", amount[2])
            numbers = (
                [Decimal(amount[2])] if plain else sorted(digit_readings(amount[2]).values())[-1:]
            )
            if numbers and (spans := self._numbers.get(-numbers[0] if amount[1] else numbers[0])):
                return spans
            if plain:
                return []
        return list(self._phones(value)) if _PHONE.fullmatch(value) else []

    def _phones(self, value: str) -> Iterator[Span]:
        text = self._ascii
        for start, end in self._digits.find(value):
            starts = (start - 1, start) if text[start - 1 : start] in ("+", "(") else (start,)
            written = next(
                filter(None, (_PHONE_IN_TEXT.fullmatch(text, at, end) for at in starts)), None
            )
            if (
                written
                and not re.fullmatch(r"\d+\.\d+", written[0])
                and not re.match(r"[.,]?\d", text[end : end + 2])
            ):
                yield Span(*written.span())

    def _days(self, date: Date) -> list[Span]:
        """A date written without its year counts if the text names that year somewhere."""
        year, month, day = date
        if year is None:
            return [
                span for key, spans in self._dates.items() if key[1:] == date[1:] for span in spans
            ]
        if date not in self._dates and self.spans(year):
            date = (None, month, day)
        return self._dates.get(date, [])

    def _moments(self, date: Date, time: Time) -> list[Span]:
        days, clocks = self._days(date), self._times.get(time, [])
        fewer, more = sorted((days, clocks), key=len)  # a log has one day on every line
        joined = []
        for one in fewer:
            index = bisect.bisect_left(more, one)
            for other in more[max(index - 1, 0) : index + 1]:
                if max(other.start - one.end, one.start - other.end) <= _MAX_GAP:
                    joined.append(Span(min(one.start, other.start), max(one.end, other.end)))
        # The time that ends one line is near the next line's date, but is not its time.
        joined = [span for span in joined if "\n" not in self.text[slice(*span)]] or joined
        # Midnight is how a date-time says that only the day is known.
        return joined or (days if clocks or time == (0, 0, 0) else [])

    @functools.cached_property
    def _ascii(self) -> str:
        return ascii_forms(self.text)

    @functools.cached_property
    def _caseless(self) -> FoldedText:
        return FoldedText(self.text, without_case)

    @functools.cached_property
    def _unpunctuated(self) -> FoldedText:
        return FoldedText(self.text, without_punctuation)

    @functools.cached_property
    def _digits(self) -> FoldedText:
        return FoldedText(self.text, digit_only)

    @functools.cached_property
    def _numbers(self) -> dict[Decimal, list[Span]]:
        return _grouped(
            (value, each.span)
            for each in find_numbers(self.text, down_to=Odds.REMOTE)
            for value in (each.value, *each.others)
        )

    @functools.cached_property
    def _dates(self) -> dict[Date, list[Span]]:
        dates = TextDates(self.text, UNKNOWN)
        found: list[tuple[Date, Span]] = []
        for reading in dates.readings:
            span, year, month, day = reading[:4]
            dated = dates.years.dated(span, month, day) if year is None else None
            if dated:
                found += (((each.year, month, day), span) for each in (dated.date, *dated.others))
            if not dated or dated.others or not dates.years.has_dates:
                found += ((date, span) for date in _in_each_century(reading))
        return _grouped(found)

    @functools.cached_property
    def _months(self) -> dict[tuple[int, int], list[Span]]:
        return _grouped(months_in(self._ascii))

    @functools.cached_property
    def _times(self) -> dict[Time, list[Span]]:
        times = find_times(self.text)
        return _grouped(((time.hour, time.minute, time.second), span) for span, time in times)


def _in_each_century(reading: Reading) -> list[Date]:
    """Whoever gave the value may know more than the text says, as that it is a date of birth."""
    year = reading.year
    years = [year] if year is None or year >= 100 else [1900 + year, 2000 + year]
    return [(each, reading.month, reading.day) for each in years]


def _apart(spans: Iterable[Span]) -> list[Span]:
    """Of spans in order, those that do not overlap an earlier one."""
    kept: list[Span] = []
    for span in spans:
        if not kept or kept[-1].end <= span.start:
            kept.append(span)
    return kept


def _grouped(mentions: Iterable[tuple[Key, Span]]) -> dict[Key, list[Span]]:
    groups: dict[Key, dict[int, Span]] = {}
    for key, span in sorted(mentions, key=lambda mention: mention[1]):
        groups.setdefault(key, {})[span.start] = span
    return {key: list(spans.values()) for key, spans in groups.items()}
