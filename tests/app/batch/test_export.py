import csv
import datetime
import io
import json

import pytest
from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from pagelm._app.batch.tables import Results, Table, export_csv, export_json_lines, export_workbook


def table_of(*rows):
    table = Table()
    for row in rows:
        table.add(tuple(row), tuple(row.values()))
    return table


def as_csv(results):
    text = "".join(export_csv(results))
    assert text.startswith("\ufeff")
    return list(csv.reader(io.StringIO(text[1:], newline="")))


def as_sheet(results, dates=()):
    return load_workbook(io.BytesIO(b"".join(export_workbook(results, dates)))).active


def test_results_stand_beside_the_input_and_replace_none_of_it():
    table = table_of(*({"id": str(n), "error": mark} for n, mark in enumerate("abc", 1)))
    results = Results(table, {0: {"id": 7, "tags": ["é"], "ok": True}}, {1: "Too long"})
    assert as_csv(results) == [
        ["id", "error", "output.id", "tags", "ok", "error (2)"],
        ["1", "a", "7", '["é"]', "true", ""],
        ["2", "b", "", "", "", "Too long"],
        ["3", "c", "", "", "", ""],
    ]
    first, second, _ = map(json.loads, "".join(export_json_lines(results)).splitlines())
    own = {"output.id": 7, "tags": ["é"], "ok": True, "error (2)": None}
    assert first == {"id": "1", "error": "a", **own}
    assert second == {"id": "2", "error": "b", "error (2)": "Too long"}


@pytest.mark.parametrize(
    "formula", ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1", "=1;#N/A"]
)
def test_a_formula_stays_text_wherever_it_comes_from(formula):
    results = Results(table_of({formula: formula}), {0: {"a": formula, "b": -1.5}}, {0: formula})
    header, row = as_csv(results)
    assert header[0] == "'" + formula
    assert row == ["'" + formula, "'" + formula, "-1.5", "'" + formula]
    sheet = as_sheet(results)
    for place in ("A1", "A2", "B2", "D2"):
        assert (unescape(sheet[place].value), sheet[place].data_type) == (formula, "s")


def test_a_workbook_keeps_each_value_as_what_it_is():
    output = {"code": "007", "day": "2026-03-01", "sum": 1.5, "ok": False, "card": 10**16 + 1}
    table = table_of({"note": "2026-03-01", "odd": "\x01_x0041_"})
    _, row = as_sheet(Results(table, {0: output}, {}), ["day"]).values
    assert (row[0], unescape(row[1])) == ("2026-03-01", "\x01_x0041_")
    assert row[2:] == ("007", datetime.datetime(2026, 3, 1), 1.5, False, "10000000000000001", None)


def test_a_text_too_long_for_a_cell_goes_on_in_the_next():
    text = "😀abc" * 10_000
    header, row = as_sheet(Results(table_of({"text": text}), {}, {})).values
    assert header == ("text", "text (continued)", "text (continued) (2)", "error")
    assert "".join(row[:3]) == text


def test_a_list_of_records_gives_a_row_for_each_and_no_source_is_dropped():
    table = table_of(*({"file": name} for name in ("may.pdf", "june.pdf", "bad.pdf")))
    outputs = {0: [{"sum": 1}, {"sum": 2}], 1: []}
    remarks = {0: [{"note": "a"}, {"note": "b"}], 1: {"note": "c"}}
    assert as_csv(Results(table, outputs, {2: "Damaged"}, remarks, ["sum"])) == [
        ["file", "sum", "error", "note"],
        ["may.pdf", "1", "", "a"],
        ["may.pdf", "2", "", "b"],
        ["june.pdf", "", "", "c"],
        ["bad.pdf", "", "Damaged", ""],
    ]


def test_the_items_of_a_record_are_rows_in_csv_and_a_sheet_in_excel():
    items = [{"file": "=1", "day": "2026-03-01"}, {"file": "Tea"}]
    outputs = {0: {"a/b": [], "total": 0}, 1: {"a/b": items, "total": 9}}
    results = Results(table_of({"file": "one.pdf"}, {"file": "two.pdf"}), outputs, {})
    assert as_csv(results) == [
        ["file", "a/b.file", "a/b.day", "total", "error"],
        ["one.pdf", "", "", "0", ""],
        ["two.pdf", "'=1", "2026-03-01", "9", ""],
        ["two.pdf", "Tea", "", "9", ""],
    ]
    book = as_sheet(results, ["a/b.day"]).parent
    assert [row[2] for row in book["Results"].values] == ["total", 0, 9]
    assert list(book["a_b"].values) == [
        ("Results row", "file (2)", "file", "day"),
        (3, "two.pdf", "=1", datetime.datetime(2026, 3, 1)),
        (3, "two.pdf", "Tea", None),
    ]
    assert json.loads("".join(export_json_lines(results)).splitlines()[1])["a/b"] == items
