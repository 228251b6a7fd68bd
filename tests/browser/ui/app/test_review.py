"""The whole job: documents in, doubtful values checked, a table out."""

import datetime
import io
import json
import re

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

from browser.ui.steps import button, define, downloaded, press, requests, upload
from pagelm.testing import Fail, Stall
from sample_files import docx, mail, paragraph, pdf, xlsx

SCHEMA = {
    "type": "object",
    "properties": {
        "seller": {"type": "string"},
        "due": {"type": "string", "format": "date"},
        "total": {"type": "number", "minimum": 0},
    },
    "required": ["seller", "due", "total"],
    "additionalProperties": False,
}
FILES = {
    "oak_pdf": pdf([["Oak Ltd"], ["Due", "01/02/2026"]], [["Net", "100.00"], ["Total", "120.00"]]),
    "elm_pdf": pdf([["Elm Inc"], ["Due", "3 March 2026"], ["Total", "75.50"]]),
    "scan_pdf": pdf([]),
    "ash_docx": docx(paragraph("Ash GmbH") + paragraph("Pay 30 by 2026-04-05")),
    "fir_eml": mail("=Fir & Co asks for 12.25 by 6 May 2026.").as_bytes(),
    "bank_csv": "Nr;Text\r\n007;Café Müller: 9,90 € bis 07.06.2026\r\n".encode("cp1252"),
}


def bill(seller, due, total):
    return {"seller": seller, "due": due, "total": total}


OAK, ELM = bill("Oak Ltd", "2026-01-02", 999), bill("Elm Inc", "2026-03-03", 75.5)
OTHERS = [
    bill("Ash GmbH", "2026-04-05", 30),
    bill("=Fir & Co", "2026-05-06", 12.25),
    bill("Café Müller", "2026-06-07", 9.9),
]


def select_in_source(page, text):
    press(page, "Text")
    page.get_by_label("Source").evaluate(
        """(box, text) => {
            box.focus();
            box.setSelectionRange(box.value.indexOf(text), box.value.indexOf(text) + text.length);
        }""",
        text,
    )


@pytest.mark.slow
def test_documents_become_a_checked_workbook(app):
    page = app("batch", OAK, ELM, *OTHERS, default=Stall())
    define(page, SCHEMA)
    upload(page.locator("#batch-drop input"), **FILES)
    expect(page.locator("td.chosen")).to_have_text(["Café Müller: 9,90 € bis 07.06.2026"])
    expect(page.get_by_label("Encoding").locator(":checked")).to_contain_text("Windows-1252")
    press(page, "Start")
    statuses = page.locator(".results .badge")
    expect(statuses).to_have_text(["1 to check", "Failed", *["Not checked"] * 4])
    expect(page.locator(".results .cause")).to_contain_text("scan.pdf has no text")

    # The least sure row is open. From here on, the keyboard does the work.
    review = page.get_by_role("group", name="Review")
    total, due = review.get_by_label("total", exact=True), review.get_by_label("due", exact=True)
    expect(total).to_have_accessible_description("Not in the text")
    total.fill("-1")
    total.press("Control+Enter")
    expect(review.get_by_role("alert")).to_contain_text("minimum")
    expect(total).to_be_focused()
    select_in_source(page, "120.00")
    page.keyboard.press("Enter")
    expect(total).to_have_value("120.00")
    expect(page.get_by_text("1 row to check")).to_have_count(0)
    expect(total).to_have_accessible_description("Page 2 Corrected Undo the correction of total")
    expect(review.locator("mark.active")).to_have_text(["120.00"])
    due.fill("01/02/2026")
    due.press("Enter")
    expect(button(review, "1 February 2026")).to_be_focused()
    page.keyboard.press("Enter")
    expect(due).to_have_value("2026-02-01")
    due.press("Control+Enter")
    expect(review.get_by_role("status")).to_contain_text("scan.pdf")
    button(page, "Review row 2").press("Enter")
    expect(review.get_by_label("seller", exact=True)).to_have_value("Elm Inc")
    review.get_by_label("seller", exact=True).fill("Elm Incorporated")
    page.keyboard.press("Tab")
    expect(statuses).to_have_text(["Confirmed", "Failed", "Corrected", *["Not checked"] * 3])

    # After a reload the update goes on. The model has the confirmed row to go by.
    context = page.context
    page.close()
    page = app("batch", ELM, *OTHERS, context=context)
    page.wait_for_function("() => scriptedModel.requests.length === 4")
    expect(page.get_by_text("Finished")).to_be_visible()
    *_, shown, answered = requests(page)[0]["history"]
    assert "Oak Ltd" in json.dumps(shown)
    assert "2026-02-01" in json.dumps(answered)

    page.get_by_label("With confidence and review").check()
    header, *rows = load_workbook(io.BytesIO(downloaded(page, "Export Excel"))).active.values
    confidence = [f"{name} confidence" for name in OAK]
    assert [*header] == [
        "file",
        "text",
        "Nr",
        "Text",
        *OAK,
        "error",
        "review",
        "corrected",
        *confidence,
    ]
    assert [" ".join((row[1] or "").split()) for row in rows] == [
        "Oak Ltd Due 01/02/2026 Net 100.00 Total 120.00",
        "Elm Inc Due 3 March 2026 Total 75.50",
        "",
        "Ash GmbH Pay 30 by 2026-04-05",
        "From: Jürgen <j@example.com> Subject: Invoice =Fir & Co asks for 12.25 by 6 May 2026.",
        "",
    ]
    scan = rows[2][7]
    assert scan.startswith("scan.pdf has no text.")
    bank, day = "Café Müller: 9,90 € bis 07.06.2026", lambda m, d: datetime.datetime(2026, m, d)
    elm = "corrected" if min(rows[1][11:]) >= 0.8 else "to check"
    ash, fir, cafe = ("sure" if min(row[10:]) >= 0.8 else "to check" for row in rows[3:])
    assert [(row[0], *row[2:10]) for row in rows] == [
        ("oak.pdf", None, None, "Oak Ltd", day(2, 1), 120, None, "confirmed", "total, due"),
        ("elm.pdf", None, None, "Elm Incorporated", day(3, 3), 75.5, None, elm, "seller"),
        ("scan.pdf", None, None, None, None, None, scan, "failed", None),
        ("ash.docx", None, None, "Ash GmbH", day(4, 5), 30, None, ash, None),
        ("fir.eml", None, None, "=Fir & Co", day(5, 6), 12.25, None, fir, None),
        (None, "007", bank, "Café Müller", day(6, 7), 9.9, None, cafe, None),
    ]
    # This model gives no probabilities, so a confidence comes from examples. A correction has none.
    assert (rows[0][10:], rows[1][10]) == ((None, None, None), None)

    press(page, "Save fields…")
    page.keyboard.type("Bills")
    page.keyboard.press("Enter")
    expect(page.get_by_text("“Bills” is saved, with 1 example")).to_be_visible()
    page.get_by_role("link", name="Extract").click()
    press(page, "Python")
    expect(page.locator(".code pre")).to_contain_text("extract(text, schema, examples=examples)")
    press(page, "Saved")
    exported = downloaded(page, "Export Bills")
    assert json.loads(exported)["examples"][0]["value"] == bill("Oak Ltd", "2026-02-01", 120)
    press(page, "Delete Bills")
    expect(page.get_by_role("listitem")).to_have_count(0)
    upload(page.locator("#set-file"), bills_json=exported)
    expect(page.get_by_role("listitem")).to_contain_text("Bills1 example")


@pytest.mark.slow
def test_a_workbook_s_failed_row_is_filled_in_by_hand_and_its_fields_serve_again(app):
    fields = {
        "who": {"type": "string"},
        "kind": {"type": "string", "enum": ["big", "small"]},
        "note": {"type": ["string", "null"]},
    }
    book = xlsx(Long=[["n"], [1], [2], [3]], Notes=[["id", "text"], ["007", "Ada wrote"]])
    page = app("batch", default=Fail("NotReadableError", "An unsafe response."))
    define(page, {"type": "object", "properties": fields, "required": [*fields]})
    upload(page.locator("#batch-drop input"), book_xlsx=book)
    page.get_by_label("Sheet").select_option("Notes")
    expect(page.locator("td.chosen")).to_have_text(["Ada wrote"])
    press(page, "Start")
    expect(page.locator(".results .badge")).to_have_text("Failed")

    review = page.get_by_role("group", name="Review")
    press(review, "Confirm row")
    expect(review.get_by_text("This field needs a value")).to_be_visible()
    expect(review.get_by_label("kind", exact=True)).to_be_focused()
    review.get_by_label("kind", exact=True).select_option("small")
    review.get_by_label("who", exact=True).focus()
    review.get_by_label("Source").focus()
    for key in ("x", "Control+Home", *["Shift+ArrowRight"] * 4, "Enter"):
        page.keyboard.press(key)
    expect(review.get_by_label("who", exact=True)).to_have_value("Ada")
    expect(review.get_by_label("Source")).to_have_value("Ada wrote")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".results .badge")).to_have_text("Confirmed")
    record = {"who": "Ada", "kind": "small", "note": None}
    exported = json.loads(downloaded(page, "Export JSON Lines"))
    assert exported == {"id": "007", "text": "Ada wrote", **record, "error": None}

    press(page, "Save fields…")
    page.keyboard.type("People\n")
    press(page, "Close")
    page.reload()
    press(page, "Start over")
    press(page, "Discard")
    press(page, "Saved")
    press(page, "Use People")
    page.reload()
    expect(page.get_by_text("With 1 example from “People”")).to_be_visible()
    press(page, "Start")
    page.wait_for_function("() => scriptedModel.requests.length")
    assert "small" in json.dumps(requests(page)[0]["history"][-1])


@pytest.mark.slow
def test_a_paused_second_run_and_a_broken_table_lose_no_other_row(app):
    ash, wrong = OTHERS[0], {**OTHERS[0], "total": 3}
    page = app("batch", ELM, wrong, Stall())
    page.set_viewport_size({"width": 360, "height": 800})
    define(page, SCHEMA)
    files = {name: FILES[name] for name in ("elm_pdf", "ash_docx")}
    upload(page.locator("#batch-drop input"), **files, cut_json=b'[{"a": 1},')
    press(page, "Start")
    statuses = page.locator(".results .badge")
    expect(statuses).to_have_text(["1 to check", "Failed", "Not checked"])
    expect(page.locator(".results .cause")).to_contain_text("cut.json cannot be read")

    press(page, "Review row 1")
    press(page, "Text")
    marked = ["Elm Inc", "3 March 2026", "75.50"]
    expect(page.get_by_label("Source")).to_have_value("Elm Inc\nDue   3 March 2026\nTotal   75.50")
    expect(page.locator("#review .marks mark")).to_have_text(marked)
    page.get_by_label("Page layout").check()
    expect(page.get_by_label("Source")).to_have_value(re.compile("Total {9}"))
    expect(page.locator("#review .marks mark")).to_have_text(marked)
    press(page, "Confirm row")
    expect(page.get_by_text("Updating 1 row…")).to_be_visible()
    press(page, "Pause")
    expect(page.get_by_text("Paused")).to_be_visible()

    context = page.context
    page.close()
    page = app("batch", ash, context=context)

    def totals():
        lines = downloaded(page, "Export JSON Lines").splitlines()
        return [json.loads(line).get("total") for line in lines]

    assert totals() == [75.5, 3, None]
    press(page, "Resume")
    expect(page.get_by_text("Finished")).to_be_visible()
    assert totals() == [75.5, 30, None]
