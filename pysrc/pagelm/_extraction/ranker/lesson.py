"""All that a set of examples shows about a schema."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from pagelm._core.schema import Schema
from pagelm._core.schema.values import Path, with_scalars
from pagelm._core.spans import Span
from pagelm._runtime.waiting import Pacer
from pagelm._values import Conventions, conventions_of_examples, quotable
from pagelm._values.terms import terms

from ..candidates import overlap
from ..examples import WorkedExample
from ..excerpt import Excerpt
from ..fields import QUOTED, Field, Shape, name_of
from ..sources.text import Scan
from .tallies import Marks, Tallies, marks_of
from .traits import Traits

# Of a longer example, only the opening and the surroundings of its values are studied.
_LONGEST_WHOLE, _OPENING, _AROUND, _PLACES = 4000, 1500, 250, 3
_SEARCHED_AT_ONCE = 3000
FEWEST_TO_TRUST = 3
_CUE_CHARACTERS, _MOST_CUES = 80, 8


def _kinds(fields: Sequence[Field]) -> list[tuple[Path, str]]:
    return [(field.path, field.kind) for field in fields]


class Study:
    """One example, analysed once however many lessons it is in."""

    def __init__(self, example: WorkedExample, scan: Scan) -> None:
        self.example = example
        self.scan = scan
        self.traits = Traits(scan)
        self.places = {path: scan.places_of(value) for path, value in quotable(example.value)}
        self._marks: tuple[object, Marks] = None, {}

    @classmethod
    async def of(cls, example: WorkedExample, conventions: Conventions, pause: Pacer) -> "Study":
        text, spans = example.text, None
        if len(text) > _LONGEST_WHOLE:
            spans, found = [Span(0, _OPENING)], Counter[Path]()
            for start in range(0, len(text), _SEARCHED_AT_ONCE):
                part = Scan(Excerpt(text[start : start + _SEARCHED_AT_ONCE + _AROUND]), conventions)
                for path, value in quotable(example.value):
                    for at in part.places_of(value)[:1] if found[path] < _PLACES else ():
                        found[path] += 1
                        first, last = start + at.start - _AROUND, start + at.end + _AROUND
                        spans.append(Span(max(first, 0), min(last, len(text))))
                    await pause()
        scan = Scan(Excerpt(text, spans), conventions)
        for _, value in quotable(example.value):
            scan.places_of(value)
            await pause()
        return cls(example, scan)

    def marks(self, fields: Sequence[Field]) -> Marks:
        if self._marks[0] != (kinds := _kinds(fields)):
            self._marks = kinds, marks_of(self.traits, fields, self.example.value)
        return self._marks[1]

    def spelled(self, shape: Shape) -> WorkedExample:
        """As the decoder is to write it, with dates and numbers as the text spells them."""

        def respell(value: Any, path: Path) -> Any:
            if shape.kind_at(path) not in ("date", "number", "integer") or value is None:
                return value
            spans = self.places.get(path)
            return self.scan.text[slice(*spans[0])] if spans else str(value)

        return replace(self.example, value=with_scalars(self.example.value, respell))


class Lesson:
    """It has no `studies` if there are no examples."""

    def __init__(self, schema: Schema, studies: Sequence[Study], usual: Conventions) -> None:
        self.studies = sorted(studies, key=lambda study: study.example.digest)
        self.shape = Shape(schema, self._quoted())
        self.fields = [each for each in self.shape.fields if each.kind in (*QUOTED, "choice")]
        self.tallies = Tallies()
        self.conventions = usual
        self.sharing: set[frozenset[Path]] = set()
        # For each field, the log-odds that the tallies foretell an example that they have not seen.
        self.trust: dict[Field, float] = {}
        self._cues: Mapping[Path, str] | None = None

    async def learn(self, earlier: "Lesson | None", pause: Pacer) -> None:
        """Only the examples in which it differs from an `earlier` lesson have to be counted."""
        counted: set[Study] = set()
        if earlier and _kinds(earlier.fields) == _kinds(self.fields):
            self.tallies, counted = earlier.tallies.copy(), set(earlier.studies)
            for study in counted.difference(self.studies):
                self.tallies.remove(study.marks(self.fields))
                await pause()
        spellings: list[tuple[str, Any]] = []
        shared = Counter[frozenset[Path]]()
        for study in self.studies:
            if study not in counted:
                self.tallies.add(study.marks(self.fields))
            spellings += self._spellings(study)
            shared.update(self._shared(study))
            await pause()
        # A few are enough to tell, and each costs a parse.
        self.conventions = conventions_of_examples(spellings[:60], self.conventions)
        self.sharing = {pair for pair, count in shared.items() if 8 * count >= len(self.studies)}

    def is_trusted(self, field: Field) -> bool:
        """Whether the examples have shown that they foretell the field more often than not."""
        return len(self.studies) >= FEWEST_TO_TRUST and self.trust[field] > 0

    async def cues(self, pause: Pacer) -> Mapping[Path, str]:
        """For each field, the words that most examples have near its value."""
        if self._cues is None:
            near: defaultdict[Path, Counter[str]] = defaultdict(Counter)
            filled = Counter[Path]()
            for study in self.studies:
                words: defaultdict[Path, set[str]] = defaultdict(set)
                for path, spans in study.places.items():
                    for start, end in spans:
                        around = study.scan.text[
                            max(start - _CUE_CHARACTERS, 0) : end + _CUE_CHARACTERS
                        ]
                        words[name_of(path)] |= {each for each in terms(around) if len(each) > 3}
                filled.update(words.keys())
                for name, each in words.items():
                    near[name].update(sorted(each))
                await pause()
            self._cues = {
                name: " ".join(w for w, n in each.most_common(_MOST_CUES) if 3 * n >= filled[name])
                for name, each in near.items()
            }
        return self._cues

    def _quoted(self) -> dict[Path, bool]:
        found = defaultdict(list)
        for study in self.studies:
            for path, spans in study.places.items():
                found[name_of(path)].append(bool(spans))
        return {name: 2 * sum(each) >= len(each) for name, each in found.items()}

    def _spellings(self, study: Study) -> Iterator[tuple[str, Any]]:
        for field in self.fields:
            spans = study.places.get(field.path)
            if spans and field.kind in ("date", "number"):
                [value] = field.values_in(study.example.value)
                meant = datetime.date.fromisoformat(value) if field.kind == "date" else value
                yield study.scan.text[slice(*spans[0])], meant

    def _shared(self, study: Study) -> Iterator[frozenset[Path]]:
        placed = [(field.path, study.places.get(field.path, [])) for field in self.fields]
        for (one, spans), (other, others) in combinations(placed, 2):
            is_single = spans and others and min(len(spans), len(others)) == 1
            if is_single and all(any(overlap(a, b) for b in others) for a in spans):
                yield frozenset([one, other])
