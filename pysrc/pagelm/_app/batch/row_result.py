"""What the model said about a row, and what the user has made of it.

A row's values are the model's outcome with the user's corrections laid over it. The two are stored
apart, so a run may replace the outcome at any time. A record of a list is known by its place in
the outcome, so the first change to a list pins the outcome that the user saw. So does confirming.
"""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, reduce
from typing import Any, NotRequired, TypedDict

from pagelm import Span
from pagelm._core.schema.fields import pointer_to
from pagelm._extraction.doubt import DOUBTFUL_BELOW, Evidence

# The way to a value: () for the whole output, ("total",), or ("items", 2, "price").
Path = tuple[str | int, ...]

_NOT_RUN = 2.0  # surer than anything, so that waiting rows come last
_SURENESS_WITH_UNUSED_LINES = 0.4


class RowState(IntEnum):
    WAITING = 0
    UNCHECKED = 1  # nothing is doubtful, but not every value has a confidence
    SURE = 2
    CORRECTED = 3
    TO_CHECK = 4
    FAILED = 5
    CONFIRMED = 6
    CONFIRMED_IN_BULK = 7

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


AWAITING_REVIEW = (RowState.UNCHECKED, RowState.SURE, RowState.CORRECTED, RowState.TO_CHECK)


class Outcome(TypedDict, total=False):
    """An `output` with its evidence, or an `error`. With both, a later run has failed."""

    output: Any
    spans: dict[str, list[int] | None]
    confidence: dict[str, float | None]
    read: list[list[int]]  # only if that is not the whole text
    unused: list[list[int]]
    error: str
    lesson: int  # the batch's, when the row was run


class Correction(TypedDict):
    """Without a `value`, the field or the record is left out. A new record's value is {}."""

    path: list[str | int]
    value: NotRequired[Any]
    span: NotRequired[list[int]]
    typed: NotRequired[str]  # a number's spelling


class Confirmation(TypedDict):
    output: Any
    time: float
    in_bulk: NotRequired[bool]


class RowReview(TypedDict, total=False):
    corrections: dict[str, Correction]  # by JSON Pointer
    dismissed: list[list[int]]  # unused lines that are no records
    pinned: Outcome
    confirmed: Confirmation


def pointer(path: Sequence[str | int]) -> str:
    return reduce(pointer_to, map(str, path), "")


def list_of(path: Sequence[str | int]) -> Path | None:
    """The path of the list, if `path` leads to one of its records or into one."""
    return next((tuple(path[:n]) for n, step in enumerate(path) if isinstance(step, int)), None)


def corrected(holder: Any, name: Any, correction: Correction) -> Any:
    """`holder` with its field `name` corrected, or as a whole if that is None."""
    if name is None:
        return correction.get("value")
    record = dict(holder) if isinstance(holder, dict) else {}
    if "value" in correction:
        return record | {name: correction["value"]}
    return {key: value for key, value in record.items() if key != name}


def with_field(output: Any, path: Sequence[str | int], value: Any) -> Any:
    return corrected(output, path[0] if path else None, {"path": [*path], "value": value})


@dataclass(frozen=True)
class RowResult:
    latest: Outcome
    review: RowReview

    @property
    def outcome(self) -> Outcome:
        return self.review.get("pinned", self.latest)

    @property
    def corrections(self) -> dict[str, Correction]:
        return self.review.get("corrections", {})

    @property
    def is_confirmed(self) -> bool:
        return "confirmed" in self.review

    @property
    def needed_change(self) -> bool:
        return bool(self.corrections) or "output" not in self.outcome

    @property
    def has_output(self) -> bool:
        return "output" in self.outcome or self.is_confirmed or bool(self.corrections)

    @property
    def error(self) -> str | None:
        has_values = self.is_confirmed or "output" in self.outcome
        return None if has_values else self.outcome.get("error")

    @property
    def later_error(self) -> str | None:
        """Why the latest run gave nothing, so that the values are those of an earlier one."""
        return self.outcome.get("error") if self.state in AWAITING_REVIEW else None

    @cached_property
    def output(self) -> Any:
        if self.is_confirmed:
            return self.review["confirmed"]["output"]
        output = self._with_fields_corrected
        for path in self.changed_lists:
            output = with_field(output, path, [*self.kept_records(path).values()])
        return output

    @property
    def changed_lists(self) -> set[Path]:
        lists = (list_of(each["path"]) for each in self.corrections.values())
        return {path for path in lists if path is not None}

    def value(self, path: Path) -> Any:
        if (place := list_of(path)) is None:
            return _field(self.output, path)
        return _field(self.records(place).get(int(path[len(place)])), path[len(place) + 1 :])

    def spelling(self, path: Path, text: str) -> str:
        """The value as the user has typed it, or as it stands in the row's `text`."""
        own = pointer(path)
        if span := self._evidence.spans.get(own):
            return text[span.start : span.end]
        return self.corrections[own].get("typed", "") if own in self.corrections else ""

    def records(self, path: Path) -> dict[int, Any]:
        """A list's records by their lasting numbers, in order. Removed ones are among them."""
        if path not in self._records:
            self._records[path] = self._corrected_records(path)
        return self._records[path]

    def kept_records(self, path: Path) -> dict[int, Any]:
        records = self.records(path).items()
        return {number: each for number, each in records if not self.is_removed((*path, number))}

    def is_removed(self, record: Path) -> bool:
        correction = self.corrections.get(pointer(record)) if self.corrections else None
        return correction is not None and "value" not in correction

    def is_added(self, record: Path) -> bool:
        return "value" in self.corrections.get(pointer(record), ())

    def evidence(self, path: Path = ()) -> Evidence:
        """That of a value and all in it. The model's word says nothing of a replaced value."""
        if not path:
            return self._evidence
        own, every, found = pointer(path), self._pointers, self._evidence
        first, end = (bisect.bisect_left(every, own + mark) for mark in "/0")
        inside = [own, *every[first:end]]
        return Evidence(
            {each: found.spans[each] for each in inside if each in found.spans},
            {each: found.confidence[each] for each in inside if each in found.confidence},
        )

    def doubts(self, path: Path = ()) -> list[str]:
        if self.is_confirmed:
            return []
        return self.evidence(path).doubts if path else self._doubts

    @cached_property
    def unused(self) -> list[Span]:
        """The lines that look like records, and which the user has neither added nor dismissed."""
        taken = [each.get("span") for each in self.corrections.values() if each.get("value") == {}]
        settled = [*self.review.get("dismissed", ()), *taken]
        return [Span(*line) for line in self.outcome.get("unused", ()) if line not in settled]

    @cached_property
    def state(self) -> RowState:
        if confirmed := self.review.get("confirmed"):
            return RowState.CONFIRMED_IN_BULK if confirmed.get("in_bulk") else RowState.CONFIRMED
        if "output" not in self.outcome:
            if "error" in self.outcome:
                return RowState.FAILED
            return RowState.TO_CHECK if "pinned" in self.review else RowState.WAITING
        if self.unused or self.doubts():
            return RowState.TO_CHECK
        if self.corrections:
            return RowState.CORRECTED
        chances = self.outcome.get("confidence", {}).values()
        return RowState.SURE if chances and None not in chances else RowState.UNCHECKED

    @property
    def rank(self) -> float:
        """Doubtful rows, failed ones, the rest. A review leaves it alone, so no row jumps away."""
        if "output" not in self.outcome:
            return DOUBTFUL_BELOW - 1e-9 if "error" in self.outcome else _NOT_RUN
        found = self._model_evidence
        ceiling = _SURENESS_WITH_UNUSED_LINES if self.outcome.get("unused") else 1
        # Among equals, the row with more doubts is the less sure.
        return min(found.sureness, ceiling) - 1e-7 * len(found.doubts)

    @cached_property
    def _records(self) -> dict[Path, dict[int, Any]]:
        return {}

    @cached_property
    def _with_fields_corrected(self) -> Any:
        output = self.outcome.get("output")
        for correction in self.corrections.values():
            if list_of(path := correction["path"]) is None:
                output = corrected(output, path[0] if path else None, correction)
        return output

    def _corrected_records(self, path: Path) -> dict[int, Any]:
        listed = _field(self._with_fields_corrected, path)
        records = dict(enumerate(listed)) if isinstance(listed, list) else {}
        order = [*records]
        for correction in self.corrections.values():
            if list_of(correction["path"]) != path:
                continue
            step, *names = correction["path"][len(path) :]
            if (number := int(step)) not in records:
                records[number] = {}
                order.insert(self._place_among(order, path, correction.get("span")), number)
            if names:
                records[number] = corrected(records[number], names[0], correction)
        return {number: records[number] for number in order}

    def _place_among(self, order: list[int], path: Path, line: list[int] | None) -> int:
        """A record that was added from a line goes where the text has it."""
        for place, number in enumerate(order if line else ()):
            if line and (spans := self.evidence((*path, number)).places) and spans[0][0] > line[0]:
                return place
        return len(order)

    @cached_property
    def _model_evidence(self) -> Evidence:
        spans, chances = self.outcome.get("spans", {}), self.outcome.get("confidence", {})
        return Evidence(
            {path: Span(*span) if span else None for path, span in spans.items()},
            {path: chance for path, chance in chances.items() if chance is not None},
        )

    @cached_property
    def _evidence(self) -> Evidence:
        found, corrections = self._model_evidence, self.corrections.items()
        if not (replaced := tuple(f"{path}/" for path, _ in corrections)):
            return found
        return Evidence(
            {p: span for p, span in found.spans.items() if not f"{p}/".startswith(replaced)}
            | {p: Span(*each["span"]) for p, each in corrections if "span" in each},
            {p: each for p, each in found.confidence.items() if not f"{p}/".startswith(replaced)},
        )

    @cached_property
    def _doubts(self) -> list[str]:
        return self._evidence.doubts

    @cached_property
    def _pointers(self) -> list[str]:
        return sorted({**self._evidence.spans, **self._evidence.confidence})


def _field(holder: Any, path: Path) -> Any:
    if not path:
        return holder
    return holder.get(path[0]) if isinstance(holder, dict) else None
