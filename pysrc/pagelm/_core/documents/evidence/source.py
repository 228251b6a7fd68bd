"""A text, indexed so that many values can be looked up in it."""

import bisect
import functools
import itertools
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import TypeVar

from .dates import Date, Time, dates_in, times_in
from .numbers import numbers_in, readings
from .spans import Span

Key = TypeVar("Key")

_PLAIN_MARKS = str.maketrans("‘’‚ʼ“”„«»‐‒–—−", '\'\'\'\'"""""-----')
# Scripts in which a word can begin or end with no space beside it.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\ud7af\U00020000-\U0003ffff]"
)
_CLOCK = r"(\d\d):(\d\d)(?::(\d\d)(?:\.\d+)?)?(?:[Zz]|[+-]\d\d:?\d\d)?"
_MOMENT = re.compile(rf"(?:(\d{{4}})-(\d\d)-(\d\d)[Tt ])?{_CLOCK}")
_AMOUNT = re.compile(r"[$€£¥₹]? ?(-?)((?!0\d)\d[\d.,]*)")
_PHONE = re.compile(r"\+?(?:[ ().-]{0,2}\d){7,15}")
_IN_A_NUMBER = re.compile(r"\d(?:\.\d|,\d{2,3}\b)")
_MAX_GAP = 20


class Source:
    def __init__(self, text: str) -> None:
        self.text = text
        self._found: dict[str, list[Span]] = {}

    def spans(self, value: str | float) -> list[Span]:
        """Every place where `value` stands, in order."""
        if not isinstance(value, str):
            return self._numbers.get(Decimal(str(value)), [])
        if value not in self._found:
            self._found[value] = self._words(value) or self._respelled(value.strip())
        return self._found[value]

    def _words(self, value: str) -> list[Span]:
        needle = "".join(map(_fold, value))
        haystack, offsets = self._folded
        spans = []
        position = haystack.find(needle) if needle else -1
        while position >= 0:
            start = bisect.bisect_right(offsets, position) - 1
            end = bisect.bisect_left(offsets, position + len(needle))
            whole = offsets[start] == position and offsets[end] == position + len(needle)
            if found := whole and self._stands_alone(value, start, end):
                spans.append(Span(start, end))
            position = haystack.find(needle, position + (len(needle) if found else 1))
        return spans

    def _stands_alone(self, value: str, start: int, end: int) -> bool:
        if len(value) < 7 and value.isdecimal() and end - start > len(value):
            return False  # "12" is not in "1 2", though a card number may come in groups
        return not (_continues(self.text, start) or _continues(self.text, end))

    def _respelled(self, value: str) -> list[Span]:
        """A string that is a date, a time, an amount or a phone number, written another way."""
        if moment := _MOMENT.fullmatch(value):
            year, month, day, hour, minute, second = (int(part or 0) for part in moment.groups())
            time = (hour, minute, second)
            return self._moments((year, month, day), time) if year else self._times.get(time, [])
        if len(value) > 40:
            return []
        whole = Span(0, len(value))
        if dates := [date for date, span in dates_in(value) if span == whole]:
            return sorted({span for date in dates for span in self._days(date)})
        if times := [time for time, span in times_in(value) if span == whole]:
            return self._times.get(times[0], [])
        if amount := _AMOUNT.fullmatch(value):
            # As JSON reads it if it can: "1.250" is not also 1250.
            plain = re.fullmatch(r"\d+\.\d+", amount[2])
            numbers = [Decimal(amount[2])] if plain else sorted(readings(amount[2]))[-1:]
            if numbers and (spans := self._numbers.get(-numbers[0] if amount[1] else numbers[0])):
                return spans
            if plain:
                return []
        if _PHONE.fullmatch(value):
            digits = r"[ ().\xa0-]{0,2}".join(re.findall(r"\d", value))
            found = re.finditer(rf"(?<![\d.,])[+(]?{digits}(?![.,]?\d)", self.text)
            return [
                Span(*match.span()) for match in found if not re.fullmatch(r"\d+\.\d+", match[0])
            ]
        return []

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
        joined = []
        for day in days:
            index = bisect.bisect_left(clocks, day)
            for clock in clocks[max(index - 1, 0) : index + 1]:
                if max(clock.start - day.end, day.start - clock.end) <= _MAX_GAP:
                    joined.append(Span(min(day.start, clock.start), max(day.end, clock.end)))
        # Midnight is how a date-time says that only the day is known.
        return joined or (days if clocks or time == (0, 0, 0) else [])

    @functools.cached_property
    def _folded(self) -> tuple[str, list[int]]:
        """The text without case and spacing, and where each character of the original went."""
        pieces = list(map(_fold, self.text))
        return "".join(pieces), [0, *itertools.accumulate(map(len, pieces))]

    @functools.cached_property
    def _numbers(self) -> dict[Decimal, list[Span]]:
        # The 3 of 2024-03-05 or 3:15 would vouch for any invented quantity.
        mentions = itertools.chain(*self._dates.values(), *self._times.values())
        numeric = (
            span for span in mentions if re.match(r"\d+[-/.:]\d", self.text[span.start : span.end])
        )
        taken = {position for span in numeric for position in range(*span)}
        found = [(n, span) for n, span in numbers_in(self.text) if span.start not in taken]
        years = (match for match in re.finditer(r"\d{4}", self.text) if match.start() in taken)
        return _grouped([*found, *((Decimal(year[0]), Span(*year.span())) for year in years)])

    @functools.cached_property
    def _dates(self) -> dict[Date, list[Span]]:
        return _grouped(dates_in(self.text))

    @functools.cached_property
    def _times(self) -> dict[Time, list[Span]]:
        return _grouped(times_in(self.text))


@functools.lru_cache(maxsize=16384)
def _fold(character: str) -> str:
    if unicodedata.category(character) == "Cf":  # soft hyphens, joiners and direction marks
        return ""
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return "".join(decomposed.translate(_PLAIN_MARKS).split())


def _continues(text: str, position: int) -> bool:
    """Whether one word or number lies on both sides of `position`."""
    if not 0 < position < len(text):
        return False
    left, right = text[position - 1], text[position]
    if unicodedata.category(right).startswith("M"):
        return left.isalpha()
    if left.isdigit() and re.match(r"T\d", text[position : position + 2]):
        return False  # a date before its time
    if any(_IN_A_NUMBER.match(text, start) for start in (position - 1, max(position - 2, 0))):
        return True
    return left.isalnum() and right.isalnum() and not _UNSPACED.search(left + right)


def _grouped(mentions: Iterable[tuple[Key, Span]]) -> dict[Key, list[Span]]:
    groups: dict[Key, dict[int, Span]] = {}
    for key, span in sorted(mentions, key=lambda mention: mention[1]):
        groups.setdefault(key, {})[span.start] = span
    return {key: list(spans.values()) for key, spans in groups.items()}
