import csv
import io
import itertools
import json

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from pagelm._app.batch.tables import (
    MAX_BYTES,
    MAX_ROWS,
    Table,
    export_csv,
    export_json_lines,
    read_files,
)
from pagelm._core.errors import InputError

CLEAN = 'id,text\n1,"Jams, again; twice"\n2,"Said ""no""\n請求書"\n3,Late\n'
ROWS = [
    {"id": "1", "text": "Jams, again; twice"},
    {"id": "2", "text": 'Said "no"\n請求書'},
    {"id": "3", "text": "Late"},
]


def separated(delimiter):
    text = CLEAN
    for first in ("id", "1", "2", "3"):
        text = text.replace(f"{first},", first + delimiter)
    return text


def read(content, name="in.csv"):
    table = Table()
    list(read_files([(name, content.encode() if isinstance(content, str) else content)], table))
    return table


def rows(table):
    return [table.row(index) for index in range(len(table))]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        *map(separated, (";", "\t", "|", ", ")),
        "sep=;\n" + separated(";"),
        "\n,\n" + CLEAN.replace("\n3", "\n\n , \n3") + ",\n",
        "Tickets\n\n" + CLEAN,
        "Tickets,\nExported:,2024-01-02\n,\n" + CLEAN,
        "Tickets, March\n" + separated(";"),
        "Tickets, March\n\n" + CLEAN,
        "# Exported by Ann\n" + CLEAN,
        f"```csv\n{CLEAN}```\n",
        'id,text,,\n1,"Jams, again; twice",,\n2,"Said ""no""\n請求書",,\n3,Late,,\n',
    ],
    ids=itertools.count(),
)
def test_a_file_as_people_save_it_gives_the_clean_rows(content):
    assert rows(read(content)) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.TSV", 'a\tb\n1,5\t5" nail\n', [{"a": "1,5", "b": '5" nail'}]),
        ("a.csv", "a;b\n1,5;2,5\n3,5;4\n", [{"a": "1,5", "b": "2,5"}, {"a": "3,5", "b": "4"}]),
        ("a.csv", ",a,a\n0,x\n", [{"column 1": "0", "a": "x", "a (2)": ""}]),
        ("a.csv", "name,2023\nAnn, 5 \n", [{"name": "Ann", "2023": " 5 "}]),
        ("a.csv", "Name:,Note:\nAnn,ok\n", [{"Name:": "Ann", "Note:": "ok"}]),
        ("a.csv", "text\nHi, it broke.\nOh, no\n", [{"text": "Hi, it broke."}, {"text": "Oh, no"}]),
        ("a.csv", "text\nHi, Ann\nOh, no\n", [{"text": "Hi, Ann"}, {"text": "Oh, no"}]),
        ("a.csv", 'March report\n""\ntext\nLate\n', [{"text": "Late"}]),
        ("a.jsonl", '\ufeff{"a": [1]}\r\n\n"b\u2028c"', [{"a": [1]}, {"text": "b\u2028c"}]),
        ("mail.eml", "Hi,\r\n\r\nAnn", [{"file": "mail.eml", "text": "Hi,\n\nAnn"}]),
    ],
)
def test_other_shapes(name, content, expected):
    assert rows(read(content, name)) == expected


def test_what_is_left_out_is_reported():
    table = Table()
    list(
        read_files(
            [("a.csv", b"Title\n" + CLEAN.encode()), ("b.txt", b" "), ("c.txt", b"Hi")], table
        )
    )
    assert table.notes == [
        "a.csv: Line 1 is above the header, and was left out.",
        "b.txt: It is empty, and was left out.",
    ]
    assert (table.columns, table.wordiest_column()) == (["id", "text", "file"], "text")
    assert (table.text(3, "text"), table.text(3, "id")) == ("Hi", "")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "no rows in a.csv"),
        ("a.csv", "id,text\n", "no rows"),
        ("a.csv", b"id,text\n1,\0\n", "a.csv is not text"),
        ("a.xlsx", b"PK", "only CSV"),
        ("a.csv", CLEAN + "4,Late, again\n", "line 6 has 3 cells and the header has 2"),
        ("a.csv", "id,text\n1,Late, again\n2,Lost, too\n", "line 2 has 3 cells"),
        ("a.csv", CLEAN + '4,"Late\n5,Lost\n', "line 6 has a quote"),
        ("a.csv", "a," * 1001 + "\n" + "1," * 1001, "1,000 columns"),
        ("a.jsonl", '{"a": 1}\n{"a": NaN}', "line 2 is not JSON"),
        ("a.jsonl", '{"a": 1e999}', "line 1 is not JSON"),
        ("a.jsonl", "[" * 100_000, "line 1 is not JSON"),
        ("a.jsonl", '[{"a": 1}]', "line 1 is not a JSON object"),
    ],
    ids=itertools.count(),
)
def test_a_file_that_cannot_be_read_names_the_cause(name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content, name)


@pytest.mark.parametrize(("encoding", "named"), [("cp1252", "cp1252"), ("utf-16", "utf_16")])
def test_another_encoding_is_read_with_a_note(encoding, named):
    table = read("id,text\n1,café\n".encode(encoding), "a.csv")
    assert table.text(0, "text") == "café"
    assert table.notes == [f"a.csv: It is not UTF-8, and was read as {named}."]


def test_the_limits():
    content, table = b"a,b\n" + b"1,2\n" * MAX_ROWS, Table()
    steps = [(share, len(table)) for share in read_files([("a.csv", content)], table)]
    assert steps == sorted(steps)
    assert steps[-1] == (1.0, MAX_ROWS)
    assert max(b[1] - a[1] for a, b in itertools.pairwise(steps)) <= 500
    with pytest.raises(InputError, match="100,000 rows"):
        list(read_files([("b.txt", b"one more")], table))
    with pytest.raises(InputError, match="50 MB"):
        read(bytes(MAX_BYTES + 1))
    assert len(read("a,b\n1," + "x" * 500_000).text(0, "b")) == 500_000


def exported(table, outputs, errors):
    text = "".join(export_csv(table, outputs, errors))
    assert text.startswith("\ufeff")
    return list(csv.reader(io.StringIO(text[1:], newline="")))


def test_results_stand_beside_the_input_and_replace_none_of_it():
    table = read("id,error\n1,a\n2,b\n3,c\n")
    results = {0: {"id": 7, "tags": ["é"], "ok": True}}, {1: "Too long"}
    assert exported(table, *results) == [
        ["id", "error", "output.id", "tags", "ok", "error (2)"],
        ["1", "a", "7", '["é"]', "true", ""],
        ["2", "b", "", "", "", "Too long"],
        ["3", "c", "", "", "", ""],
    ]
    first, second, _ = map(json.loads, "".join(export_json_lines(table, *results)).splitlines())
    assert first == {
        "id": "1",
        "error": "a",
        "output.id": 7,
        "tags": ["é"],
        "ok": True,
        "error (2)": None,
    }
    assert second == {"id": "2", "error": "b", "error (2)": "Too long"}


@pytest.mark.parametrize(
    "formula", ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1"]
)
def test_a_formula_stays_text_wherever_it_comes_from(formula):
    table = read(json.dumps({formula: formula}), "a.jsonl")
    header, row = exported(table, {0: {"a": formula, "b": -1.5}}, {0: formula})
    assert header[0] == "'" + formula
    assert row == ["'" + formula, "'" + formula, "-1.5", "'" + formula]


cells = st.text(alphabet='ab1 ,;|\t"\né', max_size=6)


@seed(1)
@given(
    st.lists(st.tuples(st.integers(0, 99).map(str), cells, cells), min_size=1),
    st.sampled_from(",;\t"),
)
def test_what_the_csv_module_writes_is_read_back(records, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("id", "from", "text"), *records])
    assert [tuple(row.values()) for row in rows(read(file.getvalue()))] == records
