"""The first rows as they were understood, and the controls that change the understanding."""

from collections.abc import Mapping, Sequence
from typing import Any

from pagelm.ui._base.html import Html, button, join, notice, plural, select, shorten, table, tag

from .saved_rows import BatchRow
from .tables import NO_HEADER, WHOLE_OBJECT, WHOLE_WORKBOOK, Findings, TableFile, cell_text

_ROWS_SHOWN = 5
_NOTES_SHOWN = 5
_COLUMNS_SHOWN = 50
_SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", "": "None: whole lines"}
_QUOTES = {True: "Enclose cells", False: "Are ordinary text"}
_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "utf-32": "UTF-32",
    "cp1252": "Western (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1254": "Turkish (Windows-1254)",
    "mac_roman": "Western (Mac)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese (GB 18030)",
    "cp949": "Korean (Windows-949)",
}


def settings_of(file: TableFile) -> dict[str, tuple[str, dict[object, str]]]:
    """By the attribute of `Reading`, each control's label and options, if it applies to `file`."""
    findings, used = file.findings, file.findings.used
    unit = "Row" if findings.sheets else "Line"
    lines = {n: f"{unit} {n}: {shorten(line, 40)}" for n, line in findings.first_lines.items()}
    lists = {key: f"The list {shorten(key, 40)}" for key in findings.lists}
    settings: dict[str, tuple[str, Mapping[Any, str]]] = {
        "sheet": ("Sheet", {**findings.sheets, WHOLE_WORKBOOK: "The whole file, as one document"}),
        "rows_in": ("Rows", {**lists, WHOLE_OBJECT: "The whole file, as one row"}),
        "separator": ("Separator", _SEPARATORS),
        "header": ("Header", {NO_HEADER: "None: every row is data", **lines}),
        "header_rows": ("Column names", {1: "In one row", 2: "In two rows"}),
        "quotes": ("Quotes", _QUOTES),
        "encoding": ("Encoding", _ENCODINGS),
    }
    return {
        name: (label, {**options, value: options.get(value, str(value or "Choose…"))})
        for name, (label, options) in settings.items()
        if (value := getattr(used, name)) is not None
        or (name == "quotes" and used.separator is not None)  # The file does not settle it.
    }


def controls(files: Sequence[TableFile], shown: TableFile) -> Html:
    def control(label: str, options: dict[object, str], chosen: object, key: str) -> Html:
        numbered = enumerate(options.values())
        choice = select(
            numbered,
            [*options].index(chosen),
            data_change="reading",
            data_key=key,
            aria_label=label,
        )
        return tag("label.setting", tag("span.hint", label), choice)

    names: dict[object, str] = {file: shorten(file.name, 40) for file in files}
    findings, used = shown.findings, shown.findings.used
    settings = settings_of(shown).items()
    left_out = [text for n, text in findings.first_lines.items() if n < (used.header or 0)]
    return join(
        tag(
            "div.settings",
            len(files) > 1 and control("File", names, shown, "file"),
            (control(*setting, getattr(used, name), name) for name, setting in settings),
        ),
        bool(findings.warning and not findings.likely_header)  # a title would explain it
        and notice(findings.warning, tone="warn"),
        bool(findings.quote_warning) and notice(findings.quote_warning, tone="warn"),
        _offer(findings),
        (
            notice(
                f"{file.name} may be misread.", button("Show it", "show_file", key=n), tone="warn"
            )
            for n, file in enumerate(files)
            if file is not shown and file.findings.is_in_doubt
        ),
        bool(left_out)
        and tag("div.left-out", tag("span.hint", "Left out"), tag("pre", "\n".join(left_out))),
    )


def _offer(findings: Findings) -> Html | None:
    line, unit = findings.likely_header, "row" if findings.sheets else "line"
    if line is None:
        return None
    if line == NO_HEADER:
        question, answer = "The header looks like a row of data.", "Keep it as a row"
    else:
        question = f"The header has fewer cells than {unit} {line}. Is it a title?"
        answer = f"Use {unit} {line} as the header"
    return notice(question, button(answer, "use_header", key=str(line)), tone="warn")


def rows_to_show(first: int, size: int) -> range:
    return range(size)[first : first + _ROWS_SHOWN]


def first_rows(
    columns: Sequence[str], rows: Mapping[int, BatchRow], size: int, read: Mapping[int, str]
) -> Html:
    """`read` has the column that the model will read in each row."""

    def cell(index: int, name: str) -> Html:
        text = clipped("bdi", cell_text(rows[index].get(name)))
        return tag("td.chosen" if name == read.get(index) else "td", text)

    present = [name for name in columns if any(name in row for row in rows.values())]
    shown = present[:_COLUMNS_SHOWN]
    lines = ((f"{index + 1:,}", *(cell(index, name) for name in shown)) for index in rows)
    more = [
        plural(count, f"more {noun}")
        for count, noun in ((size - len(rows), "row"), (len(columns) - len(shown), "column"))
        if count > 0
    ]
    return join(
        bool(rows) and table("First rows", ["Row", *shown], lines, style="rows"),
        bool(more) and tag("p.hint", f"And {' and '.join(more)}."),
    )


def notes(texts: Sequence[str]) -> Html:
    lines = [tag("p.hint.note", text) for text in texts]
    if len(lines) <= _NOTES_SHOWN:
        return join(bool(lines) and tag("div", lines))
    return tag("details", tag("summary.hint", plural(len(lines), "note")), lines)


def clipped(selector: str, text: str) -> Html:
    """One line in the cell, and more under the pointer."""
    return tag(selector, shorten(" ".join(text[:400].split()), 120), title=shorten(text, 400))
