"""What the Batch view shows around the preview and the results."""

from pagelm.ui._base.files import DOCUMENT_FILES
from pagelm.ui._base.html import Html, badge, button, join, notice, plural, select, shorten, tag

from .exporting import FORMATS
from .row_result import RowState
from .saved_batch import Batch
from .tables import TABLE_SUFFIXES

_QUESTIONS = {
    "remove": ("Remove this batch, its results and your corrections from the browser?", "Remove"),
    "restart": (
        "Discard the results and your corrections? The rows and the fields stay.",
        "Discard",
    ),
}


def layout() -> Html:
    accept = ",".join([*TABLE_SUFFIXES, DOCUMENT_FILES])
    drop = tag(
        "div.card.drop",
        tag("strong", "Drop your documents or a table here"),
        tag(
            "span.hint",
            "PDF, Word, e-mail and text files, or Excel, CSV and JSON with a text a row",
        ),
        button("Choose files…", "pick_files", "primary"),
        tag("span.hint", "The files stay on this device."),
        tag("input", type="file", accept=accept, multiple=True, hidden=True, data_change="files"),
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
        button("", "start_sorting", id="batch-sort", hidden=True),
        button("Start", "start", "primary", id="batch-start"),
        button("Pause", "pause", id="batch-pause", hidden=True),
        tag("div.row", id="batch-steps"),
        exports,
    )
    panel = tag(
        "div.card.stack.panel",
        tag("div.row", id="batch-file"),
        tag("div", id="batch-question"),
        tag("div.stack", id="batch-progress"),
        tag("div", id="batch-examples"),
        controls,
        id="batch-panel",
        hidden=True,
    )
    return join(
        tag("div.intro", tag("h2", "Turn many documents into a checked table")),
        tag("div", id="batch-notice"),
        tag("div", id="batch-activity", role="status"),
        drop,
        panel,
        tag("div.stack", id="batch-intake"),
        tag("div.schema-place", id="batch-fields"),
        tag("div.stack", id="batch-results", hidden=True),
        tag("div", id="batch-notes"),
    )


def file_line(batch: Batch) -> Html:
    header = batch.header
    choices = [(name, shorten(name, 40)) for name in header.columns]
    columns = select(choices, header.column, data_change="column")
    return join(
        tag("strong.file-name", header.name),
        tag("span.hint", plural(header.size, "row")),
        tag(
            "div.row.push",
            not batch.has_begun
            and header.documents < header.size
            and tag("label.row", tag("span.hint", "Column to read"), columns),
            batch.has_begun and button("Save fields…", "question", "quiet", "save"),
            batch.has_begun and button("Start over", "question", "quiet", "restart"),
            button("Remove", "question", "quiet", "remove"),
        ),
    )


def question(about: str) -> Html:
    if about == "save":
        return notice(
            "Save these fields, with the confirmed rows as their examples, for another batch.",
            tag("input", aria_label="Name", placeholder="Name", data_keydown="name_key"),
            button("Save", "save_fields"),
            button("Cancel", "question", "quiet"),
        )
    text, verb = _QUESTIONS[about]
    return notice(text, button(verb, about, "danger"), button("Keep", "question"), tone="warn")


def progress(batch: Batch, note: object) -> Html:
    size, failed = batch.header.size, batch.count(RowState.FAILED)
    doubtful, confirmed = batch.count(RowState.DOUBTFUL), batch.count(RowState.CONFIRMED)
    tried = size - batch.count(RowState.WAITING)
    return join(
        tag("progress", value=tried, max=size, aria_label="Rows tried"),
        tag(
            "div.row",
            tag("span", f"{tried - failed:,} of {size:,} done"),
            doubtful > 0 and badge(f"{plural(doubtful, 'row')} to check", "warn"),
            failed > 0 and badge(f"{failed:,} failed", "error"),
            confirmed > 0 and badge(f"{confirmed:,} confirmed", "good"),
            tag("span.push.hint", note),
        ),
    )


def steps(batch: Batch) -> Html:
    """What can be run besides the waiting rows."""
    rest = batch.count(RowState.DONE) + batch.count(RowState.DOUBTFUL)
    hint = "Confirmed rows serve as examples. Your corrections are kept."
    return join(
        RowState.FAILED in batch.states and button("Retry failed rows", "retry_failed"),
        bool(batch.confirmed and rest) and button("Run the rest again", "run_again", title=hint),
    )


def examples_in_use(used: int, offered: int) -> Html:
    if used == offered:
        return join(used > 0 and tag("p.hint", f"The model goes by {plural(used, 'example')}."))
    return tag("p.hint", f"The model has room for {used:,} of {plural(offered, 'example')}.")


def plan(names: list[str]) -> Html:
    """The editor may be out of sight, below the preview."""
    listed = shorten(", ".join(names), 80) or "what the schema describes"
    return tag("span.hint", "This finds ", tag("bdi", listed), ". Change that under Fields, below.")


def _export(extension: str, name: str) -> Html:
    label = f"Export {name}"
    return button(label if extension == "xlsx" else name, "export", key=extension, aria_label=label)
