"""What batches of versions 1 and 2 stored, as the present version has it.

Results are converted as they are read, so an old batch opens at once, and in a full store too.
"""

import re
from typing import Any, cast

from pagelm import Schema
from pagelm._extraction.doubt import Evidence

from .row_result import Outcome, RowResult, RowReview

_NO_LESSON = 1 << 32  # unlike any that a batch has


def current_header(fields: dict[str, Any]) -> dict[str, Any]:
    """The header's own defaults are the rest of its migration."""
    if "column" in fields:
        count = re.fullmatch(r"([\d,]+) files", fields["name"])
        fields["files"] = int(count[1].replace(",", "")) if count else 1
        fields["columns_read"] = [(0, fields.pop("column"))]
    return fields


def current_result(outcome: dict[str, Any], review: dict[str, Any]) -> RowResult:
    outcome = dict(outcome)
    if outcome.pop("again", False):
        outcome["lesson"] = _NO_LESSON
    if "not_in_text" in outcome:
        outcome["spans"] = dict.fromkeys(outcome.pop("not_in_text"))
    return RowResult(cast(Outcome, outcome), current_review(review, cast(Outcome, outcome)))


def current_review(stored: dict[str, Any], outcome: Outcome) -> RowReview:
    for correction in stored.get("corrections", {}).values():
        if "field" in correction:
            correction["path"] = [] if (name := correction.pop("field")) is None else [name]
    review = cast(RowReview, stored)
    if "confirmed" in review and "pinned" not in review:
        # A run could end after the confirmation, and its evidence is then of other values.
        output = review["confirmed"]["output"]
        unconfirmed = RowResult(outcome, {"corrections": review.get("corrections", {})})
        review["pinned"] = outcome if unconfirmed.output == output else {"output": output}
    return review


def lacks_places(outcome: dict[str, Any]) -> bool:
    return "not_in_text" in outcome


def with_places(outcome: dict[str, Any], text: str, schema: Schema) -> dict[str, Any]:
    """Version 1 stored only which values the text lacks, and not where the others are."""
    found = Evidence.located(outcome["output"], text, schema).spans
    places = {path: [*span] for path, span in found.items() if span}
    return {"output": outcome["output"], "spans": places | dict.fromkeys(outcome["not_in_text"])}
