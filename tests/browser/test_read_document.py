"""Reading files in the page: the worker, and the libraries that it fetches."""

import asyncio
import base64
import datetime
import io
from concurrent.futures import ThreadPoolExecutor

import PIL.Image
import PIL.ImageDraw
import PIL.ImageOps
import pytest

from outlook_files import compound_file, item
from pagelm import read_document
from sample_files import docx, drawn, long_pdf, mail, paragraph, pdf, scanned_pdf, written, xlsx

READ = """
import base64, js, pagelm
from pyodide.ffi import to_js

def file(name):
    return js.File.new(to_js([to_js(base64.b64decode(files[name]))]), name)
"""


def with_files(tab, files):
    tab.run(READ, files={name: base64.b64encode(data).decode() for name, data in files.items()})
    return tab


def test_each_format_is_read_and_fetches_only_its_own_library(open_page):
    invoice = pdf([["Invoice 7"]], [["Total", "12.50"]])
    files = {
        "note.txt": "Grüße".encode("cp1252"),
        "letter.docx": docx(paragraph("Dear Ida")),
        "mail.eml": bytes(mail(attachments={"invoice.pdf": invoice})),
        "book.xlsx": xlsx(Agents=[["007", datetime.date(2026, 3, 1), (5, '"$"0.00')]]),
        "scan.pdf": pdf([]),
        "mail.msg": compound_file(item({0x1013: b"<style>i {display:none}</style><i>1</i>80"}, 32)),
    }
    tab = with_files(open_page(), files)
    wheels = []
    tab.page.context.on("request", lambda request: wheels.append(request.url.rpartition("/")[2]))

    def libraries():
        return sorted(name.partition("-")[0] for name in wheels if name.endswith(".whl"))

    assert tab.run("await pagelm.read_document(file('note.txt'))") == "Grüße"
    assert tab.run("await pagelm.read_document(file('letter.docx'))") == "Dear Ida"
    assert libraries() == []
    assert tab.run("await pagelm.read_document(file('mail.msg'))") == "80"
    attached = """
(invoice,) = (await pagelm.read_document(file("mail.eml"))).attachments
[invoice.name, invoice.page_of(pagelm.locate({"total": 12.5}, invoice)["/total"])]
"""
    assert tab.run(attached) == ["invoice.pdf", 2]
    assert libraries() == []
    cells = "repr((await pagelm.read_document(file('book.xlsx'))).sheets[0].rows)"
    assert tab.run(cells) == "(('007', datetime.date(2026, 3, 1), 5),)"
    assert libraries() == ["et_xmlfile", "openpyxl"]
    refused = """
try:
    await pagelm.read_document(file("scan.pdf"))
except pagelm.InputError as error:
    said = error.cause
said
"""
    assert tab.run(refused) == "scan.pdf has no text."
    assert len(tab.page.workers) == 1


@pytest.mark.slow
def test_a_long_pdf_reports_progress_and_cancelling_ends_its_worker(open_page):
    tab = with_files(open_page(), {"long.pdf": long_pdf(100), "short.pdf": pdf([["Hello"]])})
    shares = tab.run("""
        import asyncio
        shares = []

        def stop_early(share):
            shares.append(share)
            if share >= 0.05:
                reading.cancel()

        work = pagelm.read_document(file("long.pdf"), on_progress=stop_early)
        await asyncio.wait([reading := asyncio.ensure_future(work)])
        assert reading.cancelled()
        shares
    """)
    assert shares[:6] == [0, 0.01, 0.02, 0.03, 0.04, 0.05]
    assert tab.run("await pagelm.read_document(file('short.pdf'))") == "Hello"
    assert len(tab.page.workers) == 1
    assert tab.run("shares") == shares


@pytest.mark.slow
def test_a_page_that_may_not_start_a_worker_reads_by_itself(open_page):
    tab = with_files(open_page(), {"short.pdf": pdf([["Hello"]])})
    tab.page.evaluate("""document.head.append(Object.assign(document.createElement("meta"),
        { httpEquiv: "Content-Security-Policy", content: "worker-src 'none'" }))""")
    assert tab.run("await pagelm.read_document(file('short.pdf'))") == "Hello"


RECEIPT = ["Harbour Cafe", "Two pots of green tea\t8.00", "Lemon cake\t4.50", "Total due\t12.50"]
LINES = "[line.split() for line in document.split('\\n') if line]"


def encoded(picture, format="JPEG", **options):
    picture.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def test_a_turned_photo_is_recognised_with_its_boxes(open_page):
    photo = written(RECEIPT).rotate(188, PIL.Image.BICUBIC, expand=True, fillcolor=90)
    tab = with_files(open_page(), {"photo.jpg": encoded(photo)})
    tab.run("""
        shares = []
        document = await pagelm.read_document(file("photo.jpg"), on_progress=shares.append)
    """)
    assert tab.run(LINES) == [line.split() for line in RECEIPT]
    shares = tab.run("shares")
    assert (shares == sorted(shares), len(shares) > 3) == (True, True)
    total = tab.run("w = document.words[-1]; [w.box.left, w.box.top, w.confidence]")
    assert total == pytest.approx([0.2, 0.42, 0.93], abs=0.07)
    assert tab.run("(await document.render(1)).media_type") == "image/jpeg"


def hard_pictures():
    plain, ruled, exif = written(RECEIPT), written(RECEIPT), PIL.Image.Exif()
    for row in range(4):
        for left, right in ((50, 550), (550, 750)):
            PIL.ImageDraw.Draw(ruled).rectangle(
                (left, 92 + 48 * row, right, 140 + 48 * row), width=2
            )
    shade = PIL.Image.linear_gradient("L").rotate(90).resize(plain.size).point(lambda v: v * 0.6)
    exif[0x0112] = 6
    huge = PIL.ImageOps.pad(written(RECEIPT, 256), (8200, 6100), color="white")
    return {
        "sideways.webp": encoded(plain.rotate(-90, expand=True), "WEBP"),
        "ruled.png": encoded(ruled, "PNG"),
        "dark.png": encoded(PIL.ImageOps.invert(plain), "PNG"),
        "faint.png": encoded(plain.point(lambda value: 190 + value / 4), "PNG"),
        "shaded.jpg": encoded(PIL.Image.composite(PIL.Image.new("L", plain.size), plain, shade)),
        "50-megapixels.jpg": encoded(huge.rotate(90, expand=True), exif=exif),
        "mixed.pdf": scanned_pdf(drawn([["Harbour Cafe"]]), (written(RECEIPT[1:]), b"")),
    }


@pytest.mark.slow
def test_hard_pictures_are_recognised_and_those_without_text_are_refused(open_page):
    pictures = hard_pictures()
    others = {"blank.png": encoded(written([]), "PNG"), "cut.png": pictures["dark.png"][:60]}
    tab = with_files(open_page(), pictures | others)
    read = f"document = await pagelm.read_document(file(name))\n{LINES}"
    found = {name: tab.run(read, name=name) for name in pictures}
    assert found == dict.fromkeys(pictures, [line.split() for line in RECEIPT])  # noqa: RUF024
    refused = """
        try:
            await pagelm.read_document(file(name), languages=languages)
        except pagelm.InputError as error:
            said = str(error)
        said
    """
    assert "no text that could be" in tab.run(refused, name="blank.png", languages=["en-GB"])
    assert "damaged picture" in tab.run(refused, name="cut.png", languages=None)
    assert "--language de" in tab.run(refused, name="dark.png", languages=["de"])


@pytest.mark.slow
def test_a_recognizer_of_the_page_s_own_serves_the_worker_and_can_fail(open_page):
    tab = with_files(open_page(), {"scan.pdf": scanned_pdf((written(["x"]), b""))})
    found = tab.run("""
        def own(image, languages):
            return [pagelm.RecognizedWord(image.media_type, 10, 10, 200, 40)]

        try:
            await pagelm.read_document(file("scan.pdf"), recognizer=lambda *_: 1 / 0)
        except ZeroDivisionError:
            document = await pagelm.read_document(file("scan.pdf"), recognizer=own)
        document
    """)
    assert found == "image/png"


@pytest.mark.slow
def test_what_chromium_prints_reads_the_same_in_a_page_and_in_cpython(open_page):
    tab = open_page()
    printer = tab.page.context.new_page()
    prose = "The goods remain the property of the seller until they have been paid for. " * 5
    printer.set_content(f"<p>Office fee: $320<sup>1</sup><div style='columns: 2'>{prose}</div>")
    content = printer.pdf()
    with ThreadPoolExecutor() as other:  # Playwright has this thread's event loop.
        native = other.submit(asyncio.run, read_document(content)).result()
    assert native.split() == f"Office fee: $320 1 {prose}".split()
    assert (
        with_files(tab, {"a.pdf": content}).run("await pagelm.read_document(file('a.pdf'))")
        == native
    )
