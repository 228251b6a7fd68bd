"""Decides which of the fields that may be empty are filled, and how sure each outcome is.

The model offers a value for every such field, and is a poor judge of which to keep. Each offer gets
odds from a logistic model. Offers that need the same stretch of the text then share its chance.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pagelm._core.schema.values import Path
from pagelm._core.spans import Span

from ..likelihoods import log_odds
from ..profiles import Judging
from .guide import Guide, overlap
from .habits import Habits


@dataclass(frozen=True)
class Offer:
    """The model's best value for a field. `spans` is empty if the text does not have it."""

    path: Path
    spans: Sequence[Span]
    likelihood: float
    null_chance: float


@dataclass(frozen=True)
class Verdict:
    is_filled: bool
    chance: float  # that this is right


class Judge:
    def __init__(self, text: str, guide: Guide, habits: Habits, weights: Judging) -> None:
        self._text = text
        self._guide = guide
        self._habits = habits
        self._weights = weights

    def verdicts(self, offers: Sequence[Offer]) -> dict[Path, Verdict]:
        odds = {offer.path: self._odds(offer) for offer in offers}

        def chance(offer: Offer) -> float:
            rivals = (odds[other.path] for other in offers if self._are_rivals(offer, other))
            return odds[offer.path] / (1 + odds[offer.path] + sum(rivals))

        chances = {offer.path: chance(offer) for offer in offers}
        taken: dict[Path, Span] = {}
        for offer in sorted(offers, key=lambda each: -chances[each.path]):
            barred = [
                at for path, at in taken.items() if not self._guide.may_share(offer.path, path)
            ]
            free = [at for at in offer.spans if not any(overlap(at, each) for each in barred)]
            if free and chances[offer.path] >= self._weights.least_chance:
                taken[offer.path] = free[0]
        return {
            path: Verdict(True, chances[path])
            if path in taken
            else Verdict(False, self._chance_of_empty(path, odds[path]))
            for path in odds
        }

    def _odds(self, offer: Offer) -> float:
        if not offer.spans:
            return 0
        weights, habits, span = self._weights, self._habits, offer.spans[0]
        spelling, shape, neighbours = habits.leads(offer.path, self._text, span)
        return math.exp(
            weights.base
            + weights.likelihood * log_odds(offer.likelihood)
            + weights.null * log_odds(offer.null_chance)
            + weights.often_filled * habits.filling_odds(offer.path)
            + weights.spelling * spelling
            + weights.shape * shape
            + weights.neighbours * neighbours
            + weights.filler * habits.has_filler(self._text[slice(*span)])
        )

    def _are_rivals(self, one: Offer, other: Offer) -> bool:
        if one is other or self._guide.may_share(one.path, other.path):
            return False
        return all(overlap(a, b) for a in one.spans for b in other.spans)

    def _chance_of_empty(self, path: Path, odds: float) -> float:
        weights = self._weights
        score = (
            weights.empty_base
            + weights.empty_offer * odds / (1 + odds)
            + weights.empty_often_filled * self._habits.filling_odds(path)
        )
        return 1 / (1 + math.exp(-score))
