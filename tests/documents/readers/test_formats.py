"""What each format's text is."""

import datetime
import io
import zipfile

import pytest

from pagelm import Span, read_document
from sample_files import (
    docx,
    mail,
    paragraph,
    pdf,
    word_table,
    xlsx,
    zipped,
)

ROWS = [["Item", "Price"], ["Grüne Äpfel", "12.50"], ["Fee", "3.00 €"]]


async def test_a_word_file_is_in_reading_order():
    changed = (
        "<w:p><w:del><w:r><w:t>old</w:t></w:r></w:del><w:ins><w:r><w:t>new</w:t></w:r></w:ins>"
        "<w:hyperlink><w:r><w:tab/><w:t>link</w:t></w:r></w:hyperlink></w:p>"
    )
    box = f"<w:txbxContent>{paragraph('In a box')}</w:txbxContent>"
    twice = f"<w:p><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></w:p>"
    table = word_table(["Item", "Count", "Price"], ["Fee", "", "3.00"])
    body = paragraph("Before") + table + paragraph("One", "<w:numPr/>") + changed + twice
    head = paragraph("Letterhead")
    content = docx(body, footer1=paragraph("IBAN"), header1=head, header2=head)
    document = await read_document(content)
    assert list(filter(None, document.split("\n"))) == [
        *("Letterhead", "Before", "Item\tCount\tPrice", "Fee\t\t3.00"),
        *("- One", "new\tlink", "In a box", "IBAN"),
    ]
    assert document.page_of(Span(0, 1)) is None


async def test_a_workbook_has_dates_as_dates_and_codes_as_typed():
    day, moment = datetime.date(2026, 3, 1), datetime.datetime(2026, 3, 1, 14, 30)
    cells = ["007", (7, "000"), day, moment, (0.19, "0%"), 0.1 + 0.2, True, None, "two\nlines"]
    document = await read_document(xlsx(Agents=[cells, [], ["last"]], Sums=[["=1+1", "x"]]))
    agents, sums = document.sheets
    assert agents.rows[0][:5] == ("007", "007", day, moment, 0.19)
    assert (agents.name, len(agents.rows), sums.rows) == ("Agents", 3, ((None, "x"),))
    assert document.split("\n") == [
        "# Agents",
        "007\t007\t2026-03-01\t2026-03-01 14:30:00\t19%\t0.3\tTRUE\t\ttwo lines",
        *("", "last", "", "# Sums", "\tx"),
    ]
    assert "formulas have no saved result" in document.notes[0]


async def test_a_code_keeps_its_zeros_when_it_was_saved_with_a_decimal_point():
    with zipfile.ZipFile(io.BytesIO(xlsx(Sheet=[[(7, "000")]]))) as book:
        members = {name: book.read(name).replace(b">7<", b">7.0<") for name in book.namelist()}
    assert await read_document(zipped(members)) == "007"


@pytest.mark.parametrize(
    ("charset", "text"), [("utf-8", "Grüße 😀"), ("cp1252", "12 €"), ("iso-2022-jp", "請求書")]
)
async def test_an_email_is_decoded_and_its_html_is_preferred(charset, text):
    message = mail("See the HTML", html=f"<p>{text}<p>Bye", subject=text, charset=charset)
    expected = f"From: Jürgen <j@example.com>\nSubject: {text}\n\n{text}\n\nBye"
    assert await read_document(bytes(message)) == expected


async def test_attachments_are_documents_and_those_that_cannot_be_read_are_noted():
    forwarded = mail("Inner", attachments={"bill.pdf": pdf(ROWS)})
    files = {"Grüße.txt": b"Hi", "logo.png": b"\x89PNG....", "forwarded.eml": forwarded}
    document = await read_document(bytes(mail(attachments=files)), name="outer.eml")
    note, inner = document.attachments
    assert (note.name, note.text, inner.endswith("Inner")) == ("Grüße.txt", "Hi", True)
    assert "12.50" in inner.attachments[0]
    assert document.notes == (
        "An attachment was not read: logo.png is a picture, and nothing here recognises text.",
    )


async def test_a_web_page_is_what_a_browser_shows():
    html = """<!doctype html><meta charset="windows-1251"><title>Tab</title><style>p {}</style>
        <script>let a = "<p>"</script><h1>Счёт &amp; <b>co</b>st</h1>one<br>  two
        <table><tr><th>Item<th>Count<th>Price<tr><td colspan=2><p>Fee<td>3.00</table>
        <ol start=3><li>third</ol><pre>a   b</pre>"""
    assert list(filter(None, (await read_document(html.encode("cp1251"))).split("\n"))) == [
        *("Счёт & cost", "one", "two", "Item\tCount\tPrice", "Fee\t\t3.00", "3. third", "a   b"),
    ]


@pytest.mark.parametrize(
    ("encoding", "text", "is_guess"),
    [
        ("utf-8-sig", "Grüße\n12 €", False),
        ("utf-16", "Grüße\n12 €", False),
        ("cp1252", "Grüße aus München\n12 €", True),
        ("cp932", "請求書をお送りします。\n合計は千円です。", True),
    ],
)
async def test_text_as_windows_saves_it(tmp_path, encoding, text, is_guess):
    path = tmp_path / "note.txt"
    path.write_text(text, encoding=encoding, newline="\r\n")
    document = await read_document(path)
    assert (document.text, document.name, bool(document.notes)) == (text, "note.txt", is_guess)


async def test_the_content_counts_for_more_than_the_name():
    assert await read_document(pdf([["Hello"]]), name="download.txt") == "Hello"
    assert await read_document(docx(paragraph("Hello")), name="letter.pdf") == "Hello"


def run(text, formats=""):
    return f"<w:r><w:rPr>{formats}</w:rPr><w:t>{text}</w:t></w:r>"


async def test_raised_digits_in_a_word_file_do_not_join_a_number():
    up = '<w:vertAlign w:val="superscript"/>'
    runs = run("Total 100") + run("1", up) + run("2", up) + run(" on the 1") + run("st", up)
    document = await read_document(docx(f"<w:p>{runs}</w:p>"))
    assert (document.text, document.notes) == ("Total 100 12 on the 1st", ())


async def test_hidden_text_in_a_word_file_is_left_out_with_a_note():
    styles = (
        '<w:style w:styleId="Base"><w:rPr><w:vanish/></w:rPr></w:style>'
        '<w:style w:styleId="Hint"><w:basedOn w:val="Base"/></w:style>'
    )
    hint = '<w:rStyle w:val="Hint"/>'
    runs = run("Pay ") + run("1", "<w:vanish/>") + run("2", hint)
    runs += run("3", f'{hint}<w:vanish w:val="0"/>')
    document = await read_document(docx(f"<w:p>{runs}</w:p>", styles=styles))
    assert (document.text, document.notes) == ("Pay 3", ("Its hidden text is left out.",))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("<tr><td rowspan=2>A<td>1<tr><td>2<tr><td>B<td>3", "A\t1\nA\t2\nB\t3"),
        ("<tr><td>1<td rowspan=2 colspan=2>A<td>2</tr><tr><td>3<td>4", "1\tA\t\t2\n3\tA\t\t4"),
        ("<tr><td rowspan=0>A<td>1<tr><td>2<tbody><tr><td>B<td>3", "A\t1\nA\t2\nB\t3"),
    ],
)
async def test_a_cell_that_spans_rows_is_in_each_of_them(rows, expected):
    assert await read_document(f"<table>{rows}</table>".encode(), name="a.html") == expected


@pytest.mark.parametrize(
    "header",
    ["To: Bob <bob@x.com>; Ann <ann@x.com>", "Cc: Jürgen <j@x.com> (Sales)", "Date: yesterday"],
)
async def test_an_emails_headers_are_kept_as_written(header):
    assert await read_document(f"{header}\n\nHi".encode(), name="a.eml") == f"{header}\n\nHi"


@pytest.mark.parametrize(
    ("charset", "text"),
    [("koi8-r", "Счёт"), ("iso-8859-2", "Łódź"), ("big5", "發票"), ("utf-16le", "Hi")],
)
async def test_an_emails_declared_charset_is_no_guess(charset, text):
    content = f"Content-Type: text/plain; charset={charset}\n\n".encode() + text.encode(charset)
    document = await read_document(content, name="a.eml")
    assert (document.text, document.notes) == (text, ())


async def test_an_emails_guessed_charset_is_noted():
    document = await read_document("Subject: x\n\nGrüße aus Köln".encode("cp1252"), name="a.eml")
    assert document.notes == ("It is not UTF-8, and was read as cp1252.",)
