import asyncio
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
    WHOLE_OBJECT,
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
    if type(content) is bytes:
        file = asyncio.run(TableFile.of_text(name, content))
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
        ("a.json", '[{"a": 1}, {"b": [2]}, "c"]', [{"a": 1}, {"b": [2]}, {"text": "c"}]),
        ("a.TSV", 'a\tb\n1,5\t5" nail\n', [{"a": "1,5", "b": '5" nail'}]),
        ("a.csv", "a;b\n1,5;2,5\n3,5;4\n", [{"a": "1,5", "b": "2,5"}, {"a": "3,5", "b": "4"}]),
        ("a.csv", ",a,a\n0,x\n", [{"column 1": "0", "a": "x", "a (2)": ""}]),
        ("a.csv", "Day; time,n\n1; 2,3\n", [{"Day; time": "1; 2", "n": "3"}]),
        ("a.csv", 'a;b\n"\n; Ann\n";0\n', [{"a": "\n; Ann\n", "b": "0"}]),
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


@pytest.mark.parametrize(
    "title", ["Tickets\n\n", 'The "March list\n,\n', "Tickets,\n\n", "Tickets\nof March\n"]
)
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_title_is_shown_as_left_out_unless_the_user_keeps_it(title, separator):
    rows, file = read(title + separated(separator))
    assert (rows, file.findings.likely_header) == (ROWS, None)
    assert title[:4] in preview.controls([file], file).partition("Left out")[2]
    assert len(read(title + "id,text\n1,Hi\n", header=1, quotes=False)[0]) >= 2


@pytest.mark.parametrize("title", ["Kontoauszug, März 2026", "Konto 1,2,3", "Auszug;;", "a | b"])
@pytest.mark.parametrize("count", [1, 5])
def test_a_title_does_not_choose_the_separator(title, count):
    rows, _ = read(f"{title}\nDatum;Text;Betrag\n" + "01.03.2026;Miete;-500,00\n" * count)
    assert rows == [{"Datum": "01.03.2026", "Text": "Miete", "Betrag": "-500,00"}] * count


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Region,Sales,\n,Q1,Q2", ["Region", "Sales Q1", "Sales Q2"]),
        ("Region,Sales,\n,2025,2026", ["Region", "Sales 2025", "Sales 2026"]),
        ("Report\nItem,Weight,Price\n,kg,EUR", ["Item", "Weight kg", "Price EUR"]),
        ("Item,Count,Price\n,,$", ["Item", "Count", "Price $"]),
        ("Place,Sales,\nName,Net,Gross", ["Place Name", "Sales Net", "Sales Gross"]),
    ],
)
def test_a_header_of_two_rows_is_joined(header, names):
    rows, file = read(f"{header}\nNorth,1,2.50\nSouth,3,4.50\n")
    assert [[*row] for row in rows] == [names] * 2
    assert (file.findings.used.header_rows, file.findings.is_in_doubt) == (2, False)
    assert len(read(f"{header}\nNorth,1,2.50\nSouth,3,4.50\n", header_rows=1)[0]) == 3


def test_a_full_row_of_words_over_numbers_stays_a_row_with_a_warning():
    rows, file = read("Item,Weight,Price\nTea,n/a,n/a\nRice,1,2\nSalt,3,4\n")
    assert (len(rows), file.findings.warning) == (3, "Line 2 may be a second row of the header.")


@pytest.mark.parametrize(
    "wrapper", ['{"data": %s}', '{"count": 2, "links": [{}], "result": {"items": %s}}']
)
def test_the_rows_of_json_may_be_wrapped(wrapper):
    content = wrapper % '[{"a": 1}, {"a": 2}]'
    rows, file = read(content, "a.json")
    assert rows == [{"a": 1}, {"a": 2}]
    assert file.findings.notes[0].startswith("Only the list")
    assert "The whole file, as one row" in preview.controls([file], file)
    assert len(read(content, "a.json", rows_in=WHOLE_OBJECT)[0]) == 1
    assert read('{"text": "Hi", "tags": ["a"]}', "a.json")[0] == [{"text": "Hi", "tags": ["a"]}]


async def test_a_hidden_sheet_is_not_the_default_and_merged_cells_make_a_header():
    book = Workbook()
    for row in (["Region", "Sales"], [None, "Q1", "Time"], ["North", 1, datetime.timedelta(1.5)]):
        book.active.append(row)
    book.active.merge_cells("A1:A2")
    book.active.merge_cells("B1:C1")
    lists = book.create_sheet("Lists")
    lists.sheet_state, lists["A50"] = "hidden", "x"
    book.save(file := io.BytesIO())
    rows, found = read(await read_document(file.getvalue()), "a.xlsx")
    assert rows == [{"Region": "North", "Sales Q1": 1, "Sales Time": "36:00:00"}]
    assert "Lists (hidden)" in preview.controls([found], found)


def test_a_file_without_a_header_is_pointed_out_and_not_split_at_its_decimal_commas():
    content = '18.09.2017;"Shop";-33,87;\n20.09.2017;"Fee 1,5";24,00;\nNo payment;\n'
    rows, file = read(content)
    assert (len(rows), file.findings.used.separator) == (2, ";")
    assert "Keep it as a row" in preview.controls([file], file)
    rows, file = read(content, header=NO_HEADER)
    assert [*rows[0].values()] == ["18.09.2017", "Shop", "-33,87"]
    assert not file.findings.is_in_doubt
    assert not read("name,2023,Q1.2\nAnn,5,6\n")[1].findings.is_in_doubt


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
        ("a.csv", "", "a.csv is empty"),
        ("a.csv", "name,sum\n", "a.csv has no rows"),
        ("a.json", "[]", "a.json has no rows"),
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


@pytest.mark.parametrize("count", [500, pytest.param(20_000, marks=pytest.mark.slow)])
def test_what_the_csv_module_writes_is_never_misread(count):
    chance = random.Random(1)
    for content, rows in (written_by_the_csv_module(chance) for _ in range(count)):
        try:
            assert read(content)[0] == rows
        except InputError as error:
            # It may ask only if a program that never quotes writes the same bytes for other rows.
            assert "may open a cell of several lines" in error.cause
            assert read(content, quotes=True)[0] == rows != read(content, quotes=False)[0]


def test_a_tsv_that_is_whole_with_quotes_and_without_is_asked_about():
    content = 'id\ttext\n1\t"Big screen\n2\tCable\n3\tabout 24"\n'
    file = TableFile("a.tsv", content.encode())
    with pytest.raises(InputError, match="the quote on line 2"):
        list(file.read_into(Table()))
    assert [*preview.settings_of(file)["quotes"][1]] == [True, False, None]
    assert [len(read(content, "a.tsv", quotes=each)[0]) for each in (True, False)] == [1, 3]


@pytest.mark.parametrize("start", ['"id"\t"text"\n', 'id\ttext\n0\t"5"" nail"\n'])
def test_a_tsv_that_is_seen_to_quote_keeps_a_cell_that_looks_like_two_rows(start):
    rows, file = read(start + '1\t"Ann\n2\tlate"\n', "a.tsv")
    assert rows[-1] == {"id": "1", "text": "Ann\n2\tlate"}
    assert file.findings.is_in_doubt


def test_a_guessed_encoding_is_noted():
    content = "id,text\n1,café\n".encode("cp1252")
    assert read(content)[1].findings.notes == ["It is not UTF-8, and was read as cp1252."]
    assert read(content, encoding="cp1252")[1].findings.notes == []


def test_a_short_row_does_not_hide_a_stray_quote():
    content = 'id\ttext\tn\n1\t"Big" screen\tx\n2\tfine\n3\tabout 24"\ty\n'
    assert [row["text"] for row in read(content, "a.tsv")[0]] == [
        '"Big" screen',
        "fine",
        'about 24"',
    ]
    with pytest.raises(InputError, match="the quote on line 2"):
        read(content.replace('Big"', "Big"), "a.tsv")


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
