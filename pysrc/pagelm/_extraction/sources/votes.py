"""What a model said of a field, as candidates and as features of any candidate.

A small model finds the right place far more often than the right edges. So each of its quotations
also proposes the stretches around it, and the ranker weighs the model's word against their looks.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pagelm._core.prompting.likelihoods import log_odds
from pagelm._core.schema.values import Path
from pagelm._core.spans import Span

from ..candidates import Candidate, Features, key_of, overlap
from ..fields import Field
from .text import Scan

# What a way is taken to be worth that the decoder did not report.
_FLOOR = 0.001
_LEAST_FORK, _MOST_FORKS, _PLACES_VARIED = 0.01, 4, 2
_LINES_AROUND = 3
_WORD = re.compile(r"[^\s,;:()\"“”]+")
_BREAK = re.compile(r",|\s[(-]|\s\s|\t|[\r\n]|\.(?:\s|\Z)")


class Fork(NamedTuple):
    """A way that the model did not go. `hazard` is its chance at that step, and `chance` in all."""

    chance: float
    hazard: float
    places: tuple[Span, ...]
    ended: bool
    text: str  # the JSON up to there, if it is not in the text


@dataclass
class Vote:
    """One value that a model wrote. Only the decoder knows its `likelihood` and its `forks`."""

    path: Path
    value: Any
    places: tuple[Span, ...] = ()
    likelihood: float | None = None
    # The probability of its last token, which is that of ending there.
    closing: float = 1.0
    forks: list[Fork] = field(default_factory=list)


@dataclass
class Said:
    """A model's answer for one field, with a vote for each scalar in it."""

    value: Any
    votes: list[Vote]
    null_chance: float = 0.0


def proposed_stretches(vote: Vote, field: Field, scan: Scan) -> Iterator[Span]:
    """Where the model's string stands, and what else it may have meant."""
    for place in vote.places:
        yield scan.trimmed(*place) or place
    if vote.likelihood is None:
        return
    forks = sorted((each for each in vote.forks if each.places), reverse=True)
    stops = [place.end for fork in forks if fork.ended for place in fork.places]

    def best(places: tuple[Span, ...]) -> list[Span]:
        return sorted(places, key=lambda each: -scan.label_fit(field, each))[:_PLACES_VARIED]

    found = [(each.start, each.end) for fork in forks if fork.ended for each in best(fork.places)]
    for place in best(vote.places):
        ends = {*_ends(scan, place), *(end for end in stops if place.start < end < place.end)}
        found += ((start, end) for start in _starts(scan, place) for end in sorted(ends))
    for fork in [each for each in forks if not each.ended][:_MOST_FORKS]:
        for place in best(fork.places) if fork.chance >= _LEAST_FORK else ():
            found += ((place.start, end) for end in sorted(_ends(scan, place)))
    yield from filter(None, (scan.trimmed(start, end) for start, end in found if start < end))


def _starts(scan: Scan, place: Span) -> list[int]:
    first, last = scan.line_at(place.start), scan.line_at(place.end - 1)
    before = scan.before(place.start)
    inner = [word.start() for word in _WORD.finditer(scan.text, *place)][1:3]
    labels = [mark.end() for mark in re.compile(":").finditer(scan.text, *place)][:1]
    cell = len(re.split(r":|\s\s|\t", before)[-1])
    word = len(re.findall(r"\S*\s*\Z", before)[0])
    lines = [line.start for line in scan.lines[max(first - _LINES_AROUND, 0) : last + 1]]
    return sorted(
        {place.start, place.start - cell, place.start - word, *inner, *labels, *lines[:6]}
    )


def _ends(scan: Scan, place: Span) -> set[int]:
    first, last = scan.line_at(place.start), scan.line_at(place.end - 1)
    line_end = scan.lines[last].end
    inner = [word.end() for word in _WORD.finditer(scan.text, *place)][-2:]
    onward = [word.end() for word in _WORD.finditer(scan.text, place.end, place.end + 60)][:3]
    breaks = [mark.start() for mark in _BREAK.finditer(scan.text, place.start, line_end + 1)][:3]
    lines = [line.end for line in scan.lines[first : last + 1 + _LINES_AROUND]][-6:]
    return {place.end, *inner, *breaks, *lines, *(end for end in onward if end <= line_end)}


class Opinion:
    """What a vote says of any candidate. `vote` is None if the model wrote no value."""

    def __init__(self, vote: Vote | None, null_chance: float, field: Field) -> None:
        self._vote = vote
        self._null_chance = null_chance
        self._field = field
        self._key = vote and key_of(vote.value)
        self._starts: defaultdict[int, float] = defaultdict(float)
        self._stops: dict[int, float] = {}
        self._shares: defaultdict[Span, float] = defaultdict(float)
        if vote and vote.likelihood is not None:
            own = Fork(vote.likelihood, vote.closing, vote.places, True, "")
            for fork in (own, *vote.forks):
                for start in {place.start for place in fork.places}:
                    self._starts[start] += fork.chance
                for place in set(fork.places):
                    self._shares[place] += fork.chance / (1 if fork.ended else len(fork.places))
                    if fork.ended:
                        self._stops[place.end] = fork.hazard

    def of(self, candidate: Candidate) -> Features:
        vote = self._vote
        is_written = candidate.key == (self._key if vote else key_of(None))
        features: Features = {"written": is_written}
        if vote is None or vote.likelihood is None:
            return features
        features["written and sure"] = is_written * log_odds(vote.likelihood)
        if self._field.kind == "choice":
            written = json.dumps(candidate.value, ensure_ascii=False)
            forks = (each for each in vote.forks if _goes_on_as(each.text, written))
            chance = vote.likelihood if is_written else sum(each.chance for each in forks)
            features["chance"] = _log(chance)
        elif candidate.value is None:
            features["null"] = log_odds(self._null_chance)
            features["empty and sure"] = log_odds(vote.likelihood)
        elif not candidate.span:
            features["not in the text"] = self._field.kind != "free"
        elif self._field.kind == "text":
            features |= self._of_stretch(candidate.span, vote.places)
        else:
            features["chance"] = _log(self._shares[candidate.span])
        return features

    def _of_stretch(self, span: Span, places: tuple[Span, ...]) -> Features:
        # A mark that the model took along has been trimmed from the candidate.
        start = max(self._starts[span.start - back] for back in range(3))
        stop = max(self._stops.get(span.end + ahead, 0) for ahead in range(2))
        passed = (hazard for end, hazard in self._stops.items() if span.start < end < span.end - 1)
        near = next((place for place in places if overlap(place, span)), None)
        features: Features = {
            "chance": _log(start),
            "stop": _log(stop) * bool(near and span.end <= near.end),
            "stops passed": max(sum(_log(1 - hazard) for hazard in passed), 2 * _log(0)),
        }
        if near:
            shared = min(span.end, near.end) - max(span.start, near.start)
            # A run of numbers and commas may well go on over lines, and a plain name seldom does.
            is_plain = not re.search(r"[\d,]", str(self._vote and self._vote.value))
            grows = span.end - span.start > shared
            features |= {
                "adds to a plain one": grows and is_plain,
                "adds to another": grows and not is_plain,
                "keeps the quotation": shared / (near.end - near.start),
                "is the quotation": shared / (span.end - span.start),
                "begins earlier": span.start < near.start,
                "begins later": span.start > near.start + 2,
                "ends earlier": span.end < near.end - 1,
                "ends later": span.end > near.end,
            }
        return features


def _goes_on_as(beginning: str, whole: str) -> bool:
    return len(beginning) > 1 and whole.casefold().startswith(beginning.casefold())


def _log(chance: float) -> float:
    return math.log(min(max(chance, 0), 1) + _FLOOR)
