"""The dates and times of day that a text mentions."""

import re
from collections.abc import Iterator

from .spans import Span

# The year is None where the text gives none.
Date = tuple[int | None, int, int]
Time = tuple[int, int, int]

_MONTH_NAMES = (
    "january jan januar janvier enero gennaio janeiro januari",
    "february feb februar février febrero febbraio fevereiro februari",
    "march mar märz mars marzo março maart",
    "april apr avril abril aprile",
    "may mai mayo maggio maio mei",
    "june jun juni juin junio giugno junho",
    "july jul juli juillet julio luglio julho",
    "august aug août agosto augustus",
    "september sep sept septembre septiembre settembre setembro",
    "october oct oktober okt octobre octubre ottobre outubro",
    "november nov novembre noviembre novembro",
    "december dec dezember dez décembre diciembre dicembre dezembro",
)
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_NAME = rf"(?P<name>{'|'.join(sorted(_MONTHS, key=len, reverse=True))})(?![^\W\d])"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_YEAR = r"(?:(?:\.?,?\s{1,3}(?:de )?|[-/,.]|(?<!\d))(?P<year>\d{4}|(?<=[-/])\d\d)(?![\d:]\d|\d))?"
_NUMERIC = [
    re.compile(rf"(?<!\d)(?<!\d[./]){pattern}(?!\d|[./]\d)")
    for pattern in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<year>\d{4})[年년] ?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)[日일]",
        r"(?P<day>\d\d?)([-/]|\. ?)(?P<month>\d\d?)\2(?P<year>\d{4}|\d\d)",
        r"(?P<month>\d\d?)([-/.])(?P<day>\d\d?)\2(?P<year>\d{4}|\d\d)",
    )
]
_NAMED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<![\d:]){_DAY}(?:\.?\s{{0,3}}(?:(?:day )?of |de )?|[-/]){_NAME}{_YEAR}",
        rf"\b{_NAME}\.?[\s-]{{1,3}}(?:the )?{_DAY}(?!\d|:\d){_YEAR}",
    )
]
_TIME = re.compile(
    r"(?<![\d:.])(?P<hour>\d\d?)(?:[:h](?P<minute>\d\d)(?::(?P<second>\d\d))?|\.(?P<dotted>\d\d))?"
    r"(?:\s?(?P<half>[ap])(?:\.m\.|m\b))?(?!\d)|\b(?P<word>noon|midnight)\b",
    re.IGNORECASE,
)


def dates_in(text: str) -> Iterator[tuple[Date, Span]]:
    """Each reading of each date: 01/02/2024 is in January and in February."""
    for pattern in (*_NUMERIC, *_NAMED):
        for match in pattern.finditer(text):
            parts = match.groupdict()
            month = int(parts["month"]) if "month" in parts else _MONTHS.get(parts["name"].lower())
            day, year = int(parts["day"]), parts["year"]
            if not (month and month <= 12 and 1 <= day <= 31):
                continue
            centuries = (1900, 2000) if year and len(year) == 2 else (0,)
            for century in centuries:
                yield (century + int(year) if year else None, month, day), Span(*match.span())


def times_in(text: str) -> Iterator[tuple[Time, Span]]:
    for match in _TIME.finditer(text):
        if match["word"]:
            yield (12 if match["word"].lower() == "noon" else 0, 0, 0), Span(*match.span())
        elif match["minute"] or match["half"]:
            hour, minute = int(match["hour"]), int(match["minute"] or match["dotted"] or 0)
            if match["half"]:
                hour = hour % 12 + (12 if match["half"] in "pP" else 0)
            if hour < 24 and minute < 60:
                yield (hour, minute, int(match["second"] or 0)), Span(*match.span())
