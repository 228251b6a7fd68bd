"""What is known of a record. It fits its fields, which does not make it right."""

from typing import NamedTuple

from pagelm import Span
from pagelm._core.spans import is_read_in_part
from pagelm._extraction.doubt import Evidence
from pagelm.ui._base.html import Html, badge, join, plural


class Coverage(NamedTuple):
    """As in an `Extraction`."""

    read: tuple[Span, ...] = ()
    unused: tuple[Span, ...] = ()


def verdict_on(found: Evidence, text: str, coverage: Coverage | None) -> Html:
    """`coverage` is None if the reading was cut short. Nothing reassures beside a reservation."""
    warnings = [f"{plural(len(found.doubts), 'value')} to check"] if found.doubts else []
    if coverage is None:
        warnings.append("Stopped before the end")
    else:
        if coverage.unused:
            warnings.append(plural(len(coverage.unused), "unused line"))
        if is_read_in_part(text, coverage.read):
            warnings.append("Read in part")
    if warnings:
        return join(badge(each, "warn") for each in warnings)
    is_rated = found.confidence and found.confidence.keys() >= found.spans.keys()
    return badge("Model is sure" if is_rated else "Not checked")
