import re
import textwrap

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from pagelm._core.spans import Span
from pagelm._documents.found_tables import FoundTables
from pagelm._documents.structure import Box, Word


def said(text, table):
    """The header and the rows, with a bar between cells. A heading among rows is said once."""

    def cell(span):
        return " ".join(" ".join(text[slice(*part)] for part in table.parts_of(span)).split())

    return [
        "|".join(map(cell, row[:1] if len(set(row)) == 1 else row))
        for row in (table.header, *table.rows)
    ]


def tables_in(text, words=()):
    return [said(text, table) for table in FoundTables(text, words, ())]


def printed(page, lines_in_a_page=50):
    """The words of `page` with their boxes, in a text that keeps nothing of the columns."""
    text, words = "", []
    for number, sheet in enumerate(page.split("\f"), 1):
        for row, line in enumerate(sheet.split("\n")):
            top = row / lines_in_a_page
            for word in re.finditer(r"\S+", line):
                box = Box(number, word.start() / 99, top, word.end() / 99, top + 1 / 60)
                words.append(Word(Span(len(text), len(text) + len(word[0])), box))
                text += f"{word[0]} "
            text = text.rstrip() + "\n"
    return text, words


ALIGNED = {
    "wrapped cells and a header of two lines": (
        """
        Table 1: Parts
                                        Price
        Part                   Count    in EUR
        Hexagon bolt, zinc        12      3.50
        plated, with a nut
        Washer                   200      0.10
        """,
        [
            "Part|Count|Price in EUR",
            "Hexagon bolt, zinc plated, with a nut|12|3.50",
            "Washer|200|0.10",
        ],
    ),
    "two columns of amounts, which are on a record's last line": (
        """
        Date     Details           Out       In
        02 Mar   Gas             45.00
                 Card 2231
                 Leeds           12.50
        03 Mar   Acme
                 Salary                2,000.00
        """,
        [
            "Date|Details|Out|In",
            "02 Mar|Gas|45.00|",
            "|Card 2231 Leeds|12.50|",
            "03 Mar|Acme Salary||2,000.00",
        ],
    ),
    "a record that crosses a page, and a second section": (
        """
        Deposits
        Date        Payee      Amount
        01/03/2026  Acme        10.00
        02/03/2026  Bolt        20.00

        Elm Bank
        Page 1 of 2\fDate        Payee      Amount
                    Ref 2
        03/03/2026  Cord        30.00

        Withdrawals
        Date        Payee      Amount
        04/03/2026  Dune        40.00
        """,
        [
            "Date|Payee|Amount",
            "01/03/2026|Acme|10.00",
            "02/03/2026|Bolt Ref 2|20.00",
            "03/03/2026|Cord|30.00",
            "Withdrawals",
            "04/03/2026|Dune|40.00",
        ],
    ),
    "years as names, dot leaders and signs that stand apart": (
        """
        Region               2025        2026
        North ........   $  1,200    $    900
        South ........   $     15    $  2,000
        """,
        ["Region|2025|2026", "North|$ 1,200|$ 900", "South|$ 15|$ 2,000"],
    ),
    "words alone": (
        """
        Scale            Use
        Visual analog    A line of a fixed length, on which
        scale            the patient makes a mark.
        Checklist        A choice between yes and no.
        """,
        [
            "",
            "Scale|Use",
            "Visual analog scale|A line of a fixed length, on which the patient makes a mark.",
            "Checklist|A choice between yes and no.",
        ],
    ),
    "beside a column of prose": (
        """
        and the range of each of them lies     Bird       Share
        within the regions that were named     Osprey       20%
        above, though not all of them were     Loon         40%
        counted in the years of the survey     Eagle        34%
        """,
        ["Bird|Share", "Osprey|20%", "Loon|40%", "Eagle|34%"],
    ),
}


@pytest.mark.parametrize("boxed", [False, True], ids=["spaces", "boxes"])
@pytest.mark.parametrize("name", ALIGNED)
def test_aligned_lines_are_a_table(name, boxed):
    page, expected = ALIGNED[name]
    page = textwrap.dedent(page)
    assert tables_in(*(printed(page) if boxed else (page,))) == [expected]


@pytest.mark.parametrize("shares", [("20%", "40%", "34%"), ("Few", "All", "Any")])
def test_centred_rows_that_touch_are_parted_by_their_middles(shares):
    half_lines = """
        Bird          Share    Where

        Eagle         {}      Cliffs

                               Lakes in Maine
        Common
                      {}      Rivers
        Loon
                               Open Sea

                               Coasts
        Osprey        {}
                               Large Dams
    """.format(*shares)
    [table] = tables_in(*printed(textwrap.dedent(half_lines), lines_in_a_page=100))
    assert table[-3:] == [
        f"Eagle|{shares[0]}|Cliffs",
        f"Common Loon|{shares[1]}|Lakes in Maine Rivers Open Sea",
        f"Osprey|{shares[2]}|Coasts Large Dams",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Item   Qty   Price\nKart 7 3DS   1   € 44,99\nAdapter   2   € 4,99",
            ["Item|Qty|Price", "Kart 7 3DS|1|€ 44,99", "Adapter|2|€ 4,99"],
        ),
        (
            "2026-03-01 Store 24 2.80\n2026-03-02 Rent March -5.00",
            ["", "2026-03-01|Store 24|2.80", "2026-03-02|Rent March|-5.00"],
        ),
        (
            "2 Latte 7,00\n1 Iced tea 3,20\nTotal 10,20",
            ["", "2|Latte|7,00", "1|Iced tea|3,20", "|Total|10,20"],
        ),
        (
            'who,age,note\nAnn,31,"a, b"\nBo,,"one\n\ntwo"',
            ["who|age|note", "Ann|31|a, b", "Bo||one two"],
        ),
        (
            "| Item | Stock |\n|---|---|\n| Bolt | few |\n| Nut | none |",
            ["Item|Stock", "Bolt|few", "Nut|none"],
        ),
        ("Name;Q1;Q2\n;EUR;USD\nAnn;1,50;2", ["Name|Q1 EUR|Q2 USD", "Ann|1,50|2"]),
    ],
    ids=range(6),
)
def test_lines_of_one_shape_are_a_table(text, expected):
    assert tables_in(text) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        textwrap.fill("On that day, as on most others, Ann paid 3.50 for her tea. " * 20, 70),
        "•   apples and pears\n•   bread\n•   a bottle of milk",
        "Day: 1/3\nTo: Ann\nSum: 7.17\n\nDay: 2/3\nTo: Bo\nSum: 4.48",
        "Ann Lee\n1 Elm Road\nLeeds\nBo Kim\n22 High Street\nYork",
    ],
    ids=["prose", "bullets", "labels", "addresses"],
)
def test_other_lines_are_no_table(text):
    assert tables_in(text) == []


@seed(1)
@given(st.lists(st.sampled_from([*'ab,;|\t"\n\n\n\f€-', "  ", " ", "1.50", "2/3", "Page 2"])))
def test_any_text_gives_rows_of_one_length_whose_cells_are_in_it(pieces):
    for text, words in (("".join(pieces), ()), printed("".join(pieces))):
        for table in FoundTables(text, words, ()):
            assert len({len(row) for row in (*table.rows, table.header) if row}) == 1
            assert all(0 <= start <= end <= len(text) for row in table.rows for start, end in row)
