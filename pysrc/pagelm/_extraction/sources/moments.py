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

from .text import Mention, Scan

_NEAREST_DAYS = 8
# A day and a time with no more characters between them are one stretch of the text.
_BESIDE = 10
_FRACTION = re.compile(r"(?<=:\d\d:\d\d)\.\d+")
# Without a name, an offset must not be an amount, or the end of 14:30-15:30.
_ZONE = re.compile(
    r" ?\(?(?:UTC|GMT)(?: ?(?P<named>[+−-]\d\d?(?::?\d\d)?))?\b|Z\b"
    r"|(?P<bare>(?: ?\+|(?<=:\d\d:\d\d) ?[−-]|(?<=\.\d{3})[−-]| [−-](?=\d{4}))"
    r"(?:0\d|1[0-4]):?(?:00|30|45))(?![.,:]?\d)"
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
        fraction = _FRACTION.match(text, span.end)
        local = time.isoformat() + (fraction[0] if fraction else "")
        zone = _zone_at(text, fraction.end() if fraction else span.end)
        yield Moment(local, zone, text[slice(*span)], span)


def _on_days(scan: Scan) -> Iterator[Moment]:
    """Each time on each day that it may be of. A day with no time beside it is its start."""
    text, days, timed = scan.text, scan.mentions("date"), set()
    for time in _times(scan):
        for day, at, is_guess, _ in _days_around(time.span, days):
            span, spelling = time.span, f"{text[slice(*at)]} {time.spelling}"
            between = text[min(at.end, span.end) : max(at.start, span.start)]
            if len(between) <= _BESIDE and not any(map(str.isdigit, between)):
                span = Span(min(at.start, span.start), max(at.end, span.end))
                spelling = text[slice(*span)]
                if "\n" not in between or at < time.span:
                    timed.add(at)
            yield Moment(f"{day}T{time.local}", time.zone, spelling, span, is_guess)
    for day, at, *_ in days:
        if at not in timed:
            yield Moment(f"{day}T00:00:00", "", text[slice(*at)], at, is_guess=True)


def _days_around(time: Span, days: list[Mention]) -> list[Mention]:
    """If one is beside it, only the day before it in the text and the day after it."""
    nearest = heapq.nsmallest(_NEAREST_DAYS, days, key=lambda day: _gap(day[1], time))
    places = [at for _, at, *_ in nearest]
    if not places or _gap(places[0], time) > _BESIDE:
        return nearest
    before, after = [at for at in places if at < time], [at for at in places if at > time]
    return [day for day in nearest if day[1] in before[:1] + after[:1]]


def _gap(one: Span, other: Span) -> int:
    return max(one.start - other.end, other.start - one.end)


def _zone_at(text: str, position: int) -> str:
    """Only UTC or a zone in figures. A name such as CST stands for several."""
    if not (zone := _ZONE.match(text, position)):
        return ""
    if not (offset := (zone["named"] or zone["bare"] or "").strip()):
        return "Z"
    digits = offset[1:].replace(":", "")
    hours, minutes = (digits[:-2], digits[-2:]) if len(digits) > 2 else (digits, "00")
    return f"{'+' if offset[0] == '+' else '-'}{int(hours):02}:{minutes}"
