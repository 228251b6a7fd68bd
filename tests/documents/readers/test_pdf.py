"""What a PDF's text is, and where it stands."""

import io
import pickle
import random
from dataclasses import replace

import PIL.Image
import PIL.ImageOps
import pytest
from pypdf.generic import (
    ArrayObject,
    FloatObject,
    NameObject,
    NumberObject,
    RectangleObject,
    StreamObject,
    TextStringObject,
)

from pagelm import Document, InputError, PasswordError, Span, locate, read_document
from sample_files import drawn, long_pdf, named, pdf, pdf_writer, saved

ROWS = [["Item", "Price"], ["Grüne Äpfel", "12.50"], ["Fee", "3.00 €"]]


def at(x, y, text, size=10, font="F1"):
    return f"BT /{font} {size} Tf {x} {y} Td ({text}) Tj ET\n".encode("latin-1")


def numbers(*values):
    return ArrayObject(map(FloatObject, values))


def texts(document, spans):
    return [" ".join(document[start:end].split()) for start, end in spans]


def words(text):
    return [line.split() for line in text.splitlines() if line]


async def test_a_pdf_keeps_rows_on_their_lines_and_knows_its_pages():
    document = await read_document(pdf(ROWS, [], [["Total", "15.50"]]), name="bill.pdf")
    assert words(document.text) == words("Item Price\nGrüne Äpfel 12.50\nFee 3.00 €\nTotal 15.50")
    spans = locate({"first": "Item", "fee": 3, "total": 15.5, "absent": "tax"}, document)
    assert [document.page_of(span) for span in spans.values()] == [1, 1, 3, None]
    assert document.notes == ("These pages are blank: 2.",)
    assert (type(document.text), document.name) == (str, "bill.pdf")
    assert vars(pickle.loads(pickle.dumps(document))) == vars(document)
    with pytest.raises(ValueError, match="not in this text"):
        document.page_of(Span(0, 10_000))


async def test_a_cell_of_narrow_letters_does_not_run_into_the_next():
    wide = drawn([["W" * 50]] * 9)
    narrow = (
        b" BT /F1 10 Tf 50 500 Td (illicit lilies 2) Tj ET BT /F1 10 Tf 110 500 Td (12.50) Tj ET"
    )
    assert words(await read_document(pdf(wide + narrow)))[-1] == ["illicit", "lilies", "2", "12.50"]


async def test_what_a_form_xobject_draws_is_read_in_its_place():
    # The page's coordinates are moved outside any q, and the form draws itself as well.
    writer = pdf_writer(drawn([["Total"]]) + b" 1 0 0 1 200 0 cm /Stamp Do")
    resources, form = writer.pages[0]["/Resources"], StreamObject()
    form.set_data(b"BT /Own 10 Tf 0 0 Td (12.50) Tj ET /Stamp Do")
    forms = named(Stamp=writer._add_object(form))
    own = named(Font=named(Own=resources["/Font"]["/F1"]), XObject=forms)
    matrix = ArrayObject(map(FloatObject, [1, 0, 0, 1, 0, 800]))
    form.update(named(Subtype="Form", Matrix=matrix, Resources=own))
    resources[NameObject("/XObject")] = forms
    document = await read_document(saved(writer.write))
    # As in a viewer, each copy that it draws of itself lies further above the page.
    assert [line for line in words(document) if line != ["12.50"]] == [["Total", "12.50"]]


async def test_a_filled_in_form_is_read_though_it_forbids_editing():
    writer = pdf_writer([["Application"]])
    field = named(Subtype="Widget", T=TextStringObject("Name"), V=TextStringObject("Ida Berg"))
    writer.pages[0][NameObject("/Annots")] = ArrayObject([field])
    writer.encrypt("", "the owner's password", algorithm="RC4-128")
    assert await read_document(saved(writer.write)) == "Application\n\nName: Ida Berg"


TURNS = [b"1 0 0 1 0 0", b"0 1 -1 0 842 0", b"-1 0 0 -1 595 842", b"0 -1 1 0 0 595"]


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("turn", TURNS)
async def test_a_pdf_keeps_its_rows_whichever_way_the_page_and_its_text_are_turned(turn, rotation):
    writer = pdf_writer(turn + b" cm " + drawn(ROWS))
    writer.pages[0].rotate(rotation)
    assert words(await read_document(saved(writer.write))) == words(await read_document(pdf(ROWS)))


async def test_text_up_the_margin_follows_the_page():
    margin = b"BT /F1 10 Tf 0 1 -1 0 20 800 Tm (Form 7) Tj ET "
    expected = [*words(await read_document(pdf(ROWS))), ["Form", "7"]]
    assert words(await read_document(pdf(margin + drawn(ROWS)))) == expected


def shown(operations):
    return b"BT /F1 10 Tf 50 700 Td " + operations + b" ET "


MISLEADING = {
    "bold by drawing twice": (at(50, 700, "60") + at(50.3, 700, "60"), "60"),
    "a shadow drawn long before": (
        at(51, 699, "Due 60")
        + b"".join(at(50, 600 - 12 * n, n) for n in range(9))
        + at(50, 700, "Due 60"),
        "Due 60",
    ),
    "each letter twice": (shown(b"[(6) 460 (6) 96 (0) 460 (0)] TJ"), "60"),
    "one word again": (at(50, 700, "Due 60") + at(71.5, 700, "60"), "Due 60"),
    "doubled digits": (at(50, 700, "1100 fill"), "1100 fill"),
    "a footnote": (shown(b"($320) Tj /F1 6 Tf 3.5 Ts (1) Tj"), "$320 1"),
    "a footnote after a stop": (shown(b"(320.) Tj 4 Ts (1) Tj"), "320. 1"),
    "a mark before": (shown(b"/F1 6 Tf 4 Ts (2) Tj /F1 10 Tf 0 Ts (15 days) Tj"), "2 15 days"),
    "an ordinal": (shown(b"(3) Tj /F1 6 Tf 4.5 Ts (rd) Tj /F1 10 Tf 0 Ts ( May) Tj"), "3rd May"),
    "one drawn later": (
        shown(b"[(15) -600 ( day)] TJ") + at(50, 600, "x") + at(61.2, 704, "th", 6),
        "15th day",
    ),
    "a unit": (shown(b"(40 m) Tj /F1 6 Tf 3.5 Ts (2) Tj"), "40 m2"),
    "cells by character spacing": (shown(b"30 Tc (234) Tj"), "2 3 4"),
    "close cells": (shown(b"[(12) -400 (50)] TJ"), "12 50"),
    "a spaced title": (shown(b"3 Tc (INVOICE 2026) Tj"), "INVOICE 2026"),
    "kerning": (shown(b"[(SPEE) -60 (DY 07/) 40 (07)] TJ"), "SPEEDY 07/07"),
    "a cell that runs over the next": (at(50, 700, "Room 12") + at(82, 700, "45"), "Room 12 45"),
    "a ligature": (
        shown(b"(Paci) Tj /Span <</ActualText (fi)>> BDC (?) Tj EMC (c) Tj"),
        "Pacific",
    ),
    "one without an outline": (
        at(50, 700, "Paci")
        + b"/Span <</ActualText <FEFF00660069>>> BDC "
        + at(69.5, 700, "\1")
        + b"EMC "
        + at(75, 700, "c"),
        "Pacific",
    ),
}


@pytest.mark.parametrize("case", MISLEADING)
async def test_a_line_is_read_as_it_is_seen(case):
    content, expected = MISLEADING[case]
    assert words(await read_document(pdf(content)))[0] == expected.split()


def in_any_script(*lines):
    """Each line has its characters as they stand from left to right."""
    codes = {each: 65 + code for code, each in enumerate(sorted(set("".join(lines))))}
    hexes = ("".join(f"{codes[each]:02x}" for each in line) for line in lines)
    content = (f"BT /F2 10 Tf 50 {700 - 14 * y} Td <{h}> Tj ET " for y, h in enumerate(hexes))
    writer, mapping = pdf_writer("".join(content).encode()), StreamObject()
    pairs = " ".join(f"<{code:02x}> <{ord(each):04x}>" for each, code in codes.items())
    mapping.set_data(f"{len(codes)} beginbfchar {pairs} endbfchar".encode())
    font = named(Type="Font", Subtype="Type1", BaseFont="Courier")
    font[NameObject("/ToUnicode")] = writer._add_object(mapping)
    writer.pages[0]["/Resources"]["/Font"][NameObject("/F2")] = font
    return saved(writer.write)


@pytest.mark.parametrize(
    ("seen", "read"),
    [
        (["2023", "يناير"[::-1], "18", "تاريخ"[::-1]], "تاريخ 18 يناير 2023"),
        (["1,250.50", ":" + "סכום"[::-1]], "סכום: 1,250.50"),
        (["בעמ"[::-1], "Acme", "Ltd", "שלום"[::-1], "לכבוד"[::-1]], "לכבוד שלום Acme Ltd בעמ"),
        (["Addressed", "to", "עולם"[::-1], "שלום"[::-1], "today"], "Addressed to שלום עולם today"),
        ([f"({'עולם'[::-1]})", "שלום"[::-1]], "שלום (עולם)"),
        ([".₪450.00", "(%15", "מעמ"[::-1] + ")"], "(מעמ 15%) ₪450.00."),
        (["\ufee1\ufefc\ufeb3"], "سلام"),
    ],
    ids=range(7),
)
async def test_text_from_right_to_left_is_in_the_order_in_which_it_is_read(seen, read):
    assert await read_document(in_any_script(" ".join(seen))) == read


PROSE = [
    "This lease is made between the owner",
    "of the house and the tenant who is",
    "named below, for a term of two years",
    "from the day on which the keys are",
    "handed over at the office downstairs.",
]


def column(x, lines, top=700):
    return [at(x, top - 12 * y, line) for y, line in enumerate(lines)]


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("offset", [0, 5])
@pytest.mark.parametrize("is_shuffled", [False, True])
async def test_columns_of_prose_are_read_in_turn_and_a_table_by_rows(count, offset, is_shuffled):
    columns = [[f"{line[:-1]}{'xyz'[n]}" for line in PROSE] for n in range(count)]
    title = "A title that is long enough to run over the gap between the first two columns"
    parts = [at(20, 730, title), at(20, 600, "Tea"), at(250, 600, "2.50")]
    parts += [at(20, 588, "Cake"), at(250, 588, "4.00")]
    for n, lines in enumerate(columns):
        parts += column(20 + 190 * n, lines, 700 - offset * n)
    if is_shuffled:
        random.Random(0).shuffle(parts)
    expected = [title, *(line for lines in columns for line in lines), "Tea 2.50", "Cake 4.00"]
    assert words(await read_document(pdf(b"".join(parts)))) == [e.split() for e in expected]


async def test_a_table_within_a_column_of_prose_stays_in_it():
    table = [at(x, 630 - 12 * y, f"{x + y}") for y in range(6) for x in (300, 360, 420)]
    content = b"".join([*column(50, PROSE * 2), *column(300, PROSE), *table])
    rows = [[str(x + y) for x in (300, 360, 420)] for y in range(6)]
    assert words(await read_document(pdf(content))) == [e.split() for e in PROSE * 3] + rows


@pytest.mark.parametrize(
    "row",
    [
        ("Replace the broken window {}", "Approved by the site manager"),
        ("cleaning of the stairs in house {}", "paid by bank transfer in May", "12.50"),
    ],
)
async def test_a_table_of_wordy_cells_keeps_its_rows(row):
    rows = [[cell.format(n) for cell in row] for n in range(6)]
    assert words(await read_document(pdf(rows))) == [" ".join(each).split() for each in rows]


async def test_wrapped_cells_that_begin_side_by_side_are_rows():
    cells = (column(x, PROSE[:3], 700 - 42 * y) for x in (50, 300) for y in range(3))
    document = await read_document(pdf(b"".join(line for cell in cells for line in cell)))
    assert words(document) == [line.split() * 2 for line in PROSE[:3] * 3]


async def test_wrapped_cells_that_are_drawn_row_by_row_are_rows():
    cells = (column(x, PROSE[:2], 700 - 24 * y) for y in range(3) for x in (50, 300))
    document = await read_document(pdf(b"".join(line for cell in cells for line in cell)))
    assert words(document) == [line.split() * 2 for line in PROSE[:2] * 3]


def annotated(content, *annotations):
    writer = pdf_writer(content)
    added = ArrayObject(map(writer._add_object, annotations))
    writer.pages[0][NameObject("/Annots")] = added
    fields = ArrayObject(each for each in added if "/FT" in each.get_object())
    writer.root_object[NameObject("/AcroForm")] = named(Fields=fields)
    return writer


async def test_what_is_typed_onto_a_page_stands_in_its_place():
    def put(y, **entries):
        return named(Rect=numbers(120, y - 4, 300, y + 12), **entries)

    text = TextStringObject
    writer = annotated(
        b"".join(column(50, ["Name:", "", "Town:", "", "Member:", "", "State:"])),
        put(700, Subtype="FreeText", Contents=text("Mara Quill")),
        put(676, Subtype="Widget", FT="Tx", T=text("f1"), V=text("Bergen")),
        put(652, Subtype="Widget", FT="Btn", T=text("f2"), V="Yes", AS="Yes"),
        stamp := put(628, Subtype="Stamp"),
        put(500, Subtype="FreeText", Contents=text("Hidden"), F=NumberObject(2)),
        put(400, Subtype="Text", Contents=text("A remark")),
    )
    look = StreamObject()
    look.set_data(at(0, 4, "PAID"))
    resources = writer.pages[0]["/Resources"]
    look.update(named(Subtype="Form", BBox=numbers(0, 0, 180, 16), Resources=resources))
    stamp[NameObject("/AP")] = named(N=writer._add_object(look))
    document = await read_document(saved(writer.write))
    assert words(document) == words("Name: Mara Quill\nTown: Bergen\nMember: ☒\nState: PAID")
    assert document.notes == ("The comments on these pages are left out: 1.",)


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("turn", [b"1 0 0 1 0 0", b"0 1 -1 0 900 200", b".8 .6 -.6 .8 600 -200"])
async def test_a_box_lies_around_the_ink_of_the_rendered_page(rotation, turn):
    writer = pdf_writer(turn + b" cm " + at(100, 700, "Total 12.50", 20))
    writer.pages[0].rotate(rotation).cropbox = RectangleObject((30, 40, 580, 800))
    document = await read_document(saved(writer.write))
    picture = PIL.Image.open(io.BytesIO((await document.render(1, width=500)).data))
    ink = PIL.ImageOps.invert(picture).getbbox()
    (box,) = document.boxes_of(Span(0, len(document)))
    assert (document, picture.width) == ("Total 12.50", 500)
    edges = [edge / side for edge, side in zip(ink, picture.size * 2, strict=True)]
    assert [box.left, box.top, box.right, box.bottom] == pytest.approx(edges, abs=0.025)


async def test_what_is_cropped_off_or_attached_is_left_out_with_a_note():
    writer = pdf_writer(at(50, 700, "Left") + at(350, 700, "Right"))
    writer.pages[0].cropbox = RectangleObject((0, 0, 300, 842))
    writer.add_attachment("invoice.xml", b"<invoice/>")
    document = await read_document(saved(writer.write))
    assert document == "Left"
    assert document.notes == (
        "Text that is cropped off these pages is left out: 1.",
        "The files that are attached to it are not read.",
    )


async def test_headings_margins_and_tables_are_known():
    def page(number):
        rows = [["Item", "Price"], *([f"Part {number}{n}", f"{n}.50"] for n in range(4))]
        title = at(50, 760, f"Section {'ABC'[number - 1]}", 14)
        body = b"q 1 0 0 1 0 -70 cm " + drawn(rows) + b" Q "
        return at(50, 820, "Harbour Ltd") + title + body + at(50, 30, f"Page {number} of 3")

    document = await read_document(pdf(*map(page, (1, 2, 3))))
    assert texts(document, document.headings) == ["Section A", "Section B", "Section C"]
    margins = [line for n in (1, 2, 3) for line in ("Harbour Ltd", f"Page {n} of 3")]
    assert texts(document, document.margins) == margins
    assert texts(document, document.tables[0].header) == ["Item", "Price"]
    assert texts(document, document.tables[-1].rows[-1]) == ["Part 33", "3.50"]
    assert texts(document, (word.span for word in document.words)) == document.split()


async def test_rows_that_repeat_on_every_page_are_no_margins():
    document = await read_document(long_pdf(3))
    assert texts(document, document.margins) == ["Page 1", "Page 2", "Page 3"]


async def test_a_password_opens_a_pdf_and_is_not_stored():
    writer = pdf_writer(ROWS)
    writer.encrypt("sésame", algorithm="RC4-128")
    content = saved(writer.write)
    for password, cause in ((None, "needs its password"), ("open", "that is not its password")):
        with pytest.raises(PasswordError, match=cause):
            await read_document(content, password=password)
    document = await read_document(content, password="sésame")
    assert document == await read_document(pdf(ROWS), password="not needed")
    assert "same" not in document.to_json() + repr(document)

    again = Document.from_json(document.to_json(), original=content)
    assert vars(replace(again, password="sésame")) == vars(document)
    with pytest.raises(PasswordError):
        await again.render(1)
    assert await replace(again, password="sésame").render(1) == await document.render(1)


async def test_what_cannot_be_drawn_or_restored_says_so():
    document = await read_document(pdf(ROWS), name="bill.pdf")
    with pytest.raises(InputError, match="has no page 2"):
        await document.render(2)
    with pytest.raises(InputError, match="no pages to draw"):
        await Document.from_json(document.to_json()).render(1)
    for stored in ("{", "[]", document.to_json().replace('"version":1', '"version":2')):
        with pytest.raises(InputError, match="not a stored document"):
            Document.from_json(stored)
