"""What a user can do to a row. Each is a function from the stored review to the new one.

It is given the row as the user has `seen` it, since a run or another tab may have been quicker.
"""

import time
from collections.abc import Callable, Iterable
from typing import Any

from pagelm import InputError, Span

from .row_result import Confirmation, Correction, Path, RowResult, RowReview, list_of, pointer

Revision = Callable[[RowReview], RowReview]


def correct(seen: RowResult, correction: Correction) -> Revision:
    """It takes a confirmation back, but the other values of a confirmed row stay as they are."""

    def revise(review: RowReview) -> RowReview:
        revised = _reopened(
            review, {**_corrections(review), pointer(correction["path"]): correction}
        )
        is_in_a_list = list_of(correction["path"]) is not None
        if is_in_a_list and revised.setdefault("pinned", seen.outcome) != seen.outcome:
            raise _changed_elsewhere()
        return revised

    return revise


def add_record(seen: RowResult, path: Path, line: Span | None) -> tuple[int, Revision]:
    number = max(seen.records(path), default=-1) + 1
    correction: Correction = {"path": [*path, number], "value": {}}
    return number, correct(seen, {**correction, "span": [*line]} if line else correction)


def remove_record(seen: RowResult, record: Path) -> Revision:
    if seen.is_added(record):
        return undo(record, with_inner=True)
    return correct(seen, {"path": [*record]})


def undo(path: Path, *, with_inner: bool = False) -> Revision:
    """Back to the model's value, or to having a record that was removed."""
    own = pointer(path)

    def revise(review: RowReview) -> RowReview:
        kept = {
            each: correction
            for each, correction in _corrections(review).items()
            if each != own and not (with_inner and each.startswith(f"{own}/"))
        }
        return _reopened(review, kept) if "confirmed" in review else _freed(_reopened(review, kept))

    return revise


def dismiss(lines: Iterable[Span]) -> Revision:
    dismissed = [[*line] for line in lines]
    return lambda review: {**review, "dismissed": [*review.get("dismissed", ()), *dismissed]}


def confirm(seen: RowResult, output: Any, *, bulk: float | None = None) -> Revision:
    """Rows that are confirmed together have the same time, which is `bulk`."""
    confirmation: Confirmation = {"output": output, "time": bulk or time.time()}
    if bulk:
        confirmation["in_bulk"] = True

    def revise(review: RowReview) -> RowReview:
        if _corrections(review) != seen.corrections:
            raise _changed_elsewhere()
        return {**review, "pinned": seen.outcome, "confirmed": confirmation}

    return revise


def unconfirm(review: RowReview) -> RowReview:
    return _freed(_reopened(review, _corrections(review)))


def _corrections(review: RowReview) -> dict[str, Correction]:
    return review.get("corrections", {})


def _reopened(review: RowReview, corrections: dict[str, Correction]) -> RowReview:
    revised: RowReview = {**review, "corrections": corrections}
    revised.pop("confirmed", None)
    return revised


def _freed(review: RowReview) -> RowReview:
    """Runs may update the row again, unless a correction counts on the places in a list."""
    if not RowResult({}, review).changed_lists:
        review.pop("pinned", None)
    return review


def _changed_elsewhere() -> InputError:
    return InputError("Another tab has changed this row.", advice="Check it, and try again.")
