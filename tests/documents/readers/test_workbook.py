"""Cells as Excel shows them."""

import datetime
import io
import re
import zipfile

import openpyxl
import pytest

from document_tables import tables_of
from pagelm import read_document
from sample_files import saved, xlsx, zipped


@pytest.mark.parametrize(
    ("value", "form", "text", "typed"),
    [
        (19, r"0\%", "19%", 19),
        (0.075, "0.0%", "7.5%", 0.075),
        (1234, '"INV-"00000', "INV-01234", "INV-01234"),
        (5551234567, r"\(###\)\ ###\-####", "(555) 123-4567", "(555) 123-4567"),
        (56701.0309278351, '"$"#,##0.00', "$56,701.03", 56701.0309278351),
        (1200, r"#,##0\ [$€-407]", "1,200 €", 1200),
        (1234, r'#\ ##0\ "€"', "1 234 €", 1234),
        (-5, r"_($* #,##0.00_);_($* \(#,##0.00\)", "$(5.00)", -5),
        (-3, "0.0;[Red]0.0", "-3.0", -3),
        (1.5, "# ?/?", "1 1/2", 1.5),
        (123456789012, "General", "123456789012", 123456789012),
        (1e300, "0.00", "1e+300", 1e300),
        (1.5625, "[h]:mm", "37:30", datetime.timedelta(1.5625)),
        (0.5, "h:mm AM/PM", "12:00 PM", datetime.time(12)),
        (46082, "dd/mm/yy", "2026-03-01", datetime.date(2026, 3, 1)),
        (46082, "mmm yyyy", "Mar 2026", datetime.datetime(2026, 3, 1)),
    ],
)
async def test_a_number_is_written_as_it_is_shown(value, form, text, typed):
    document = await read_document(xlsx(Sheet=[[(value, form)]]))
    assert (document.text, document.sheets[0].rows) == (text, ((typed,),))


async def test_tables_have_their_titles_and_a_merged_cell_is_in_each_row():
    book = openpyxl.Workbook()
    first = [
        ["Region", "Item", "Units"],
        ["North", "Cable", 12],
        [None, "Hub", 7],
        [],
        ["Sum", None, 19],
    ]
    for row in [["Sales"], [], *first, [], ["Costs"], ["Kind", 2026], ["Rent", 5]]:
        book.active.append(row)
    for cells in ("A1:C2", "A4:A5", "A7:B7"):
        book.active.merge_cells(cells)
    document = await read_document(saved(book.save))
    rows = [["North", "Cable", "12"], ["North", "Hub", "7"], ["Sum", "Sum", "19"]]
    assert tables_of(document) == [
        ("Sales", ["Region", "Item", "Units"], rows),
        ("Costs", ["Kind", "2026"], [["Rent", "5"]]),
    ]
    assert document.startswith("Sales\n\nRegion\tItem\tUnits\nNorth\tCable\t12\nNorth\tHub\t7\n\n")
    assert [row[0] for row in document.sheets[0].rows[:5]] == [
        "Sales",
        None,
        "Region",
        *["North"] * 2,
    ]


async def test_a_strict_workbook_is_read():
    book = openpyxl.Workbook(iso_dates=True)
    book.active.append(["Rent", datetime.date(2026, 3, 1), 5])
    usual = rb"http://schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/"
    with zipfile.ZipFile(io.BytesIO(saved(book.save))) as file:
        strict = rb"http://purl.oclc.org/ooxml/\1/"
        members = {name: re.sub(usual, strict, file.read(name)) for name in file.namelist()}
    assert await read_document(zipped(members)) == "Rent\t2026-03-01\t5"


@pytest.mark.parametrize("place", ["XFD1", "A1048576", "XFD1048576"])
async def test_a_stray_cell_far_out_is_kept_and_makes_no_vast_grid(place):
    book = openpyxl.Workbook()
    for number in range(300):
        book.active.append(["Item", number])
    book.active[place] = "stray"
    document = await read_document(saved(book.save))
    assert ("Item\t299" in document, "stray" in document) == (True, True)
    assert len(document.sheets[0].rows) * len(document.sheets[0].rows[0]) < 2000
    assert "are left out" in document.notes[0]


async def test_what_is_hidden_is_noted():
    book = openpyxl.Workbook()
    book.active.append(["Seen", "Folded", 7])
    book.active["C1"].number_format = ";;;"
    book.active.column_dimensions["B"].hidden = True
    lists = book.create_sheet("Lists")
    lists.sheet_state, lists["A1"] = "hidden", "x"
    assert (await read_document(saved(book.save))).notes == (
        "Its hidden text is left out.",
        "The hidden rows and columns of Sheet are read too.",
        "The sheet Lists is hidden.",
    )
