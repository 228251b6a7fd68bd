"""Reading files in the page: the worker, and the libraries that it fetches."""

import base64
import datetime

import pytest

from outlook_files import compound_file, item
from sample_files import docx, long_pdf, mail, paragraph, pdf, xlsx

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
