"""Ranks labels by a text's embedding. docs/classify.md has the measurements behind the numbers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean, median

from pagelm._core.vectors import Vector, dot, total, unit

from .labels import Label, Labels
from .mixture import WORDING_WEIGHT, Mixture
from .references import JUDGEMENTS, SUBJECTS, UNRELATED

# From shares to log-odds, for labels that embeddings can tell apart and for those they cannot.
_SHARPNESS, _JUDGEMENT_SHARPNESS = 6.5, 0.4
# Differences grow with how far a text rises above chance, so they are taken in proportion to that.
_LEAST_RISE = 0.2
_FEWEST_TRIED, _MOST_TRIED = 6, 200


@dataclass(frozen=True)
class Ranking:
    """The chance of each label. A text that is not `related` is about none of them."""

    chances: list[float]
    related: bool

    @property
    def best(self) -> int:
        return self.chances.index(max(self.chances))


def texts_to_embed(labels: Labels) -> list[str]:
    texts = (text for label in labels for text in (label.words, label.wording, *label.examples))
    return list(dict.fromkeys(filter(None, texts)))


class LabelVectors:
    """`vectors` has `texts_to_embed(labels)` and `REFERENCE_TEXTS`.

    Attributes:
        are_judgements: The labels differ in something other than subject, which embeddings miss.
    """

    def __init__(self, labels: Labels, vectors: Mapping[str, Vector]) -> None:
        sums = [
            total(
                vectors[text] for text in (*[each.wording] * WORDING_WEIGHT, *each.examples) if text
            )
            for each in labels
        ]
        self._centres = [unit(each) for each in sums]
        self._mixture = Mixture(labels, vectors)
        by_chance = [self._similarities(vectors[text]) for text in UNRELATED]
        self._typical_by_chance = fmean(map(fmean, by_chance))
        self._best_by_chance = median(map(max, by_chance))
        self.are_judgements = _read_as_judgements(labels, vectors) or self._fail_on_examples(
            labels, sums, vectors
        )

    def rank(self, vector: Vector) -> Ranking:
        similarities = self._similarities(vector)
        rise = max(max(similarities) - self._typical_by_chance, _LEAST_RISE)
        sharpness = (_JUDGEMENT_SHARPNESS if self.are_judgements else _SHARPNESS) / rise
        shares = self._mixture.shares(vector)
        most = max(shares)
        odds = [math.exp(sharpness * (share - most)) for share in shares]
        whole = sum(odds)
        return Ranking([each / whole for each in odds], max(similarities) > self._best_by_chance)

    def _similarities(self, vector: Vector) -> list[float]:
        return [dot(vector, centre) for centre in self._centres]

    def _fail_on_examples(
        self, labels: Labels, sums: list[list[float]], vectors: Mapping[str, Vector]
    ) -> bool:
        """Whether the examples, each left out in turn, score nearer chance than full marks."""
        right = []
        for index, label in enumerate(labels):
            if not label.wording and len(label.examples) == 1:  # nothing would be left of it
                continue
            for text in label.examples[: _MOST_TRIED // len(labels)]:
                vector = vectors[text]
                rest = unit([a - b for a, b in zip(sums[index], vector, strict=True)])
                others = self._similarities(vector)
                del others[index]
                right.append(dot(vector, rest) > max(others))
        return len(right) >= _FEWEST_TRIED and fmean(right) < (1 + 1 / len(labels)) / 2


def _read_as_judgements(labels: Labels, vectors: Mapping[str, Vector]) -> bool:
    def is_judgement(label: Label) -> bool:
        if label.wording == label.name and not label.words:  # a bare code is about nothing
            return True
        return any(
            max(dot(vectors[text], vectors[word]) for word in JUDGEMENTS)
            > max(dot(vectors[text], vectors[word]) for word in SUBJECTS)
            for text in {label.words, label.wording} - {""}
        )

    return 2 * sum(map(is_judgement, labels)) >= len(labels)
