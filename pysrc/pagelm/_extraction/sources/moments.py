"""The times of day and the moments that a text offers, each as a schema wants it written.

Left to write one, a small model takes 2:30 pm for 02:30, and makes up a zone.
"""

import heapq
import re
from collections.abc import Iterator
from typing import NamedTuple

from pagelm._core.schema.regex import portable_pattern
from pagelm._core.schema.validation.string_formats import (
    CLOCK,
    DATE_TIME,
    LOCAL_DATE_TIME,
    TIME_PATTERNS,
)
from pagelm._core.schema.values import Node
from pagelm._core.spans import Span

from .text import Scan

_NEAREST_DAYS = 8
# A day and a time with no more characters between them are one stretch of the text.
_BESIDE = 10
_UTC = re.compile(r" ?\(?(?:Z|UTC|GMT)\b(?! ?[+-]\d)")
_OFFSET = re.compile(
    r" ?\(?(?P<named>UTC|GMT)? ?(?P<sign>[+-])(?P<hours>[01]?\d):?(?P<minutes>[0-5]\d)?(?![\d:])"
)


class Moment(NamedTuple):
    local: str
    zone: str
    spelling: str
    span: Span
    is_guess: bool = False

    @property
    def value(self) -> str:
        return self.local + self.zone


def moments_for(node: Node, scan: Scan) -> list[Moment]:
    """Nothing, unless `node` is a constraint's for a time, with or without a day."""
    patterns = {portable_pattern(each): each for each in TIME_PATTERNS}
    form = node.get("format") or patterns.get(node.get("pattern"))
    if form in ("time", CLOCK):
        found = list(_times(scan))
    elif form in ("date-time", DATE_TIME, LOCAL_DATE_TIME):
        found = list(_on_days(scan))
    else:
        return []
    if form == LOCAL_DATE_TIME:
        return [each._replace(zone="") for each in found]
    if "format" in node:  # it demands a zone
        return [each if each.zone else each._replace(zone="Z", is_guess=True) for each in found]
    return found


def _times(scan: Scan) -> Iterator[Moment]:
    text = scan.text
    for span, time in scan.times:
        yield Moment(time.isoformat(), _zone_after(text, span), text[slice(*span)], span)


def _on_days(scan: Scan) -> Iterator[Moment]:
    """Each time on the day beside it, or else on those around it. A day alone is its start."""
    text, days, timed = scan.text, scan.mentions("date"), set()
    for time in _times(scan):
        nearest = heapq.nsmallest(_NEAREST_DAYS, days, key=lambda day: _gap(day[1], time.span))
        free = [at for _, at, *_ in nearest if at not in timed and _gap(at, time.span) <= _BESIDE]
        beside = [day for day in nearest if day[1] in free[:1]]  # with each of its readings
        for day, at, is_guess, _ in beside or nearest:
            span, spelling = time.span, f"{text[slice(*at)]} {time.spelling}"
            if beside:
                span = Span(min(at.start, span.start), max(at.end, span.end))
                spelling = text[slice(*span)]
                timed.add(at)
            yield Moment(f"{day}T{time.local}", time.zone, spelling, span, is_guess)
    for day, at, *_ in days:
        if at not in timed:
            yield Moment(f"{day}T00:00:00", "", text[slice(*at)], at, is_guess=True)


def _gap(one: Span, other: Span) -> int:
    return max(one.start - other.end, other.start - one.end)


def _zone_after(text: str, time: Span) -> str:
    """Only UTC or a zone in figures. A name such as CST stands for several."""
    if _UTC.match(text, time.end):
        return "Z"
    if not (offset := _OFFSET.match(text, time.end)):
        return ""
    is_a_range = offset["sign"] == "-" and text.count(":", *time) < 2  # as 14:30-15:30 is
    if not offset["named"] and (is_a_range or not offset["minutes"]):
        return ""
    return f"{offset['sign']}{int(offset['hours']):02}:{offset['minutes'] or '00'}"
