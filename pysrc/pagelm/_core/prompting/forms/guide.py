"""What the caller's examples show about where each field's values stand."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from pagelm._core.schema.values import Path
from pagelm._core.spans import Span

from ..worked_examples import WorkedExample
from .likeness import Lines, line_scores, with_lines_ahead

# Beyond this the weight of a line would overflow, and long before it the choice is made.
_MOST_SCORE = 60


def field_of(path: Path) -> Path:
    """The same for every item of a list."""
    return tuple(step for step in path if isinstance(step, str))


class Guide:
    def __init__(self, examples: Sequence[WorkedExample]) -> None:
        self._examples = examples
        self._found: dict[Path, list[bool]] = defaultdict(list)
        self._nested: set[frozenset[Path]] = set()
        for example in examples:
            for path, spans in example.places.items():
                self._found[field_of(path)].append(bool(spans))
            for (one, spans), (other, others) in combinations(example.places.items(), 2):
                if spans and all(overlap(a, b) for a in spans for b in others) and others:
                    self._nested.add(frozenset([one, other]))

    def is_quoted(self, path: Path) -> bool | None:
        """Whether most of the field's values are in their texts. None if it never has one."""
        found = self._found.get(field_of(path))
        return 2 * sum(found) > len(found) if found else None

    def may_share(self, one: Path, other: Path) -> bool:
        """Whether an example takes both from one stretch, as it may a city and its address."""
        return frozenset([one, other]) in self._nested

    def line_weights(self, layout: Lines, sharpness: float) -> dict[Path, list[float]]:
        """For each field, the odds that its value begins on, or goes on into, each line."""
        shown = [(each, Lines(each.text)) for each in self._examples]
        shown = [(each, lines) for each, lines in shown if lines.is_laid_out and layout.is_laid_out]
        tables = [layout.likeness(lines) for _, lines in shown]
        holding: dict[Path, list[set[int]]] = defaultdict(lambda: [set() for _ in shown])
        running_on = set()
        for number, (example, lines) in enumerate(shown):
            for path, spans in example.places.items():
                holding[field_of(path)][number] |= lines.lines_of(spans)
                if len(lines.lines_of(spans[:1])) > 1:
                    running_on.add(field_of(path))
        weights = {}
        for field, held in holding.items():
            if any(held):
                scores = line_scores(tables, held)
                scores = with_lines_ahead(scores) if field in running_on else scores
                weights[field] = [math.exp(min(sharpness * each, _MOST_SCORE)) for each in scores]
        return weights


def overlap(one: Span, other: Span) -> bool:
    return one.start < other.end and other.start < one.end
