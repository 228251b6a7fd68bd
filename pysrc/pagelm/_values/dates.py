"""The dates that a text mentions, each read in the one way that the text makes likeliest."""

import collections
import datetime
from collections.abc import Iterable, Iterator

from pagelm._core.spans import Span

from .date_spellings import Reading, date_readings
from .digits import mark_shown_in
from .folding import ascii_forms
from .mentions import UNKNOWN, Conventions, DateMention, Order
from .years import Years, bare_years, full_year

_YEAR_FIRST_LANGUAGES = {"zh", "ja", "ko", "hu", "lt"}
# A leap year, in which every day exists.
_ANY_YEAR = 2000
_YEARS_PLANNED = 10


def find_dates(text: str, conventions: Conventions = UNKNOWN) -> list[DateMention]:
    """Every date that has a year or can take one from the text, in order. None overlap.

    03/04/2025 is settled by the text's other dates, then by `conventions.order`, and then, as a
    guess, by the language.
    """
    return TextDates(text, conventions).mentions()


class TextDates:
    def __init__(self, text: str, conventions: Conventions, *, is_a_cell: bool = False) -> None:
        self._text = ascii_forms(text)
        self._conventions = conventions
        self.readings = [each for each in date_readings(self._text) if _exists(each)]
        self.order = self._shown_order() or conventions.order
        self._places = _apart(self.readings if is_a_cell else self._credible())
        stated = (self._stated(place) for place in self._places if place[0].year is not None)
        self._dated = {mention.span: mention for mention in stated if mention}
        self.years = Years(self._text, list(self._dated.values()), conventions.period)

    def mentions(self) -> list[DateMention]:
        found = (self._dated.get(place[0].span) or self._yearless(place) for place in self._places)
        return [mention for mention in found if mention]

    def _shown_order(self) -> Order | None:
        orders = collections.defaultdict(list)
        for reading in self.readings:
            # 11-23-42 is more likely an article's number.
            is_ahead = full_year(reading.year or 0) > datetime.date.today().year + _YEARS_PLANNED
            if reading.order in ("day first", "month first") and not is_ahead:
                orders[reading.span].append(reading.order)
        # 25/03/14 is also how a year comes first.
        expected = self._conventions.order or usual_order(self._conventions, "")
        if expected == "year first" and all(
            each.year is None or each.year < 100 for each in self.readings if each.order
        ):
            return None
        # The 5 of "5-19/03/2024" shows nothing by itself.
        return only(each[0] for span, each in orders.items() if len(each) == 1 and _is_whole(span))

    def _credible(self) -> Iterator[Reading]:
        firm = [each for each in self.readings if each.year is not None and not each.is_year_loose]
        years = {full_year(each.year or 0) for each in firm}
        years.update(year for _, year in bare_years(self._text))
        languages = {self._conventions.base_language}
        for reading in firm:
            if reading.name and "en" not in reading.name.by_language:
                languages.update(reading.name.by_language)
        languages.discard("en")
        spellings = (self._text[slice(*each.span)] for each in firm if each.order)
        has_dotted_dates = (
            any("." in each for each in spellings) and mark_shown_in(self._text) != "."
        )
        for each in self.readings:
            if each.is_dotted and not has_dotted_dates:
                continue
            spoken = each.name.by_language if each.name else ()
            is_foreign = each.needs_its_language and languages.isdisjoint(spoken)
            if not is_foreign and not (each.is_year_loose and self._is_no_year(each, years)):
                yield each

    def _is_no_year(self, reading: Reading, years: set[int]) -> bool:
        """In a statement of 2026, the 12 of "28 Dec 12 Elm Road" is none."""
        year, end = full_year(reading.year or 0), reading.span.end
        is_far = bool(years) and years.isdisjoint((year - 1, year, year + 1))
        return is_far and self._text[end - 3] == " " and self._text[end : end + 1] == " "

    def _stated(self, place: list[Reading]) -> DateMention | None:
        return either(DateMention(each.span, _date_of(each)) for each in self._likeliest(place))

    def _yearless(self, place: list[Reading]) -> DateMention | None:
        readings = [each for each in self._likeliest(place) if each.year is None]
        return either(self.years.dated(each.span, each.month, each.day) for each in readings)

    def _likeliest(self, place: list[Reading]) -> list[Reading]:
        """The readings of one span that nothing rules out, the likeliest first."""
        if name := place[0].name:
            months = name.months(self._conventions.base_language)
            return [each for each in place if each.month in months] or place
        if settled := [each for each in place if each.order == self.order]:
            return settled
        usual = usual_order(self._conventions, self._text[slice(*place[0].span)])
        # Most of the world puts a short year last.
        likely = [each for each in place if each.order != "year first" or usual == "year first"]
        return sorted(likely, key=lambda each: each.order != usual)


def usual_order(conventions: Conventions, spelling: str) -> Order:
    if conventions.base_language in _YEAR_FIRST_LANGUAGES:
        return "year first"
    # Americans seldom write a date with dots.
    is_american = conventions.language.lower() == "en-us" and "." not in spelling
    return "month first" if is_american else "day first"


def either(mentions: Iterable[DateMention | None]) -> DateMention | None:
    """The first of several readings of one span, with the rest as its others."""
    if not (found := [each for each in mentions if each]):
        return None
    best, *others = dict.fromkeys(date for each in found for date in (each.date, *each.others))
    return DateMention(found[0].span, best, tuple(others), found[0].is_guess or bool(others))


def only(orders: Iterable[Order]) -> Order | None:
    distinct = set(orders)
    return distinct.pop() if len(distinct) == 1 else None


def _is_whole(span: Span) -> bool:
    return span.end - span.start >= len("1/1/25")


def _date_of(reading: Reading) -> datetime.date:
    year = _ANY_YEAR if reading.year is None else full_year(reading.year)
    return datetime.date(year, reading.month, reading.day)


def _exists(reading: Reading) -> bool:
    try:
        _date_of(reading)
    except ValueError:  # 30 February
        return False
    return True


def _apart(readings: Iterable[Reading]) -> list[list[Reading]]:
    """The readings of each span, in order. Of spans that overlap, one with a plain year wins."""
    places: dict[tuple[Span, bool], list[Reading]] = collections.defaultdict(list)
    for reading in readings:
        places[reading.span, reading.year is None].append(reading)

    def rank(place: list[Reading]) -> tuple[bool, int, int]:
        first = place[0]
        return first.year is None or first.is_year_loose, first.span.start, -first.span.end

    kept = []
    taken: set[int] = set()
    for place in sorted(places.values(), key=rank):
        if taken.isdisjoint(positions := range(*place[0].span)):
            taken.update(positions)
            kept.append(place)
    return sorted(kept, key=lambda place: place[0].span)
