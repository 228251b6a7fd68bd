"""What the Batch view shows."""

from collections.abc import Mapping
from typing import Any

from pagelm import Schema
from pagelm._app.batch.tables import cell_text
from pagelm.ui._base.html import (
    Html,
    as_text,
    badge,
    button,
    join,
    notice,
    plural,
    select,
    shorten,
    table,
    tag,
)
from pagelm.ui._base.records import field_names, pointer_to

from .saved_batch import Batch, BatchHeader, BatchRow, Outcome, RowState

PAGE = 20  # divides a chunk, so that a page is one read
_CELL_LIMIT = 400
_NOTE_LIMIT = 5
_QUESTIONS = {
    "remove": ("Remove this batch and its results from the browser?", "Remove"),
    "restart": ("Discard the results, to choose another column or other fields?", "Discard"),
}


def layout() -> Html:
    accept = ".csv,.tsv,.jsonl,.ndjson,.txt,.md,.eml"
    drop = tag(
        "div.card.drop",
        tag("strong", "Drop a CSV, TSV or JSON Lines file here, or any number of text files"),
        tag("span.hint", "Up to 50 MB and 100,000 rows. The files stay on this device."),
        button("Choose files…", "pick_files", "primary"),
        tag("input", type="file", accept=accept, multiple=True, hidden=True, data_change="files"),
        id="batch-drop",
        hidden=True,
    )
    controls = tag(
        "div.row",
        button("Start", "start", "primary", id="batch-start"),
        button("Pause", "pause", id="batch-pause", hidden=True),
        tag("div.row", id="batch-steps"),
        tag("div.row.push", id="batch-exports"),
    )
    panel = tag(
        "div.card.stack.panel",
        tag("div.row", id="batch-file"),
        tag("div", id="batch-question"),
        tag("div.stack", id="batch-progress"),
        controls,
        id="batch-panel",
        hidden=True,
    )
    rows = tag(
        "div.card.stack.panel",
        tag("div", id="batch-table"),
        tag("div.row", id="batch-pager"),
        id="batch-rows",
        hidden=True,
    )
    return join(
        tag("div.intro", tag("h2", "Extract from many texts")),
        tag("div", id="batch-notice"),
        tag("div", id="batch-activity", role="status"),
        drop,
        panel,
        tag("div.schema-place", id="batch-fields"),
        rows,
    )


def file_line(header: BatchHeader) -> Html:
    begun, more = header.schema is not None, len(header.notes) - _NOTE_LIMIT
    choices = [(name, shorten(name, 40)) for name in header.columns]
    columns = select(choices, header.column, data_change="column", disabled=begun)
    return join(
        tag("strong.file-name", header.name),
        tag("span.hint", plural(header.size, "row")),
        tag("label.row.push", tag("span.hint", "Column to read"), columns),
        begun and button("Start over", "question", "quiet", "restart"),
        button("Remove", "question", "quiet", "remove"),
        (tag("p.hint.note", note) for note in header.notes[:_NOTE_LIMIT]),
        more > 0 and tag("p.hint.note", f"And {plural(more, 'more note')} like these."),
    )


def question(about: str) -> Html:
    text, verb = _QUESTIONS[about]
    return notice(text, button(verb, about, "danger"), button("Keep", "question"), tone="warn")


def progress(batch: Batch, note: object) -> Html:
    size, failed = batch.header.size, batch.count(RowState.FAILED)
    tried = size - batch.count(RowState.WAITING)
    return join(
        tag("progress", value=tried, max=size, aria_label="Rows tried"),
        tag(
            "div.row",
            tag("span", f"{tried - failed:,} of {size:,} done"),
            failed > 0 and badge(f"{failed:,} failed", "error"),
            tag("span.push.hint", note),
        ),
    )


def rows_table(batch: Batch, rows: Mapping[int, BatchRow], outcomes: Mapping[int, Outcome]) -> Html:
    header = batch.header
    names: list[str | None] = []
    if header.schema is not None:
        names = [*field_names(Schema(header.schema))] or [None]
    lines = (
        (
            f"{index + 1:,}",
            _status(outcomes.get(index)),
            _clipped("bdi", cell_text(row.get(header.column))),
            *_values(outcomes.get(index, {}), names),
        )
        for index, row in rows.items()
    )
    headings = ["Row", "Status", header.column, *(name or "output" for name in names)]
    return table("Rows", headings, lines, style="rows")


def pager(batch: Batch, page: int) -> Html:
    size, first = batch.header.size, page * PAGE
    last = min(first + PAGE, size)
    return join(
        tag("span.hint", f"Rows {first + 1:,} to {last:,} of {size:,}"),
        tag("span.push"),
        size > PAGE
        and RowState.FAILED in batch.states
        and button("Next failed", "next_failed", "quiet"),
        size > PAGE and button("Previous", "turn", "quiet", -1, disabled=not page),
        size > PAGE and button("Next", "turn", "quiet", 1, disabled=last == size),
    )


def _status(outcome: Outcome | None) -> Html:
    if outcome is None:
        return badge("Waiting")
    if "error" in outcome:
        return badge("Failed", "error")
    doubts = len(outcome["not_in_text"])
    return badge(f"{doubts} not in the text", "warn") if doubts else badge("Valid", "good")


def _values(outcome: Outcome, names: list[str | None]) -> list[Html | None]:
    if "error" in outcome:
        return [tag("td.cause", shorten(outcome["error"], _CELL_LIMIT), colspan=len(names))]
    return [_value(outcome, name) for name in names]


def _value(outcome: Outcome, name: str | None) -> Html | None:
    """One field of the output, or all of it if the schema names no fields."""
    value: Any = outcome.get("output")
    if name is not None:
        value = value.get(name) if isinstance(value, dict) else None
    if value is None:
        return None
    path = "" if name is None else pointer_to("", name)
    doubted = any(f"{each}/".startswith(f"{path}/") for each in outcome["not_in_text"])
    return _clipped("bdi.doubt" if doubted else "bdi", as_text(value))


def _clipped(selector: str, text: str) -> Html:
    """One line in the cell, and more under the pointer."""
    return tag(selector, shorten(text, 120), title=shorten(text, _CELL_LIMIT))
