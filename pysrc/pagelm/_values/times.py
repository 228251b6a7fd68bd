"""The times of day that a text mentions."""

import datetime
import functools
import itertools
import re

from pagelm._core.spans import Span

from .cldr import cldr
from .date_spellings import are_linked
from .folding import ascii_forms, name_key
from .mentions import TimeMention

_TIME = re.compile(
    r"(?<![\d.])(?<!\d:)(?P<hour>\d\d?)(?:"
    r"(?:[:h時时点點]|시 ?| h | Uhr )(?P<minute>\d\d|\d(?=[分분]))"
    r"(?::(?P<second>\d\d)|[分분](?: ?(?P<seconds>\d\d?)[秒초])?)?"
    r"|(?:[時时点點]|시 ?)(?P<half>[半반])"
    r"|(?:\.(?P<dotted>\d\d))?"
    r"(?P<clock>[時时点點시](?![間间간])| ?(?:Uhr|uur|o['’]clock|बजे)(?!\w))?"
    r")(?!\d)|\b(?P<word>noon|midnight)\b",
    re.IGNORECASE,
)
_BETWEEN = re.compile(r"(?: ?(?:Uhr|uur|h|heures?|horas?|час(?:а|ов)?)\b)?[^\S\n]?")
_WORD_END = re.compile(r"[^\s\d,;:()]\.?(?![^\W\d]|\.[^\W\d]\b)")
_LONGEST_PERIOD = 20
_MINUTES_A_DAY = 24 * 60
# Other languages' short forms, such as CH and de, are too often something else.
_SHORT_PERIODS = {"am", "pm"}


def find_times(text: str) -> list[TimeMention]:
    """Every time of day, in order. "pm", "abends" and "午後" count, before or after it."""
    text = ascii_forms(text)
    found: list[TimeMention] = []
    bare: set[Span] = set()  # with no part of the day beside them
    for match in _TIME.finditer(text):
        if match["word"]:
            hour = 12 if match["word"].lower() == "noon" else 0
            found.append(TimeMention(Span(*match.span()), datetime.time(hour)))
        elif mention := _on_the_clock(match, found[-1].span.end if found else 0):
            found.append(mention)
            if mention.span == match.span():
                bare.add(mention.span)
    # "2:30-4 pm" and "午後2時から4時" say it once for both ends.
    for at, (first, last) in enumerate(itertools.pairwise(found)):
        if (first.span in bare) != (last.span in bare) and are_linked(text, first.span, last.span):
            if first.span in bare:
                found[at] = _nearest(first, last.time, ahead=-1)
            else:
                found[at + 1] = _nearest(last, first.time, ahead=1)
    return found


def _nearest(end: TimeMention, other: datetime.time, *, ahead: int) -> TimeMention:
    """In the half of the day that makes the range shortest. No range is empty."""

    def length(time: datetime.time) -> int:
        minutes = 60 * (time.hour - other.hour) + time.minute - other.minute
        return ahead * minutes % _MINUTES_A_DAY or _MINUTES_A_DAY

    hour = end.time.hour
    hours = (hour % 12, hour % 12 + 12) if 0 < hour <= 12 else (hour,)
    return TimeMention(end.span, min((end.time.replace(hour=each) for each in hours), key=length))


def _on_the_clock(match: re.Match[str], earliest: int) -> TimeMention | None:
    hour, second = int(match["hour"]), int(match["second"] or match["seconds"] or 0)
    minute = 30 if match["half"] else int(match["minute"] or match["dotted"] or 0)
    if hour > 23 or minute > 59 or second > 59:
        return None
    text, span = match.string, Span(*match.span())
    is_a_time = bool(match["minute"] or match["half"] or match["clock"])
    period = _period_after(text, span, is_a_time)
    if is_a_time and not period:
        period = _period_before(text, span, earliest)
    if period:
        middle, span = period
        if hour <= 12:
            hour = min(hour % 12, hour % 12 + 12, key=lambda each: _hours_apart(each, middle))
    return TimeMention(span, datetime.time(hour, minute, second)) if period or is_a_time else None


def _period_after(text: str, span: Span, is_a_time: bool) -> tuple[float, Span] | None:
    between = _BETWEEN.match(text, span.end)
    start = between.end() if between else span.end
    if not text[start : start + 1].isalpha():
        return None
    ends = _WORD_END.finditer(text[start : start + _LONGEST_PERIOD].partition("\n")[0])
    for end in reversed([start + each.end() for each in ends]):
        words = text[start:end]
        key = name_key(words)
        # "3 дня" is three days, and "2 de la tarde" an hour.
        is_enough = is_a_time or key in _SHORT_PERIODS or " " in words or start > span.end + 1
        if key in _periods() and is_enough:
            is_full_stop = words.endswith(".") and words.count(".") == 1
            return _periods()[key], Span(span.start, end - is_full_stop)
    return None


def _period_before(text: str, span: Span, earliest: int) -> tuple[float, Span] | None:
    line = text.rfind("\n", max(span.start - _LONGEST_PERIOD, 0), span.start) + 1
    for start in range(max(span.start - _LONGEST_PERIOD, earliest, line), span.start):
        # Chinese and Japanese put no space before a word.
        if text[start].isalpha() and (
            text[start] >= "\u2e80" or not text[start - 1 : start].isalpha()
        ):
            key = name_key(text[start : span.start])
            # In German, "am" is "on the".
            if key in _periods() and (key not in _SHORT_PERIODS or text[start].isupper()):
                return _periods()[key], Span(start, span.end)
    return None


@functools.cache
def _periods() -> dict[str, float]:
    return {
        key: middle
        for key, middle in cldr()["day_periods"].items()
        if len(key) > 3 or not key.isascii() or key in _SHORT_PERIODS
    }


def _hours_apart(one: float, other: float) -> float:
    return min((one - other) % 24, (other - one) % 24)
