"""Every way in which a text's characters can be read as a date. `dates.py` chooses among them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pagelm._core.spans import Span

from .mentions import Order
from .months import NAME, MonthName, month_named, names_a_month
from .myriads import in_digits


class Reading(NamedTuple):
    span: Span
    # None where the text gives none, and below 100 where it gives two digits.
    year: int | None
    month: int
    day: int
    # For 03/04/25, the order that this reading takes it to have.
    order: Order | None = None
    name: MonthName | None = None
    # The 21 of "14 Jun 21" may be a year or the start of something else.
    is_year_loose: bool = False
    # "5 out" is a date only in a Portuguese text.
    needs_its_language: bool = False
    # "19.01." may be an amount at the end of a sentence.
    is_dotted: bool = False


_Readings = Iterator[Reading]

_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|[º°]|-?го)?"
_YEAR = (
    r"(?:(?:\.?(?: ?,)?\s{1,3}(?:del? |พ\.ศ\. ?)?|\.?[-/]|[,.]|(?<!\d)|\.?,? ?(?=['’]))['’]?"
    r"(?P<year>(?:1[5-9]|2[01]|25)\d\d|(?:(?<=[-/'’])|(?<=[^\W\d]))\d\d)(?![\d:]\d|\d|\.\d\d\b))?"
)
_LOOSE_YEAR = re.compile(r"(?:\.?,? |\.)(\d\d)(?![\w%]|[.,:/]\d)")
# 2026. január 15., 2026 m. sausio 15 d., 2026. gada 15. janvāris, and 2026-Jan-15.
_YEAR_BEFORE = re.compile(r"(?<![\d.,/-])((?:19|20)\d\d)(?:[-/ ]|(\. | m\. |\. gada ))\Z")
_FIRST_NINE = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"]
_ORDINALS = [
    *_FIRST_NINE,
    *["tenth", "eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth"],
    *["seventeenth", "eighteenth", "nineteenth", "twentieth"],
    *(f"twenty-{word}" for word in _FIRST_NINE),
    *["thirtieth", "thirty-first"],
]
_DAYS = {word: day for day, word in enumerate(_ORDINALS, 1)}
_DAY_IN_WORDS = rf"\b(?P<day>{'|'.join(_ORDINALS).replace('-', '[- ]')})"
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "民國": 1911, "民国": 1911}
_BUDDHIST_ERA = 543
_NUMERIC = re.compile(
    r"(?<!\d)(?<!\d[./])(?:(\d{4}|\d\d?)([-/]|\. ?| [-/] |\u200f/)(\d\d?)\2['’]?(\d{4}|\d\d?)"
    r"|((?:19|20)\d\d)(\d\d)(\d\d))(?!\d|[./]\d)"
)
_DOTTED_DAY = re.compile(r"(?<![\w.,])(\d\d?)\.(\d\d)\.(?! ?\d)")
_CLOCK = re.compile(r"(?<![\d:.])(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d)?(?!\d|[.,]\d\d\b)")
_EAST_ASIAN = re.compile(
    rf"(?<!\d)(?:(?P<era>{'|'.join(_ERAS)})?(?P<year>\d{{1,4}}|元)[年년] ?)?"
    r"(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日号號일]"
)
_VIETNAMESE = re.compile(
    r"(?<!\d)(?P<day>\d\d?) (?:tháng|thg) (?P<month>\d\d?)(?:(?:,| năm) (?P<year>\d{4}))?(?!\d)",
    re.IGNORECASE,
)
_DAY_FIRST = re.compile(
    rf"(?<![\d:])(?<!\d\.){_DAY}(?:\.?\s{{0,3}}(?:(?:day )?of |de |d['’]|ב)?|[-/]){NAME}{_YEAR}",
    re.IGNORECASE,
)
_MONTH_FIRST = re.compile(
    rf"\b{NAME}\.?(?:[\s-]{{1,3}}|/)(?:the )?{_DAY}(?!\d|[:.]\d\d?\b)"
    # In "March 5-19" the last number ends a range.
    rf"(?:(?<!-\d)(?<!-\d\d)(?=-\d\d(?!\d))|{_YEAR})",
    re.IGNORECASE,
)
_IN_WORDS = re.compile(rf"{_DAY_IN_WORDS} (?:day )?of {NAME}{_YEAR}", re.IGNORECASE)
_IN_NUMERALS = re.compile(
    r"([〇零一二三四五六七八九]{4})年([一二三四五六七八九十]{1,2})月([一二三四五六七八九十]{1,3})[日号號]"
)
_MONTH_AND_YEAR = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b{NAME}\.?,?[\s-](?:de |of )?(?P<year>\d{{4}})(?!\d)",
        r"(?<![\d./])(?P<month>\d\d?)[./](?P<year>\d{4})(?!\d)",
        r"(?<!\d)(?P<year>\d{4})[年년] ?(?P<month>\d\d?)[月월]",
    )
]

_LINK = (
    r"(?: ?[-‐–—~〜&] ?|[至到]|から"
    r"| (?:to|through|thru|until|till|and|or|bis(?: zum)?|und|au|et|al?|y|e|tot|t/m|по)(?: the)? )"
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}[.,]? )?"
)
_LINKED = re.compile(_LINK, re.IGNORECASE)
_DAY_BEFORE = re.compile(
    rf"(?<![\w.,:/-])({_DAY}(?:[./](?P<month>\d\d?))?\.?){_LINK}\Z", re.IGNORECASE
)
_LISTED_DAY = re.compile(rf"(?<![\w.,:/-])({_DAY}), \Z")
_DAY_AFTER = re.compile(
    rf"{_LINK}({_DAY}[日号號일]?(?![\d月월]|[.,:/]\d\d?(?!\d)| ?[ap]m\b){_YEAR})", re.IGNORECASE
)


def date_readings(text: str) -> _Readings:
    """01/02/2024 is in January and in February. `text` has ASCII's digits.

    Each end of a range has its own span. In "5-9 March 2024", that of the first is "5".
    """
    for reading in filter(_is_possible, _spelled(text)):
        yield reading
        if reading.order != "year first":
            yield from filter(_is_possible, _other_ends(text, reading))


def numeric_dates_and_times(text: str) -> Iterator[Span]:
    """The places whose digits are no numbers."""
    for match in _NUMERIC.finditer(text):
        if match[1] and any(map(_is_possible, _numeric(match))):
            yield Span(*match.span())
    yield from (Span(*match.span()) for match in _CLOCK.finditer(text))


def months_in(text: str) -> Iterator[tuple[tuple[int, int], Span]]:
    """Each month that is given with its year, as a year and a month."""
    for pattern in _MONTH_AND_YEAR:
        for match in pattern.finditer(text):
            if "month" in pattern.groupindex:
                months = [int(match["month"])]
            else:
                months = name.months() if (name := month_named(match["name"])) else []
            yield from (((int(match["year"]), month), Span(*match.span())) for month in months)


def are_linked(text: str, first: Span, last: Span) -> bool:
    """Whether they are the two ends of a range."""
    link = _LINKED.match(text, first.end)
    return link is not None and link.end() == last.start


def _spelled(text: str) -> _Readings:
    for match in _NUMERIC.finditer(text):
        yield from _numeric(match)
    for match in _DOTTED_DAY.finditer(text):
        yield Reading(Span(*match.span()), None, int(match[2]), int(match[1]), is_dotted=True)
    for pattern in (_DAY_FIRST, _MONTH_FIRST, *[_IN_WORDS] * (" of " in text.lower())):
        position = 0
        while found := pattern.search(text, position):
            name = month_named(found["name"])
            # What looked like the year after another word may be the day of a date.
            position = found.end() if name else found.end("name")
            yield from _named(found, name) if name else ()
    for match in (*_EAST_ASIAN.finditer(text), *_VIETNAMESE.finditer(text)):
        year = match["year"] and int(match["year"].replace("元", "1"))
        if year and (era := match.groupdict().get("era")):
            year += _ERAS[era]
        yield Reading(Span(*match.span()), year or None, int(match["month"]), int(match["day"]))
    for match in _IN_NUMERALS.finditer(text):
        year, month, day = map(in_digits, match.groups())
        yield Reading(Span(*match.span()), year, month, day)


def _numeric(match: re.Match[str]) -> _Readings:
    span = Span(*match.span())
    first, second, third = match.group(1, 3, 4) if match[1] else match.group(5, 6, 7)
    if len(first) == 4:
        if len(third) <= 2:
            yield Reading(span, int(first), int(second), int(third))
    elif len(third) > 1:
        yield Reading(span, int(third), int(second), int(first), "day first")
        yield Reading(span, int(third), int(first), int(second), "month first")
        if len(first) == len(second) == len(third):
            yield Reading(span, int(first), int(second), int(third), "year first")


def _named(match: re.Match[str], name: MonthName) -> _Readings:
    text, span = match.string, Span(*match.span())
    day = int(match["day"]) if match["day"].isdecimal() else _day_in_words(match["day"])
    year = int(match["year"]) if match["year"] else None
    is_english = "en" in name.by_language
    if year and "th" in name.by_language and year > 2400:
        year -= _BUDDHIST_ERA
    before = year is None and _YEAR_BEFORE.search(text, max(span.start - 12, 0), span.start)
    if before and (not is_english if before[2] else match.re is _MONTH_FIRST):
        year, span = int(before[1]), Span(before.start(), span.end)
    is_doubtful = name.may_be_a_word or (match.re is _MONTH_FIRST and not is_english)
    loose = year is None and _LOOSE_YEAR.match(text, span.end)
    for month in name.months():
        reading = Reading(span, year, month, day, None, name, False, is_doubtful and year is None)
        yield reading
        if loose and not names_a_month(text, loose.end()):
            longer = Span(span.start, loose.end())
            yield reading._replace(span=longer, year=int(loose[1]), is_year_loose=True)


def _day_in_words(ordinal: str) -> int:
    return _DAYS.get(ordinal.lower().replace(" ", "-"), 0)


def _is_possible(reading: Reading) -> bool:
    return 1 <= reading.month <= 12 and 1 <= reading.day <= 31


def _other_ends(text: str, reading: Reading) -> _Readings:
    """The end of its range that leaves the month unsaid."""
    span, day = reading.span, reading.day
    written = text[slice(*span)]
    if (leading := re.match(r"\d+", written)) and int(leading[0]) == day:
        first = _DAY_BEFORE.search(text, max(span.start - 36, 0), span.start)
        # "Till 2 - 25/12/2016" is no range.
        if first and (reading.name or first["month"] or " - " not in first[0]):
            month, its_day = int(first["month"] or reading.month), int(first["day"])
            if (month, its_day) < (reading.month, day):
                start = reading._replace(span=Span(*first.span(1)), month=month, day=its_day)
                yield start
                yield from _listed_before(text, start)
    if (trailing := re.search(r"(\d+)\D{0,2}\Z", written)) and int(trailing[1]) == day:
        last = _DAY_AFTER.match(text, span.end)
        if last and int(last["day"]) > day and not names_a_month(text, last.end("day")):
            year = int(last["year"]) if last["year"] else reading.year
            yield reading._replace(span=Span(*last.span(1)), year=year, day=int(last["day"]))


def _listed_before(text: str, reading: Reading) -> _Readings:
    """The 5 of "5, 6 and 7 March"."""
    listed = _LISTED_DAY.search(text, max(reading.span.start - 8, 0), reading.span.start)
    if listed and int(listed["day"]) < reading.day:
        yield (earlier := reading._replace(span=Span(*listed.span(1)), day=int(listed["day"])))
        yield from _listed_before(text, earlier)
