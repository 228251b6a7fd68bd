import contextlib
import csv
import datetime
import io
import itertools
import random

import pytest
from openpyxl import Workbook

from pagelm import InputError, read_document
from pagelm._app.batch import preview
from pagelm._app.batch.tables import (
    MAX_BYTES,
    MAX_ROWS,
    NO_HEADER,
    WHOLE_WORKBOOK,
    Reading,
    Table,
    TableFile,
    check_size,
)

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


def read(content, name="in.csv", **chosen):
    """The rows, and the file with what was found out about it."""
    file, table = TableFile(name, content.encode() if type(content) is str else content), Table()
    file.chosen = Reading(**chosen)
    list(file.read_into(table))
    return [table.row(index) for index in range(len(table))], file


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-16"),
        *map(separated, (";", "\t", "|", ", ")),
        "sep=;\n" + separated(";"),
        "\n,\n" + CLEAN.replace("\n3", "\n\n , \n3") + ",\n",
        'id,text,,\n1,"Jams, again; twice",,\n2,"Said ""no""\n請求書",,\n3,Late,,\n',
    ],
    ids=itertools.count(),
)
def test_a_file_as_people_save_it_gives_the_clean_rows(content):
    assert read(content)[0] == ROWS


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "Name,Message,\nAnn,Hi,x\n", [{"Name": "Ann", "Message": "Hi", "column 3": "x"}]),
        (
            "a.csv",
            "Name, Vorname;Text\nBerg, Ida;Hallo\n",
            [{"Name, Vorname": "Berg, Ida", "Text": "Hallo"}],
        ),
        (
            "a.tsv",
            'id\ttext\n1\t"Big screen\n2\tCable\n3\tabout 24"\n',
            [
                {"id": "1", "text": '"Big screen'},
                {"id": "2", "text": "Cable"},
                {"id": "3", "text": 'about 24"'},
            ],
        ),
        ("a.json", '[{"a": 1}, {"b": [2]}, "c"]', [{"a": 1}, {"b": [2]}, {"text": "c"}]),
        ("a.TSV", 'a\tb\n1,5\t5" nail\n', [{"a": "1,5", "b": '5" nail'}]),
        ("a.csv", "a;b\n1,5;2,5\n3,5;4\n", [{"a": "1,5", "b": "2,5"}, {"a": "3,5", "b": "4"}]),
        ("a.csv", ",a,a\n0,x\n", [{"column 1": "0", "a": "x", "a (2)": ""}]),
        ("a.csv", "Day; time,n\n1; 2,3\n", [{"Day; time": "1; 2", "n": "3"}]),
        ("a.csv", "Sum, net\n28\n", [{"Sum, net": "28"}]),
        ("a.csv", "name,2023\nAnn, 5 \n", [{"name": "Ann", "2023": " 5 "}]),
        ("a.csv", "text\nHi, it broke.\nOh, no\n", [{"text": "Hi, it broke."}, {"text": "Oh, no"}]),
        ("a.jsonl", '\ufeff{"a": [1]}\r\n\n"b\u2028c"', [{"a": [1]}, {"text": "b\u2028c"}]),
    ],
    ids=itertools.count(),
)
def test_other_shapes(name, content, expected):
    assert read(content, name)[0] == expected


@pytest.mark.parametrize(
    ("content", "chosen", "expected"),
    [
        ("1,Hi\n2,Ho\n", {"header": NO_HEADER}, [["1", "Hi"], ["2", "Ho"]]),
        ("a,b;c\n1,2;3\n", {"separator": ","}, [["1", "2;3"]]),
        ("a,b\n1,2\n", {"separator": ""}, [["1,2"]]),
        ('a,b\n"1,2\n3,4"\n', {"quotes": False}, [['"1', "2"], ["3", '4"']]),
        ("a\nПривет\n".encode("cp1251"), {"encoding": "cp1251"}, [["Привет"]]),
    ],
    ids=itertools.count(),
)
def test_each_control_overrules_the_first_reading(content, chosen, expected):
    assert [[*row.values()] for row in read(content, **chosen)[0]] == expected


@pytest.mark.parametrize("title", ["Tickets\n\n", 'The "March list\n,\n', "Tickets,\n\n"])
@pytest.mark.parametrize("separator", [",", ";"])
def test_a_title_is_pointed_out_and_left_out_only_when_the_user_says_so(title, separator):
    content = title + separated(separator)
    file = TableFile("a.csv", content.encode())
    with contextlib.suppress(InputError):
        list(file.read_into(Table()))
    assert (file.findings.used.header, file.findings.likely_header) == (1, 3)
    rows, file = read(content, header=3)
    assert rows == ROWS
    assert title[:4] in preview.controls([file], file).partition("Left out")[2]


def test_a_file_without_a_header_is_pointed_out_and_not_split_at_its_decimal_commas():
    content = '18.09.2017;"Shop";-33,87;\n20.09.2017;"Fee 1,5";24,00;\nNo payment;\n'
    rows, file = read(content)
    assert (len(rows), file.findings.used.separator) == (2, ";")
    assert "Keep it as a row" in preview.controls([file], file)
    rows, file = read(content, header=NO_HEADER)
    assert [*rows[0].values()] == ["18.09.2017", "Shop", "-33,87"]
    assert not file.findings.is_in_doubt
    assert not read("name,2023,Q1.2\nAnn,5,6\n")[1].findings.is_in_doubt
    assert read("name,sum\n")[1].findings.notes == ["It has no rows."]


def test_all_that_is_unusual_is_reported():
    rows, file = read("Title\n" + CLEAN + "\n4,Late, again\n", header=2)
    assert rows[-1] == {"id": "4", "text": "Late", "column 3": " again"}
    assert file.findings.warning.startswith("Line 8 has more cells than the header.")
    assert file.findings.notes == [
        "The row on line 4 has a cell of several lines.",
        "1 line was above the header, and left out.",
        "1 row was empty, and left out.",
    ]
    assert read("id,text\n1,café\n".encode("cp1252"))[1].findings.used.encoding == "cp1252"


async def test_a_workbook_is_read_a_sheet_at_a_time_or_as_one_document():
    book = Workbook()
    book.active.title = "Cover"
    book.active.append(["Orders"])
    sheet = book.create_sheet("March")
    for row in (["code", 2026, "day"], [], ["007", 0, datetime.date(2026, 3, 1)]):
        sheet.append(row)
    book.save(file := io.BytesIO())
    document = await read_document(file.getvalue(), name="a.xlsx")
    rows, found = read(document, "a.xlsx", sheet="March")
    assert rows == [{"code": "007", "2026": 0, "day": "2026-03-01"}]
    assert found.findings.notes[0] == "Only the sheet March is read, and not Cover."
    assert read(document, "a.xlsx")[1].findings.used.sheet == "March"
    assert read(document, "a.xlsx", sheet="Cover", header=NO_HEADER)[0] == [{"column 1": "Orders"}]
    whole = read(document, "a.xlsx", sheet=WHOLE_WORKBOOK)[0]
    assert whole == [{"file": "a.xlsx", "text": document.text}]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"id,text\n1,\0\n", "a.csv is not text"),
        ("a.csv", CLEAN + '4,"Late\n5,Lost\n', "line 6 has a quote"),
        ("a.csv", "a," * 1001 + "\n" + "1," * 1001, "1,000 columns"),
        ("a.jsonl", '{"a": 1}\n{"a": NaN}', "line 2 is not a JSON object"),
        ("a.jsonl", '{"a": 1e999}', "line 1 is not a JSON object"),
        ("a.jsonl", "[" * 100_000, "line 1 is not a JSON object"),
        ("a.jsonl", '[{"a": 1}]', "line 1 is not a JSON object"),
        ("a.json", '[{"a": 1}, 2]', "item 2 is not a JSON object"),
        ("a.json", '[{"a": 1, "a": 2}]', "duplicate key"),
    ],
    ids=itertools.count(),
)
def test_a_file_that_cannot_be_read_names_the_cause(name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content, name)


def test_the_limits():
    table = Table()
    file = TableFile("a.csv", b"a,b\n" + b"1,2\n" * MAX_ROWS)
    steps = [(share, len(table)) for share in file.read_into(table)]
    assert steps == sorted(steps)
    assert len(table) == MAX_ROWS
    assert max(b[1] - a[1] for a, b in itertools.pairwise(steps)) <= 500
    with pytest.raises(InputError, match="100,000 rows"):
        list(TableFile("b.csv", b"a\none more").read_into(table))
    with pytest.raises(InputError, match="50 MB"):
        check_size(MAX_BYTES + 1)
    assert len(read("a,b\n1," + "x" * 500_000)[0][0]["b"]) == 500_000


PIECES = ["Ann", "late", "12", "1,5", ", ", " ", "; ", ";", "|", '"', "'", "\n", "é", "\t", "it's"]


def written_by_the_csv_module(chance):
    width = chance.randint(2, 5)
    header = [chance.choice(["id", "Name", "the text", "Sum (€)"]) + str(n) for n in range(width)]
    records = [
        [str(n), *("".join(chance.choices(PIECES, k=chance.randint(0, 5))) for _ in header[1:])]
        for n in range(chance.randint(1, 8))
    ]
    for record in records:
        chance.shuffle(record)
    csv.writer(
        file := io.StringIO(),
        delimiter=chance.choice(",;\t|"),
        quoting=chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=chance.choice(["\n", "\r\n"]),
    ).writerows([header, *records])
    return file.getvalue(), [dict(zip(header, record, strict=True)) for record in records]


@pytest.mark.parametrize(
    ("count", "most_misread"), [(500, 0), pytest.param(20_000, 11, marks=pytest.mark.slow)]
)
def test_what_the_csv_module_writes_is_read_back(count, most_misread):
    chance = random.Random(1)
    files = (written_by_the_csv_module(chance) for _ in range(count))
    misread = [(content, rows) for content, rows in files if read(content)[0] != rows]
    assert len(misread) <= most_misread
    for content, rows in misread:
        # The same bytes are a TSV file with stray quotes. The user is told, and can choose.
        findings = read(content)[1].findings
        assert findings.used.separator == "\t"
        assert '""' not in content
        assert not content.startswith('"')
        assert "are read as ordinary text" in findings.notes[0]
        assert read(content, quotes=True)[0] == rows


@pytest.mark.parametrize("start", ['"id"\t"text"\n', 'id\ttext\n0\t"5"" nail"\n'])
def test_a_tsv_that_is_seen_to_quote_keeps_a_cell_that_looks_like_two_rows(start):
    rows, file = read(start + '1\t"Ann\n2\tlate"\n', "a.tsv")
    assert rows[-1] == {"id": "1", "text": "Ann\n2\tlate"}
    assert file.findings.is_in_doubt


def test_a_guessed_encoding_is_noted():
    content = "id,text\n1,café\n".encode("cp1252")
    assert read(content)[1].findings.notes == ["It is not UTF-8, and was read as cp1252."]
    assert read(content, encoding="cp1252")[1].findings.notes == []


@pytest.mark.parametrize("cell", ['"Big screen', '"Big" screen'])
def test_a_short_row_does_not_hide_a_stray_quote(cell):
    rows, _ = read(f'id\ttext\tn\n1\t{cell}\tx\n2\tfine\n3\tabout 24"\ty\n', "a.tsv")
    assert [row["text"] for row in rows] == [cell, "fine", 'about 24"']


def test_lines_of_a_tsv_that_may_be_one_cell_or_several_rows_get_a_warning():
    content = 'text\n"Big screen\nfine\nabout 24"\nok\n'
    file = read(content, "a.tsv")[1]
    assert file.findings.is_in_doubt
    assert "Quotes join line 2" in preview.controls([file], file)
    assert len(read(content, "a.tsv", quotes=False)[0]) == 4
    assert not read(content, "a.tsv", quotes=True)[1].findings.is_in_doubt


@pytest.mark.parametrize("title", ["Account,123,\n", "Sum,1.50\n", "Account,123,\nOwner,Ann,\n"])
def test_a_title_of_several_cells_is_asked_about(title):
    content = title + "Date,Text,Amount\n2026-01-01,Rent,5\n2026-01-02,Foo,6\n"
    header = title.count("\n") + 1
    assert read(content)[1].findings.likely_header == header
    assert not read(content, header=header)[1].findings.is_in_doubt


def test_a_header_that_leaves_a_column_unnamed_stays_the_header():
    rows, _ = read("Name,Message,\nAnn,Hi,x\nBob,Ho,y\n")
    assert [[*row] for row in rows] == [["Name", "Message", "column 3"]] * 2
    assert not read("Name,Message,\nAnn,Hi,1.50\nBob,Ho,2.50\n")[1].findings.is_in_doubt
