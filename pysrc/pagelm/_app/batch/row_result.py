"""What the model said about a row, and what the user has made of it."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, TypedDict

from pagelm import Span
from pagelm.ui._base.evidence import DOUBTFUL_BELOW, Evidence
from pagelm.ui._base.schema_fields import pointer_to

# A field's name. None is the whole output, where the schema names no fields.
FieldName = str | None

_NOT_RUN = 2.0  # surer than anything, so that waiting rows come last


class RowState(IntEnum):
    WAITING = 0
    DONE = 1
    DOUBTFUL = 2
    FAILED = 3
    CONFIRMED = 4


class Outcome(TypedDict, total=False):
    """An `output` with its evidence, or an `error`. Version 1 had `not_in_text` for evidence.

    With `again` the row waits for another run, and the output stands until that replaces it.
    """

    output: Any
    spans: dict[str, list[int] | None]
    confidence: dict[str, float]
    not_in_text: list[str]
    error: str
    again: bool


class Correction(TypedDict, total=False):
    """Without a `value`, the field is left out."""

    field: FieldName
    value: Any
    span: list[int]


class Confirmation(TypedDict):
    output: Any
    time: float


class RowReview(TypedDict, total=False):
    """It is stored apart from the outcome, so that no run can overwrite it."""

    corrections: dict[str, Correction]
    confirmed: Confirmation


def field_pointer(name: FieldName) -> str:
    return "" if name is None else pointer_to("", name)


def corrected(output: Any, correction: Correction) -> Any:
    if (name := correction["field"]) is None:
        return correction.get("value")
    record = dict(output) if isinstance(output, dict) else {}
    if "value" in correction:
        return record | {name: correction["value"]}
    return {key: value for key, value in record.items() if key != name}


@dataclass(frozen=True)
class RowResult:
    outcome: Outcome
    review: RowReview

    @property
    def corrections(self) -> dict[str, Correction]:
        return self.review.get("corrections", {})

    @property
    def is_confirmed(self) -> bool:
        return "confirmed" in self.review

    @property
    def has_output(self) -> bool:
        return "output" in self.outcome or self.is_confirmed or bool(self.corrections)

    @property
    def error(self) -> str | None:
        return None if self.is_confirmed else self.outcome.get("error")

    @cached_property
    def output(self) -> Any:
        """The model's output with the user's corrections."""
        if self.is_confirmed:
            return self.review["confirmed"]["output"]
        output = self.outcome.get("output")
        for correction in self.corrections.values():
            output = corrected(output, correction)
        return output

    def value(self, name: FieldName) -> Any:
        if name is None:
            return self.output
        return self.output.get(name) if isinstance(self.output, dict) else None

    @cached_property
    def model_evidence(self) -> Evidence:
        spans = self.outcome.get("spans") or dict.fromkeys(self.outcome.get("not_in_text", ()))
        found = {path: Span(*span) if span else None for path, span in spans.items()}
        return Evidence(found, self.outcome.get("confidence", {}))

    def evidence(self, name: FieldName) -> Evidence:
        """The model's word says nothing of a value that the user has replaced."""
        path = field_pointer(name)
        if (correction := self.corrections.get(path)) is None:
            return self.model_evidence.within(path)
        return Evidence({path: Span(*correction["span"])} if "span" in correction else {})

    def doubts(self, name: FieldName) -> list[str]:
        return [] if self.is_confirmed else self.evidence(name).doubts

    @property
    def state(self) -> RowState:
        if self.is_confirmed:
            return RowState.CONFIRMED
        if "output" not in self.outcome or "again" in self.outcome:
            return RowState.FAILED if "error" in self.outcome else RowState.WAITING
        replaced = tuple(f"{path}/" for path in self.corrections)
        is_settled = all(f"{path}/".startswith(replaced) for path in self.model_evidence.doubts)
        return RowState.DONE if is_settled else RowState.DOUBTFUL

    @property
    def rank(self) -> float:
        """Doubtful rows, failed ones, the rest. A review leaves it alone, so no row jumps away."""
        if "output" in self.outcome:  # Among equals, the row with more doubts is the less sure.
            return self.model_evidence.sureness - 1e-7 * len(self.model_evidence.doubts)
        return DOUBTFUL_BELOW - 1e-9 if "error" in self.outcome else _NOT_RUN

    @property
    def status(self) -> str:
        """One of "waiting", "failed", "to check", "corrected", "valid" and "confirmed"."""
        if self.state == RowState.DONE:
            return "corrected" if self.corrections else "valid"
        return "to check" if self.state == RowState.DOUBTFUL else self.state.name.lower()
