"""What the Batch view shows around the preview and the results."""

from pagelm import StorageError
from pagelm.ui._base.documents import DOCUMENT_FILES
from pagelm.ui._base.explain import explain
from pagelm.ui._base.html import (
    Html,
    badge,
    button,
    file_input,
    join,
    notice,
    plural,
    select,
    shorten,
    tag,
)
from pagelm.ui._base.reading import camera

from .exporting import FORMATS
from .row_result import AWAITING_REVIEW, RowState
from .saved_batch import Batch
from .tables import TABLE_SUFFIXES

_QUESTIONS = {
    "remove": ("Remove this batch, its results and your corrections from the browser?", "Remove"),
    "restart": (
        "Discard the results and your corrections? The rows and the fields stay.",
        "Discard",
    ),
}
_COUNTS = ("none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def layout() -> Html:
    accept = ",".join([*TABLE_SUFFIXES, DOCUMENT_FILES])
    drop = tag(
        "div.card.drop",
        tag("strong", "Drop your documents or a table here"),
        tag(
            "span.hint",
            "PDFs, scans, photos, Word files and e-mails, or Excel, CSV and JSON with a text a row",
        ),
        tag(
            "div.row", button("Choose files…", "browse", "primary", "batch-files"), camera("files")
        ),
        tag("span.hint", "The files stay on this device."),
        file_input("batch-files", "files", accept=accept, multiple=True),
        id="batch-drop",
        hidden=True,
    )
    with_review = tag("input", type="checkbox", id="batch-with-review")
    exports = tag(
        "div.row.push",
        tag("label.row.hint", with_review, "With confidence and review"),
        tag("div.joined", (_export(*each) for each in FORMATS.items())),
        id="batch-exports",
    )
    controls = tag(
        "div.row",
        button("", "start_classifying", id="batch-classify", hidden=True),
        button("Start", "start", "primary", id="batch-start"),
        button("Pause", "stop", id="batch-pause", hidden=True),
        tag("div.row", id="batch-steps"),
        exports,
    )
    panel = tag(
        "div.card.stack.panel",
        tag("div.row", id="batch-file"),
        tag("div", id="batch-question"),
        tag("div.stack", id="batch-progress"),
        controls,
        tag("div.row", id="batch-gain"),
        id="batch-panel",
        hidden=True,
    )
    return join(
        tag("div.intro", tag("h2", "Turn many documents into a checked table")),
        tag("div", id="batch-notice"),
        tag("div", id="batch-storage"),
        tag("div", id="batch-activity", role="status"),
        drop,
        panel,
        tag("div.stack", id="batch-intake"),
        tag("div.schema-place", id="batch-fields"),
        tag("div.stack", id="batch-results", hidden=True),
        tag("div", id="batch-notes"),
    )


def file_line(batch: Batch) -> Html:
    header, columns = batch.header, None
    if column := batch.column_to_choose:
        choices = [(name, shorten(name, 40)) for name in header.columns]
        choice = select(choices, column, data_change="column")
        columns = tag("label.row", tag("span.hint", "Column to read"), choice)
    return join(
        tag("strong.file-name", header.name),
        tag("span.hint", plural(header.size, "row")),
        tag(
            "div.row.push",
            columns,
            button("Add files…", "browse", "quiet", "batch-files"),
            camera("files"),
            batch.has_begun and button("Save fields…", "question", "quiet", "save"),
            batch.has_begun and button("Start over", "question", "quiet", "restart"),
            button("Remove", "question", "quiet", "remove"),
        ),
    )


def question(about: str) -> Html:
    if about == "save":
        return notice(
            "Save these fields, with the confirmed rows as their examples, for another batch.",
            tag("input", aria_label="Name", placeholder="Name", data_enter="save_fields"),
            button("Save", "save_fields"),
            button("Cancel", "question", "quiet"),
        )
    text, verb = _QUESTIONS[about]
    return notice(text, button(verb, about, "danger"), button("Keep", "question"), tone="warn")


def progress(batch: Batch, note: object) -> Html:
    size, count = batch.header.size, batch.standing.count
    tried, failed = size - count(RowState.WAITING), count(RowState.FAILED)
    doubtful, confirmed = count(RowState.TO_CHECK), count(RowState.CONFIRMED)
    in_bulk = count(RowState.CONFIRMED_IN_BULK)
    return join(
        tag("progress", value=tried, max=size, aria_label="Rows tried"),
        tag(
            "div.row",
            tag("span", f"{tried - failed:,} of {size:,} done"),
            doubtful > 0 and badge(f"{plural(doubtful, 'row')} to check", "warn"),
            failed > 0 and badge(f"{failed:,} failed", "error"),
            confirmed > 0 and badge(f"{confirmed:,} confirmed", "good"),
            in_bulk > 0 and badge(f"{in_bulk:,} confirmed in bulk"),
            tag("span.push.hint", note),
        ),
    )


def steps(batch: Batch) -> Html:
    """What can be run besides the waiting rows."""
    count, hint = batch.standing.count, "Use it after changing the model. Corrections are kept."
    return join(
        count(RowState.FAILED) > 0 and button("Retry failed rows", "retry_failed"),
        count(*AWAITING_REVIEW) > 0 and button("Run the rest again", "run_again", title=hint),
    )


def gain(batch: Batch) -> Html:
    """What confirming has brought, and the way to be done with the rest."""
    standing = batch.standing
    (confirmed, unchanged), sure = standing.gain, standing.count(RowState.SURE)
    if confirmed > 1:
        told = f"Of the last {_COUNTS[confirmed]} rows that you confirmed, "
        told += f"{_COUNTS[unchanged]} needed no change." if unchanged else "each needed a change."
    elif confirmed:
        told = f"The row that you confirmed needed {'no' if unchanged else 'a'} change."
    else:
        told = "Each row that you confirm is an example for the others, which are then updated."
    hint = "They count as done, but are no examples, since nobody has checked them."
    return join(
        tag("span.hint", told),
        tag(
            "div.row.push",
            bool(standing.in_bulk) and button("Undo confirming in bulk", "undo_sure", "link"),
            sure > 0 and button(f"Confirm {plural(sure, 'sure row')}", "confirm_sure", title=hint),
        ),
    )


def plan(batch: Batch, names: list[str]) -> Html:
    """The editor may be out of sight, below the preview."""
    listed = shorten(", ".join(names), 80) or "what the schema describes"
    each = tag(
        "input", type="checkbox", checked=batch.header.each_record, data_change="each_record"
    )
    return join(
        bool(names) and tag("label.row.option", each, "A row for each record"),
        tag("span.hint", "This finds ", tag("bdi", listed), ". Change that under Fields, below."),
    )


def unstored(fault: StorageError) -> Html:
    return notice(
        f"The latest results and corrections are only in this tab, so export them before you "
        f"leave it. {explain(fault)}",
        button("Try storing them again", "store_again"),
        tone="error",
    )


def _export(extension: str, name: str) -> Html:
    label = f"Export {name}"
    return button(label if extension == "xlsx" else name, "export", key=extension, aria_label=label)
