"""What surrounds a row's values: their boxes and notes, and the tables of its lists."""

import json

from pagelm import Span
from pagelm._app.batch.row_result import RowState, pointer
from pagelm._app.batch.shape import RecordList, Shape
from pagelm._app.batch.tables import cell_text
from pagelm.ui._base.evidence import doubt_badge
from pagelm.ui._base.html import (
    Html,
    badge,
    button,
    join,
    notice,
    select,
    shorten,
    table,
    tag,
)

from .corrections import FieldEditor, NotCorrectedError
from .open_row import RECORDS_SHOWN, Box, OpenRow
from .shown_values import shown_value, status_badge, value_cell

_LINES_SHOWN = 5


def layout() -> Html:
    values = tag(
        "div.review-values",
        tag("div.review-fields", id="review-fields"),
        tag("div.stack", tag("div", id="review-refusal"), tag("div.row", id="review-verdict")),
    )
    return join(
        tag(
            "div.row.review-head",
            tag("div.row", id="review-title", role="status"),
            tag(
                "div.row.push",
                button(
                    "Previous", "step", "quiet", -1, aria_label="Previous row", data_repeats=True
                ),
                button("Next", "step", "quiet", 1, aria_label="Next row", data_repeats=True),
            ),
        ),
        tag("div.stack", id="review-notice"),
        tag("div.stack", id="review-about"),
        tag(
            "div.review-body",
            tag("div", id="review-source"),
            values,
            data_keydown="review_key",
        ),
    )


def target() -> Html:
    """It says which field the words are for that the user picks in the source."""
    choice = tag("select", id="review-target", data_change="target", aria_label="Field to fill")
    return join(tag("span.hint", "as"), choice)


def form(shape: Shape, boxes: list[Box]) -> Html:
    def fields(within: RecordList | None) -> Html:
        return join(_field(n, box.editor) for n, box in enumerate(boxes) if box.within is within)

    lists = (
        tag(
            "div.review-list",
            tag("div.stack", id=f"review-list-{number}"),
            tag("div.review-record", fields(each), id=f"review-record-{number}"),
            role="group",
            aria_label=list_name(each),
        )
        for number, each in enumerate(shape.lists)
    )
    return join(fields(None), lists)


def list_name(records: RecordList) -> str:
    return str(records.path[0]) if records.path else "Records"


def box_name(box: Box) -> str:
    return (
        ": ".join(map(str, [*(box.within.path if box.within else ()), *box.editor.path]))
        or "output"
    )


def title(row: OpenRow) -> Html:
    return join(
        tag("h3.heading", f"Row {row.index + 1:,}"),
        tag("bdi.file-name", shorten(row.document.name, 80)),
        status_badge(row.result, row.batch.shape),
    )


def about(row: OpenRow) -> Html:
    """What the values alone do not tell."""
    result = row.result
    later = f"The latest run failed, so these are the earlier values. {result.later_error}"
    return join(
        bool(result.error) and notice(result.error, tone="error"),
        bool(result.later_error) and notice(later, tone="warn"),
        _unused(row),
    )


def verdict(row: OpenRow, last_confirmed: int | None) -> Html:
    keys = tag("span.hint.keys", tag("kbd", "Ctrl"), " ", tag("kbd", "Enter"))
    return join(
        row.result.state != RowState.CONFIRMED
        and join(button("Confirm row", "confirm", "primary"), keys),
        row.result.is_confirmed and button("Undo confirmation", "unconfirm", key=row.index),
        last_confirmed is not None
        and last_confirmed != row.index
        and tag(
            "span.hint.push",
            f"Row {last_confirmed + 1:,} is confirmed.",
            button(
                "Undo", "unconfirm", "link", last_confirmed,
                aria_label=f"Undo the confirmation of row {last_confirmed + 1}",
            ),
        ),
    )  # fmt: skip


def note(row: OpenRow, box: int) -> Html:
    if (path := row.path(box)) is None:
        return join()
    result, found = row.result, row.result.evidence(path)
    number = row.document.page_of(found.places[0]) if found.places else None
    page = tag("span.hint", f"Page {number}") if number else None
    if pointer(path) in result.corrections:
        label = f"Undo the correction of {row.boxes[box].editor.name or 'output'}"
        return join(page, badge("Corrected"), button("Undo", "undo", "link", box, aria_label=label))
    return join(
        page,
        path in row.updated and badge("Updated", "news"),
        not result.is_confirmed and doubt_badge(found),
    )


def problem(box: int, editor: FieldEditor, refusal: NotCorrectedError, span: Span | None) -> Html:
    options = (
        button(editor.spelled_out(value), "meant", key=json.dumps([box, value, span]))
        for value in refusal.choices
    )
    cancel = button("Cancel", "take_back", "quiet", box, aria_label="Cancel this correction")
    return tag("div.row.problem", tag("p", str(refusal)), options, cancel, role="alert")


def records(row: OpenRow, which: int) -> Html:
    """The page of a list that has its open record, with the ways to the others."""
    listed, result = row.batch.shape.lists[which], row.result
    path, numbers = listed.path, [*result.records(listed.path)]
    (first, shown), current = row.shown_records(listed), row.open_records.get(path)
    first_box = next(n for n, box in enumerate(row.boxes) if box.within is listed)
    doubtful = row.to_check(listed)

    def way_to(label: str, place: int, **more: object) -> Html:
        there = numbers[max(0, min(place, len(numbers) - 1))]
        return button(label, "open_record", "link", f"{which} {there}", **more)

    def line(place: int, number: int) -> Html:
        is_current = number == current
        opener = way_to(
            f"{place + 1:,}", place,
            aria_label=f"Open record {place + 1}", aria_current="true" if is_current else None,
        )  # fmt: skip
        cells = (
            tag(
                "td",
                value_cell(result, at, shown_value(result, at, row.document)),
                data_click="open_record",
                data_key=f"{which} {number} {box}",
            )
            for box, at in enumerate(((*path, number, name) for name in listed.columns), first_box)
        )
        styles = ".current" * is_current + ".removed" * result.is_removed((*path, number))
        return tag(f"tr{styles}", tag("td", opener), cells)

    head = [
        tag("h4.heading", list_name(listed)),
        tag("span.hint", f"{len(result.kept_records(path)):,}"),
        path in row.updated and badge("Updated", "news"),
    ]
    if doubtful and current is not None:
        places = {number: place for place, number in enumerate(numbers)}
        later = [number for number in doubtful if places[number] > places[current]]
        label = f"Next of {len(doubtful):,} to check"
        head.append(tag("span.push", way_to(label, places[[*later, *doubtful][0]])))
    changes = [button("Add a record", "add_record", "link", which)]
    if current is not None and result.is_removed((*path, current)):
        changes.append(button("Restore this record", "restore_record", "link", which))
    elif current is not None:
        changes.append(button("Remove this record", "remove_record", "link", which))
    pager = len(numbers) > RECORDS_SHOWN and tag(
        "span.push",
        way_to("Earlier", first - RECORDS_SHOWN, disabled=not first),
        way_to("Later", first + RECORDS_SHOWN, disabled=shown[-1] == numbers[-1]),
    )
    lines = [line(*each) for each in enumerate(shown, first)]
    return join(
        tag("div.row", head),
        bool(lines)
        and table(
            f"Table of {list_name(listed)}", ["No.", *listed.columns], lines, style="rows.records"
        ),
        tag("div.row", changes, pager),
    )


def _unused(row: OpenRow) -> Html | None:
    if not (lines := row.result.unused):
        return None
    lists = row.batch.shape.lists

    def item(line: Span) -> Html:
        key, text = json.dumps(line), " ".join(row.document[line.start : line.end].split())
        adders = (
            button(
                f"Add to {list_name(each)}" if len(lists) > 1 else "Add as a record",
                "add_record", "link", f"{which} {line.start} {line.end}",
            )
            for which, each in enumerate(lists)
        )  # fmt: skip
        return tag(
            "li.row",
            button(shorten(text, 120), "look_at", "quiet.line", key),
            tag("span.push", adders, button("Not a record", "dismiss", "link", f"[{key}]")),
        )

    many, more = len(lines) > 1, len(lines) - _LINES_SHOWN
    message = f"{len(lines):,} lines look like records" if many else "A line looks like a record"
    return notice(
        f"{message}, and gave none.",
        many and button("None is a record", "dismiss", key=json.dumps(lines)),
        tag(
            "ul.unused",
            map(item, lines[:_LINES_SHOWN]),
            more > 0 and tag("li.hint", f"And {more:,} more."),
        ),
        tone="warn",
    )


def _field(number: int, editor: FieldEditor) -> Html:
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
