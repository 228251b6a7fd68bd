"""What the caller's examples show about how each field's values look, and what stands by them."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pagelm._core.schema.values import Path
from pagelm._core.spans import Span

from ..worked_examples import WorkedExample
from .guide import field_of, overlap
from .likeness import spelling_likeness

_WORD = re.compile(r"[^\W\d_]+")
_NEIGHBOUR_CHARACTERS = 40


@dataclass(frozen=True)
class _Look:
    spelling: str
    before: str
    after: str

    @classmethod
    def of(cls, text: str, span: Span) -> "_Look":
        before = text[max(span.start - _NEIGHBOUR_CHARACTERS, 0) : span.start]
        after = text[span.end : span.end + _NEIGHBOUR_CHARACTERS]
        words = [re.findall(r"\w+", each.casefold()) for each in (before, after)]
        return cls(text[slice(*span)], "".join(words[0][-1:]), "".join(words[1][:1]))

    @property
    def shape(self) -> str:
        """Each word as its case and each number as a digit: "Elm Road 12" is "t t 0"."""

        def case(word: re.Match[str]) -> str:
            return "u" if word[0].isupper() else "t" if word[0][0].isupper() else "l"

        return re.sub(r"\d+", "0", _WORD.sub(case, self.spelling))


class Habits:
    """Each measure is 0 without examples."""

    def __init__(self, examples: Sequence[WorkedExample]) -> None:
        self._count = len(examples)
        self._filled = Counter(path for each in examples for path in each.places)
        self._looks: list[tuple[Path, _Look]] = []
        words: dict[bool, set[str]] = {True: set(), False: set()}
        for example in examples:
            places = [(path, spans[0]) for path, spans in example.places.items() if spans]
            self._looks += ((field_of(path), _Look.of(example.text, at)) for path, at in places)
            for word in _WORD.finditer(example.text):
                is_in_value = any(overlap(Span(*word.span()), at) for _, at in places)
                words[is_in_value].add(word[0].casefold())
        self._fillers = words[False] - words[True]

    def filling_odds(self, path: Path) -> float:
        """The log-odds that the field has a value."""
        return math.log((self._filled[path] + 0.5) / (self._count - self._filled[path] + 0.5))

    def has_filler(self, spelling: str) -> bool:
        """Whether it begins or ends with a word that the examples have only outside values."""
        words = re.findall(r"\w+", spelling.casefold())
        return not self._fillers.isdisjoint(words[:1] + words[-1:])

    def leads(self, path: Path, text: str, span: Span) -> tuple[float, float, float]:
        """How much more a stretch is like the field's values than like any other field's.

        It is measured by spelling, by shape and by the neighbouring words.
        """
        look = _Look.of(text, span)

        def lead(likeness: Callable[[_Look], float]) -> float:
            best = {True: 0.0, False: 0.0}
            for field, other in self._looks:
                best[field == path] = max(best[field == path], likeness(other))
            return best[True] - best[False]

        return (
            lead(lambda other: spelling_likeness(look.spelling, other.spelling)),
            lead(lambda other: spelling_likeness(look.shape, other.shape)),
            lead(lambda other: other.before == look.before)
            + lead(lambda other: other.after == look.after),
        )
