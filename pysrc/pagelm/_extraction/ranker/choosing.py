"""One choice for each slot, with the chance that it is right.

A candidate's score is the weighted sum of its features, and a slot's scores share out its chance.
Candidates with one value add their shares. Slots that want the same stretch weaken each other.
"""

import json
import math
import operator
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from pagelm._core.prompting.likelihoods import Calibration
from pagelm._core.schema.values import Path
from pagelm._core.spans import Span

from ..candidates import UNKNOWN, Candidate, Features, Slot, Stage, key_of, overlap
from ..sources.text import Scan

# The pairs of fields that an example takes from one stretch, as it may a city and its address.
Sharing = Collection[frozenset[Path]]

# A doubtful value is quicker to strike out than a missing one is to find.
_EMPTY_WORTH = 0.5
_LEAST_CLAIM, _MOST_CLAIM = 0.02, 0.995


@dataclass(frozen=True)
class Choice:
    slot: Slot
    candidate: Candidate
    chance: float
    # Where the slot's likeliest values stand, the likeliest first.
    rivals: tuple[Span, ...]


@cache
def weights() -> dict[str, Any]:
    """For each stage, the weights of its `styles`, and its `caution` in log-odds."""
    return dict(json.loads(files(__package__).joinpath("weights.json").read_bytes()))


def length_class(scan: Scan) -> str:
    return "short" if scan.is_short else "long"


def score(stage: Stage, style: str, features: Features) -> float:
    weight = weights()[stage]["styles"].get(style, {}).get
    return float(sum(weight(name, 0) * value for name, value in features.items() if value))


def shares(scores: Sequence[float]) -> list[float]:
    top = max(scores)
    odds = [math.exp(each - top) for each in scores]
    total = sum(odds)
    return [each / total for each in odds]


def choose(slots: Sequence[Slot], scan: Scan, sharing: Sharing = ()) -> list[Choice]:
    rivalry = rivalries(slots, scan, sharing)
    ranked = {}
    for slot in slots:
        losses = (score(slot.stage, slot.style, each) if each else 0 for each in rivalry[slot])
        ranked[slot] = _by_value(slot, shares(list(map(operator.add, slot.scores, losses))))
    choices: dict[Slot, Choice] = {}
    for slot in sorted(slots, key=lambda each: -ranked[each][0][0]):
        # A field that may be empty does not repeat what a surer one has taken.
        may_yield = (slot.field.may_be_empty or slot.field.is_list) and slot.lead < math.inf
        taken = [
            (other, choice.candidate.span)
            for other, choice in choices.items()
            if may_yield and choice.candidate.span and _are_rivals(slot, other, sharing)
        ]
        chance, candidate = next(
            (chance, each)
            for chance, members in ranked[slot]
            for each in members
            if not any(_clash(slot, each.span, other, span, scan) for other, span in taken)
        )
        rivals = (members[0].span for share, members in ranked[slot][:4] if share >= _LEAST_CLAIM)
        caution = Calibration(offset=weights()[slot.stage]["caution"].get(length_class(scan), 0))
        choices[slot] = Choice(slot, candidate, caution(chance), tuple(filter(None, rivals)))
    return [choices[slot] for slot in slots]


def rivalries(slots: Sequence[Slot], scan: Scan, sharing: Sharing) -> dict[Slot, list[Features]]:
    """For each candidate, how far the odds of other slots for its stretch lower its own."""
    claims = {
        slot: [
            (each.span, share)
            for each, share in zip(slot.candidates, shares(slot.scores), strict=True)
            if each.span and share >= _LEAST_CLAIM
        ]
        for slot in slots
        if slot.path == slot.field.path or slot.field.is_list
    }

    def rivalry(slot: Slot) -> list[Features]:
        others = [each for each in claims if slot in claims and _are_rivals(slot, each, sharing)]
        reach = [(each, claims[each]) for each in others if each.field is not slot.field]

        def of(span: Span) -> Features:
            wanted = (
                sum(p for at, p in own if overlap(span, at) and _clash(slot, span, other, at, scan))
                for other, own in reach
            )
            odds = sum(p / (1 - min(p, _MOST_CLAIM)) for p in wanted)
            return {"unclaimed": -math.log1p(odds)} if odds else {}

        return [of(each.span) if each.span else {} for each in slot.candidates]

    return {slot: rivalry(slot) for slot in slots}


def _are_rivals(slot: Slot, other: Slot, sharing: Sharing) -> bool:
    return slot is not other and frozenset([slot.field.path, other.field.path]) not in sharing


def _clash(slot: Slot, span: Span | None, other: Slot, theirs: Span, scan: Scan) -> bool:
    """Of two values of which one lies within the other, the longer has to give way."""
    if not (span and overlap(span, theirs)):
        return False
    if span == theirs or slot.field is other.field:
        return True
    if scan.is_short and slot.field.may_be_empty and other.field.may_be_empty:
        return True
    return not (theirs.start <= span.start and span.end <= theirs.end)


def _by_value(slot: Slot, shares: Sequence[float]) -> list[tuple[float, list[Candidate]]]:
    """Each value with its share and its candidates. A model's own spelling of it comes first."""
    totals: defaultdict[Hashable, float] = defaultdict(float)
    members = defaultdict(list)
    for share, each in sorted(zip(shares, slot.candidates, strict=True), key=lambda x: -x[0]):
        if each.value is not UNKNOWN:
            totals[each.key] += share
            members[each.key].append(each)
    for alike in members.values():
        alike.sort(
            key=lambda each: (not each.is_as_written, -each.features.get("label", 0) // 0.25)
        )
    worth = {
        key: share * (_EMPTY_WORTH if key == key_of(None) else 1) for key, share in totals.items()
    }
    for key in {each.key for each in slot.candidates if each.opinion.get("written")}:
        worth[key] = math.inf if slot.lead == math.inf else worth[key] * slot.lead
    return [(totals[key], members[key]) for key in sorted(worth, key=lambda key: -worth[key])]
