"""Arithmetic on embeddings. The page has no numpy."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence

Vector = Sequence[float]

# sumprod is many times faster, and came with Python 3.12.
dot: Callable[[Vector, Vector], float] = getattr(
    math, "sumprod", lambda one, other: sum(map(operator.mul, one, other))
)


def total(vectors: Iterable[Vector]) -> list[float]:
    return [sum(column) for column in zip(*vectors, strict=True)]


def unit(vector: Vector) -> list[float]:
    length = math.hypot(*vector) or 1
    return [each / length for each in vector]
