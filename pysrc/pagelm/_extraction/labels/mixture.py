"""A text as a mix of the labels' wordings and examples, by ridge regression.

Unlike the nearest label, this lets what two labels have in common speak for neither.
"""

from collections.abc import Mapping

from pagelm._core.vectors import Vector, dot, total, unit

from .labels import Labels

# A label's own words count as this many examples: they are to the point, and an example may not be.
WORDING_WEIGHT = 2
# The work grows with the square of this. Further examples are averaged in groups.
_MOST_EXAMPLE_PARTS = 150
_SWEEPS = 12


class Mixture:
    def __init__(self, labels: Labels, vectors: Mapping[str, Vector]) -> None:
        self._size = len(labels)
        self._parts: list[Vector] = []
        self._owners: list[tuple[int, int]] = []  # of each part: its label's index, and its weight
        for index, label in enumerate(labels):
            if label.wording:
                self._parts.append(vectors[label.wording])
                self._owners.append((index, WORDING_WEIGHT))
            groups = min(len(label.examples), max(1, _MOST_EXAMPLE_PARTS // len(labels)))
            for start in range(groups):
                self._parts.append(unit(total(vectors[x] for x in label.examples[start::groups])))
                self._owners.append((index, 1))
        self._overlaps = [self._similarities(part) for part in self._parts]

    def shares(self, vector: Vector) -> list[float]:
        """How much of each label the text has. The penalty is 1, and the solver Gauss-Seidel."""
        similarities = self._similarities(vector)
        amounts = [0.0] * len(self._parts)
        for _ in range(_SWEEPS):
            for index, overlaps in enumerate(self._overlaps):
                explained = dot(overlaps, amounts) + amounts[index]
                amounts[index] += (similarities[index] - explained) / 2
        shares = [0.0] * self._size
        for (owner, weight), amount in zip(self._owners, amounts, strict=True):
            shares[owner] += weight * amount
        return shares

    def _similarities(self, vector: Vector) -> list[float]:
        return [dot(vector, part) for part in self._parts]
