"""What Word shows that is in no run of plain text."""

import io
import zipfile

import pytest

from document_tables import tables_of
from pagelm import read_document
from sample_files import docx, mail, paragraph, word_table, zipped

MATH = "http://schemas.openxmlformats.org/officeDocument/2006/math"


def run(text, formats=""):
    return f"<w:r><w:rPr>{formats}</w:rPr><w:t>{text}</w:t></w:r>"


def math(tag, **parts):
    inner = (f"<m:{n}>{x if '<' in x else run(x)}</m:{n}>" for n, x in parts.items())
    return f"<m:{tag} xmlns:m='{MATH}'>{''.join(inner)}</m:{tag}>"


def symbol(font, code):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


CHOICES = "".join(f'<w:listEntry w:val="{each}"/>' for each in ("Sales", "Legal", "Finance"))
SYMBOL_FONT = '<w:rFonts w:ascii="Symbol"/>'


@pytest.mark.parametrize(
    ("inside", "text", "note"),
    [
        (run("50 ") + symbol("Symbol", "F06D") + run("g"), "50 \u00b5g", None),
        (run("m\uf0b1\uf0a35W", SYMBOL_FONT), "\u00b5±≤5Ω", None),
        (symbol("Wingdings", "F0A8") + symbol("Wingdings", "00FE"), "☐☑", None),
        (symbol("Wingdings 2", "F052") + symbol("Webdings", "F021"), "☑\ufffd", "symbols"),
        (f'<w:ddList><w:result w:val="2"/>{CHOICES}</w:ddList>', "Finance", None),
        (f"<w:ddList>{CHOICES}</w:ddList>", "Sales", None),
        (run("100", "<w:strike/>") + run("80"), "80", "struck-out"),
        (run("100", "<w:dstrike/>") + run("80", '<w:strike w:val="0"/>'), "80", "struck-out"),
        (math("f", num="1", den="2"), "1/2", None),
        (run("3") + math("f", num="1", den="2") + run(" cups"), "3 1/2 cups", None),
        (math("f", num="a+b", den=math("rad", deg="", e="2")), "(a+b)/(√2)", None),
        (math("sSup", e="10", sup="3") + math("d", e="x"), "10^3(x)", None),
        (math("nary", sub="0", sup="1", e="2x"), "∫_0^1 2x", None),
        (run("Logo") + '<w:r xmlns="urn:drawing"><f eqn="sum"/><sym/></w:r>', "Logo", None),
        (run("Sales") + "<w:r><w:chart/></w:r>", "Sales", "charts"),
    ],
)
async def test_a_paragraph_is_what_word_shows(inside, text, note):
    document = await read_document(docx(f"<w:p>{inside}</w:p>"))
    assert document.text == text
    assert [note in each for each in document.notes] == [True] * bool(note)


async def test_paragraphs_have_their_numbers():
    def level(depth, form, text):
        settings = f'<w:start w:val="1"/><w:numFmt w:val="{form}"/><w:lvlText w:val="{text}"/>'
        return f'<w:lvl w:ilvl="{depth}">{settings}</w:lvl>'

    def numbered(id, depth=0):
        return f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{id}"/></w:numPr>'

    forms = [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerRoman", "(%3)"), ("bullet", "o")]
    levels = "".join(level(depth, *each) for depth, each in enumerate(forms))
    again = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    numbering = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>' + "".join(
        f'<w:num w:numId="{id}"><w:abstractNumId w:val="0"/>{more}</w:num>'
        for id, more in ((1, ""), (2, again))
    )
    styles = f'<w:style w:styleId="Clause"><w:pPr>{numbered(1)}</w:pPr></w:style>'
    places = [(1, 0), (1, 1), *[(1, 2)] * 4, (1, 3), None, (1, 1), (0, 0), (2, 0), (2, 0)]
    by_style = '<w:pStyle w:val="Clause"/>'
    body = "".join(paragraph("x", numbered(*each) if each else by_style) for each in places)
    document = await read_document(docx(body, numbering=numbering, styles=styles))
    assert document.replace("\n", " ") == (
        "1. x 1.1 x (i) x (ii) x (iii) x (iv) x - x 2. x 2.1 x x 7. x 8. x"
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("part.html", b"<p>Total <b>12.50</b>"),
        ("part.mht", bytes(mail("Total 12.50"))),
        ("part.txt", b"Total 12.50"),
        ("part.rtf", rb"{\rtf1 Total {\b 12.50}}"),
        ("part.docx", docx(paragraph("Total 12.50"))),
    ],
    ids=lambda each: each[-4:] if isinstance(each, str) else "",
)
async def test_a_merged_file_is_read_in_its_place(name, content):
    chunks = '<w:altChunk w:id="a"/><w:altChunk w:id="lost"/>'
    with zipfile.ZipFile(io.BytesIO(docx(paragraph("Before") + chunks + paragraph("After")))) as z:
        members = {member: z.read(member) for member in z.namelist()}
    links = f'<Relationships><Relationship Id="a" Target="/word/{name}"/></Relationships>'
    members |= {f"word/{name}": content, "word/_rels/document.xml.rels": links}
    document = await read_document(zipped(members))
    assert document.split() == ["Before", "Total", "12.50", "After"]
    assert [note[:25] for note in document.notes] == ["A part of it was not read"]


async def test_headings_tables_and_margins_are_known():
    styles = '<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>'
    table = word_table(["Region", "Item", "Units"], ["North", "Cable", "12"], ["", "Hub", "7"])
    empty = f"<w:tc>{paragraph('')}"
    table = table.replace(empty, f"<w:tc><w:tcPr><w:vMerge/></w:tcPr>{paragraph('')}")
    names = word_table(["Buyer", "Ann"], ["Seller", "Bob"])
    body = paragraph("Sales", '<w:pStyle w:val="berschrift1"/>') + table
    body += paragraph("Parties", '<w:pStyle w:val="Caption"/>') + names
    content = docx(body, styles=styles, header1=paragraph("ACME"), footer1=paragraph("Page 1"))
    document = await read_document(content)
    assert [document[slice(*span)] for span in document.headings] == ["Sales"]
    assert [document[slice(*span)] for span in document.margins] == ["ACME", "Page 1"]
    assert tables_of(document) == [
        ("Sales", ["Region", "Item", "Units"], [["North", "Cable", "12"], ["North", "Hub", "7"]]),
        ("Parties", [], [["Buyer", "Ann"], ["Seller", "Bob"]]),
    ]
