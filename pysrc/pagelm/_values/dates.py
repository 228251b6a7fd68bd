"""The dates and times of day that a text mentions."""

import re
from collections.abc import Iterator

from pagelm._core.spans import Span

from .folding import ascii_forms
from .months import MONTH_NAMES, month_number
from .myriads import in_digits

# The year is None where the text gives none.
Date = tuple[int | None, int, int]
Time = tuple[int, int, int]
_Mentions = Iterator[tuple[Date, Span]]

_NAME = (
    rf"(?P<name>{'|'.join(sorted(MONTH_NAMES, key=lambda name: (-len(name), name)))})(?![^\W\d])"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º)?"
_YEAR = (
    r"(?:(?:\.?(?: ?,)?\s{1,3}(?:del? )?|[-/,.]|(?<!\d)|\.?,? ?(?=['’]))['’]?"
    r"(?P<year>\d{4}|(?:(?<=[-/'’])|(?<=[^\W\d]))\d\d)(?![\d:]\d|\d))?"
)
# The 21 of "14 Jun 21" may be a year or the start of something else, so both are readings.
_MAYBE_YEAR = re.compile(r"(?:\.?,? |\.)(\d\d)(?![\w%]|[.,:/]\d)")
_FIRST_NINE = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"]
_ORDINALS = {
    word: day
    for day, word in enumerate(
        [
            *_FIRST_NINE,
            *["tenth", "eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth"],
            *["seventeenth", "eighteenth", "nineteenth", "twentieth"],
            *(f"twenty-{word}" for word in _FIRST_NINE),
            *["thirtieth", "thirty-first"],
        ],
        1,
    )
}
_DAY_IN_WORDS = rf"\b(?P<day>{'|'.join(_ORDINALS).replace('-', '[- ]')})"
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "民國": 1911, "民国": 1911}
_NUMERIC = [
    re.compile(rf"(?<!\d)(?<!\d[./]){pattern}(?!\d|[./]\d)")
    for pattern in (
        r"(?P<year>\d{4})([-/]|\. ?)(?P<month>\d\d?)\2(?P<day>\d\d?)",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<day>\d\d?)([-/]|\. ?)(?P<month>\d\d?)\2['’]?(?P<year>\d{4}|\d\d)",
        r"(?P<month>\d\d?)([-/.])(?P<day>\d\d?)\2['’]?(?P<year>\d{4}|\d\d)",
    )
]
_EAST_ASIAN = re.compile(
    rf"(?<!\d)(?:(?P<era>{'|'.join(_ERAS)})?(?P<year>\d{{1,4}})[年년] ?)?"
    r"(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日号號일]"
)
_NAMED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<![\d:]){_DAY}(?:\.?\s{{0,3}}(?:(?:day )?of |de |ב)?|[-/]){_NAME}{_YEAR}",
        rf"\b(?=\w++\.?[\s-]{{1,3}}(?:the )?\d){_NAME}\.?[\s-]{{1,3}}(?:the )?{_DAY}(?!\d|:\d)"
        # In "March 5-19" the last number ends a range.
        rf"(?:(?<!-\d)(?<!-\d\d)(?=-\d\d(?!\d))|{_YEAR})",
        rf"{_DAY_IN_WORDS} (?:day )?of {_NAME}{_YEAR}",
    )
]
_IN_NUMERALS = re.compile(
    r"([〇零一二三四五六七八九]{4})年([一二三四五六七八九十]{1,2})月([一二三四五六七八九十]{1,3})[日号號]"
)
_MONTH_AND_YEAR = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b{_NAME}\.?,?[\s-](?:de |of )?(?P<year>\d{{4}})(?!\d)",
        r"(?<![\d./])(?P<month>\d\d?)[./](?P<year>\d{4})(?!\d)",
        r"(?<!\d)(?P<year>\d{4})[年년] ?(?P<month>\d\d?)[月월]",
    )
]
# The last resort for 21-06-14, since most of the world puts a short year last.
_SHORT_YEAR_FIRST = re.compile(
    r"(?<![\d./-])(?P<year>\d\d)([-/.])(?P<month>\d\d)\2(?P<day>\d\d)(?![./-]?\d)"
)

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
    rf"{_LINK}({_DAY}[日号號일]?(?![\d月월]|[.,:/]\d\d?(?!\d)|\.?\s?{_NAME}| ?[ap]m\b){_YEAR})",
    re.IGNORECASE,
)
_TIME = re.compile(
    r"(?<![\d:.])(?P<hour>\d\d?)"
    r"(?:(?:[:h時时点]|시 ?)(?P<minute>\d\d)(?::(?P<second>\d\d)|[分분])?|\.(?P<dotted>\d\d))?"
    r"(?:\s?(?P<half>[ap])(?:\.m\.|m\b))?(?!\d)|\b(?P<word>noon|midnight)\b",
    re.IGNORECASE,
)


def dates_in(text: str) -> _Mentions:
    """Each reading of each date: 01/02/2024 is in January and in February.

    Each end of a range has its own span. In "5-9 March 2024", that of the first is "5".
    """
    text = ascii_forms(text)
    for pattern in (*_NUMERIC, _EAST_ASIAN, *_NAMED):
        for match in pattern.finditer(text):
            for date, span in _readings(match):
                yield from filter(_is_possible, _with_other_end(text, date, span))
    for match in _IN_NUMERALS.finditer(text):
        year, month, day = map(in_digits, match.groups())
        yield from filter(_is_possible, [((year, month, day), Span(*match.span()))])


def months_in(text: str) -> Iterator[tuple[tuple[int, int], Span]]:
    """Each month that is given with its year, as a year and a month."""
    for pattern in _MONTH_AND_YEAR:
        for match in pattern.finditer(ascii_forms(text)):
            parts = match.groupdict()
            month = int(parts["month"]) if "month" in parts else month_number(parts["name"])
            yield (int(parts["year"]), month), Span(*match.span())


def dates_with_a_short_year_first(text: str) -> _Mentions:
    """The unlikely reading of 21-06-14, which `dates_in` leaves out."""
    for match in _SHORT_YEAR_FIRST.finditer(ascii_forms(text)):
        yield from _readings(match)


def _readings(match: re.Match[str]) -> _Mentions:
    parts = match.groupdict()
    month = int(parts["month"]) if "month" in parts else month_number(parts["name"])
    day = int(parts["day"]) if parts["day"].isdecimal() else _day_in_words(parts["day"])
    span = Span(*match.span())
    years = (
        [_ERAS[parts["era"]] + int(parts["year"])] if parts.get("era") else _years(parts["year"])
    )
    mentions = [((year, month, day), span) for year in years]
    if (
        "name" in parts
        and not parts["year"]
        and (short := _MAYBE_YEAR.match(match.string, span.end))
    ):
        mentions += [
            ((year, month, day), Span(span.start, short.end())) for year in _years(short[1])
        ]
    return filter(_is_possible, mentions)


def _day_in_words(ordinal: str) -> int:
    return _ORDINALS.get(ordinal.lower().replace(" ", "-"), 0)


def _years(written: str | None) -> list[int | None]:
    if not written:
        return [None]
    return [1900 + int(written), 2000 + int(written)] if len(written) == 2 else [int(written)]


def _is_possible(mention: tuple[Date, Span]) -> bool:
    (_, month, day), _ = mention
    return 1 <= month <= 12 and 1 <= day <= 31


def _with_other_end(text: str, date: Date, span: Span) -> _Mentions:
    """The date, and the end of its range that leaves the month unsaid."""
    year, month, day = date
    yield date, span
    written = text[span.start : span.end]
    if re.match(rf"0?{day}(?!\d)", written):
        first = _DAY_BEFORE.search(text, max(span.start - 36, 0), span.start)
        if first and (start := (int(first["month"] or month), int(first["day"]))) < (month, day):
            yield (year, *start), Span(*first.span(1))
            yield from _listed_before(text, (year, *start), first.start(1))
    if re.search(rf"(?<!\d)0?{day}\D{{0,2}}\Z", written):
        last = _DAY_AFTER.match(text, span.end)
        if last and int(last["day"]) > day:
            for its_year in _years(last["year"]) if last["year"] else [year]:
                yield (its_year, month, int(last["day"])), Span(*last.span(1))


def _listed_before(text: str, date: Date, position: int) -> _Mentions:
    """The 5 of "5, 6 and 7 March"."""
    year, month, day = date
    listed = _LISTED_DAY.search(text, max(position - 8, 0), position)
    if listed and int(listed["day"]) < day:
        yield (earlier := (year, month, int(listed["day"]))), Span(*listed.span(1))
        yield from _listed_before(text, earlier, listed.start(1))


def with_shared_years(text: str, mentions: list[tuple[Date, Span]]) -> _Mentions:
    """Give both ends of a range the year that one of them has. It may cross a New Year."""
    text = ascii_forms(text)
    starting: dict[int, list[Date]] = {}
    ending: dict[int, list[Date]] = {}
    for date, span in mentions:
        starting.setdefault(span.start, []).append(date)
        if link := _LINKED.match(text, span.end):
            ending.setdefault(link.end(), []).append(date)
    for date, span in mentions:
        years: list[int | None] = []
        if date[0] is None:
            link = _LINKED.match(text, span.end)
            later = starting.get(link.end(), ()) if link else ()
            years += [year - (date[1:] > (*rest,)) for year, *rest in later if year]
            earlier = ending.get(span.start, ())
            years += [year + (date[1:] < (*rest,)) for year, *rest in earlier if year]
        for year in dict.fromkeys(years or [date[0]]):
            yield (year, date[1], date[2]), span


def times_in(text: str) -> Iterator[tuple[Time, Span]]:
    for match in _TIME.finditer(ascii_forms(text)):
        if match["word"]:
            yield (12 if match["word"].lower() == "noon" else 0, 0, 0), Span(*match.span())
        elif match["minute"] or match["half"]:
            hour, minute = int(match["hour"]), int(match["minute"] or match["dotted"] or 0)
            if match["half"]:
                hour = hour % 12 + (12 if match["half"] in "pP" else 0)
            if hour < 24 and minute < 60:
                yield (hour, minute, int(match["second"] or 0)), Span(*match.span())
