"""Photos, scans and PDFs in Batch: their values are boxed and corrected on the page itself."""

import io
import json

import pypdfium2
import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

from browser.ui.steps import button, define, downloaded, press, upload
from sample_files import mail, pdf, pdf_writer, saved

SCHEMA = {
    "type": "object",
    "properties": {"shop": {"type": "string"}, "total": {"type": "number"}},
    "required": ["shop", "total"],
}


def bill(shop):
    return [[f"{shop} Stores"], [""], ["Net amount", "10.00"], [""], ["Total to pay", "12.50"]]


def pictured(shop, format):
    """A picture of the bill's page, with no text in the file."""
    picture = pypdfium2.PdfDocument(pdf(bill(shop)))[0].render(scale=3).to_pil().convert("RGB")
    return saved(lambda file: picture.save(file, format, resolution=216))


def found(shop, total=12.5):
    return {"shop": f"{shop} Stores", "total": total}


def boxed_at(page, locator="rect.active"):
    """The box's middle, in points from the top left corner of the page."""
    sheet, box = (page.locator(each).bounding_box() for each in (".review .sheet", locator))
    x, y = box["x"] + box["width"] / 2 - sheet["x"], box["y"] + box["height"] / 2 - sheet["y"]
    return x * 595 / sheet["width"], y * 595 / sheet["width"]


def open_row(page, number, name):
    press(page, f"Review row {number}")
    expect(page.get_by_alt_text(f"Page 1 of {name}")).to_be_visible()
    page.get_by_label("total", exact=True).focus()
    expect(page.get_by_label("Field to fill")).to_have_value("1")


NET, TOTAL = (pytest.approx((222, y), abs=4) for y in (66, 94))


def test_a_photo_a_scan_and_a_pdf_are_checked_on_their_pages(app):
    page = app("batch", found("Photo", 10), found("Scan"), found("Typed"))
    define(page, SCHEMA)
    files = {"photo_jpg": pictured("Photo", "JPEG"), "scan_pdf": pictured("Scan", "PDF")}
    upload(page.locator("#batch-drop input[multiple]"), **files, typed_pdf=pdf(bill("Typed")))
    expect(page.locator("#intake-doing")).to_contain_text("Reading 1 of 3: photo.jpg")
    press(page, "Start")
    expect(page.get_by_text("Finished")).to_be_visible()
    for number, name, place in (
        (3, "typed.pdf", TOTAL),
        (2, "scan.pdf", TOTAL),
        (1, "photo.jpg", NET),
    ):
        open_row(page, number, name)
        expect(page.locator(".review rect")).to_have_count(2)
        assert boxed_at(page) == place

    sheet = page.locator(".review .sheet")
    scale = sheet.bounding_box()["width"] / 595
    sheet.click(position={"x": 222 * scale, "y": 94 * scale})
    expect(page.get_by_label("total", exact=True)).to_have_value("12.50")

    page.reload()
    open_row(page, 1, "photo.jpg")
    assert boxed_at(page) == TOTAL
    _, *rows = load_workbook(io.BytesIO(downloaded(page, "Export Excel"))).active.values
    assert [(row[0], *row[2:]) for row in rows] == [
        ("photo.jpg", "Photo Stores", 12.5, None),
        ("scan.pdf", "Scan Stores", 12.5, None),
        ("typed.pdf", "Typed Stores", 12.5, None),
    ]


@pytest.mark.slow
def test_a_password_is_asked_for_and_what_cannot_be_read_is_a_failed_row(app):
    def locked(password):
        writer = pdf_writer(bill("Oak"))
        writer.encrypt(password)
        return saved(writer.write)

    page = app(
        "batch", default=found("Oak"), browser_options={"has_touch": True, "is_mobile": True}
    )
    camera = page.locator("#batch-drop").get_by_label("Take a photo")
    expect(camera).to_have_attribute("capture", "environment")
    define(page, SCHEMA)
    letter = mail("Oak Stores: 12.50", attachments={"cut.pdf": b"%PDF-1.4 and no more"}).as_bytes()
    files = {"a_pdf": locked("1815"), "b_pdf": locked("1815"), "c_pdf": locked("other")}
    upload(page.locator("#batch-drop input[multiple]"), **files, d_eml=letter, e_csv=b"")
    page.get_by_label("Password of a.pdf").fill("1815")
    press(page, "Open")
    expect(page.get_by_label("Password of c.pdf")).to_be_focused()
    press(page, "Skip")
    press(page, "Start")
    expect(page.get_by_text("Finished")).to_be_visible()
    rows = [*map(json.loads, downloaded(page, "Export JSON Lines").splitlines())]
    failed = [row["file"] for row in rows if row["error"]]
    assert (failed, len(rows)) == (["c.pdf", "d.eml / cut.pdf", "e.csv"], 6)

    page.reload()
    press(page, "Review row 1")
    page.get_by_label("Password of a.pdf").fill("1815")
    press(page, "Open")
    expect(page.get_by_alt_text("Page 1 of a.pdf")).to_be_visible()


# The browser's own quota cannot be lowered for a database that is in use.
FILL = """() => {
  const { put } = IDBObjectStore.prototype;
  window.isFull = true;
  IDBObjectStore.prototype.put = function (...given) {
    if (isFull) throw new DOMException("No room.", "QuotaExceededError");
    return put.apply(this, given);
  };
}"""


@pytest.mark.slow
def test_a_full_store_gives_up_the_originals_and_loses_no_result(app):
    page = app("batch", found("Oak"))
    define(page, SCHEMA)
    upload(page.locator("#batch-drop input[multiple]"), oak_pdf=pdf(bill("Oak")))
    expect(button(page, "Start")).to_be_focused()
    page.evaluate(FILL)
    press(page, "Start")
    expect(page.get_by_role("alert")).to_contain_text("only in this tab")
    expect(page.get_by_text("Finished")).to_be_visible()
    expect(page.get_by_text("only its text is shown")).to_be_visible()
    page.get_by_label("shop", exact=True).fill("Oak")
    assert json.loads(downloaded(page, "Export JSON Lines"))["shop"] == "Oak"

    page.evaluate("isFull = false")
    press(page, "Try storing them again")
    expect(page.get_by_role("alert")).to_have_count(0)
    page.reload()
    expect(page.get_by_label("shop", exact=True)).to_have_value("Oak")
