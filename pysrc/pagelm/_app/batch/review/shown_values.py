"""A row's status and values, as the review and the table of results both show them."""

from pagelm._app.batch.preview import clipped
from pagelm._app.batch.row_result import Path, RowResult, RowState, pointer
from pagelm._app.batch.shape import Shape
from pagelm._app.batch.tables import cell_text
from pagelm.ui._base.evidence import as_spelled
from pagelm.ui._base.html import Html, badge, join, plural, tag

# Green is for what a person has checked.
_BADGES = {
    RowState.WAITING: ("Waiting", ""),
    RowState.UNCHECKED: ("Not checked", ""),
    RowState.SURE: ("Model is sure", ""),
    RowState.CORRECTED: ("Corrected", ""),
    RowState.FAILED: ("Failed", "error"),
    RowState.CONFIRMED: ("Confirmed", "good.solid"),
    RowState.CONFIRMED_IN_BULK: ("Confirmed in bulk", ""),
}


def status_badge(result: RowResult, shape: Shape) -> Html:
    if result.state != RowState.TO_CHECK:
        return badge(*_BADGES[result.state])
    if result.unused:
        return badge(plural(len(result.unused), "unused line"), "warn")
    doubts = sum(bool(result.doubts(path)) for path in shape.fields)
    doubts += sum(len(result.doubts(each.path)) for each in shape.lists)
    # A doubt may be about a value that the fields do not name.
    return badge(f"{doubts or 1:,} to check", "warn")


def shown_value(result: RowResult, path: Path, text: str) -> str:
    """An amount has the decimals that it has in the `text`."""
    value = result.value(path)
    return as_spelled(value, result.spelling(path, text)) or cell_text(value)


def value_cell(result: RowResult, path: Path, shown: str) -> Html | None:
    if result.doubts(path):
        return join(tag("span.unseen", "Doubtful: "), clipped("bdi.doubt", shown or "empty"))
    if pointer(path) in result.corrections or path in result.changed_lists:
        return clipped("bdi.corrected", shown or "empty")
    return clipped("bdi", shown) if shown else None
