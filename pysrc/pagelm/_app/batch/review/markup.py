"""What surrounds a row's source and values."""

import json

from pagelm._app.batch.row_result import FieldName, RowResult
from pagelm._app.batch.tables import cell_text
from pagelm.ui._base.html import Html, badge, button, join, select, tag

from .corrections import FieldEditor

_TONES = {"failed": "error", "to check": "warn", "confirmed": "good.solid", "valid": "good"}


def status_badge(result: RowResult, names: list[FieldName]) -> Html:
    status = result.status
    doubts = sum(bool(result.doubts(name)) for name in names)
    # A doubt may be about a value that the fields do not name.
    label = f"{doubts or 1} to check" if status == "to check" else status.capitalize()
    return badge(label, _TONES.get(status, ""))


def field(number: int, editor: FieldEditor) -> Html:
    wiring = {
        "id": f"review-box-{number}",
        "data_key": number,
        "aria_describedby": f"review-note-{number} review-problem-{number}",
    }
    if editor.choices:
        options = [
            (json.dumps(each), cell_text(each)) for each in editor.choices if each is not None
        ]
        box = select([("", ""), *options], None, class_="box", data_change="picked", **wiring)
    else:
        hint = "One on each line" if editor.is_list_of_texts else None
        box = tag(
            "textarea.box", rows=1, dir="auto", spellcheck="false", placeholder=hint,
            data_input="typing", **wiring,
        )  # fmt: skip
    return tag(
        "div.review-field",
        tag("label", editor.name or "output", for_=wiring["id"]),
        tag("div.row", id=f"review-note-{number}"),
        box,
        tag("div", id=f"review-problem-{number}"),
    )


def layout() -> Html:
    source = tag(
        "div.review-source",
        tag(
            "div.marked",
            tag("div.marks", id="source-marks", dir="auto", aria_hidden="true"),
            tag(
                "textarea", id="source", dir="auto", spellcheck="false", inputmode="none",
                aria_label="Source", aria_readonly="true", placeholder="There is no text.",
            ),
        ),
        tag(
            "div.row",
            button("Use the selected text", "use_selection", id="review-use", disabled=True),
            tag("span.hint", "as"),
            tag("select", id="review-target", data_change="target", aria_label="Field to fill"),
            tag(
                "label.row.hint.push",
                tag("input", type="checkbox", id="review-layout", data_change="layout"),
                "Page layout",
            ),
        ),
    )  # fmt: skip
    values = tag(
        "div.review-values",
        tag("div.review-fields", id="review-fields"),
        tag(
            "div.row",
            button("Confirm row", "confirm", "primary", id="review-confirm"),
            tag("span.hint.keys", tag("kbd", "Ctrl"), " ", tag("kbd", "Enter")),
        ),
    )
    return join(
        tag(
            "div.row.review-head",
            tag("div.row", id="review-title", role="status"),
            tag(
                "div.row.push",
                button("Previous", "step", "quiet", -1, aria_label="Previous row"),
                button("Next", "step", "quiet", 1, aria_label="Next row"),
            ),
        ),
        tag("div.stack", id="review-notice"),
        tag("div.review-body", source, values, data_keydown="review_key"),
    )
