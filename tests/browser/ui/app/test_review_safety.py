"""An action lands on what the user saw, and nothing that they have typed is lost."""

import csv
import io
import json

import pytest
from playwright.sync_api import expect

from browser.ui.steps import button, define, downloaded, press, release, upload
from pagelm.testing import Fail, Stall

SCHEMA = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "day": {"type": "string", "format": "date"}},
    "required": ["name", "day"],
}
NAMES = ("Ada", "Bob", "Cy")
PEOPLE = [{"name": name, "day": "2026-03-01"} for name in NAMES]
REFUSAL = Fail("NotReadableError", "An unsafe response.")
UNCHECKED = "Not checked"


def started(app, *replies, default=None):
    page = app("batch", *replies, default=default or Stall())
    define(page, SCHEMA)
    texts = "text\n" + "".join(f"{name} Lee came on 1 March 2026\n" for name in NAMES)
    upload(page.locator("#batch-drop input"), people_csv=texts.encode())
    press(page, "Start")
    expect(page.get_by_text("Finished")).to_be_visible()
    press(page, "File order")
    press(page, "Review row 1")
    expect(page.locator("#review-title")).to_contain_text("Row 1")
    return page


def box(page, name):
    return page.get_by_role("group", name="Review").get_by_label(name, exact=True)


def statuses(page):
    return page.locator(".results .badge")


def exported(page, field):
    lines = downloaded(page, "Export JSON Lines").splitlines()
    return [json.loads(line).get(field) for line in lines]


def test_a_double_click_confirms_one_row_and_typing_outlasts_next_export_and_a_reload(app):
    page = started(app, *PEOPLE)
    confirm = button(page, "Confirm row")
    confirm.click()
    expect(box(page, "name")).to_have_value("Bob")
    confirm.dispatch_event("click", {"detail": 2})
    expect(page.get_by_text("The row that you confirmed needed no change.")).to_be_visible()
    expect(statuses(page)).to_have_text(["Confirmed", UNCHECKED, UNCHECKED])
    press(page, "Undo the confirmation of row 1")
    expect(box(page, "name")).to_have_value("Ada")
    expect(statuses(page)).to_have_text([UNCHECKED] * 3)

    press(page, "Next row")
    expect(box(page, "name")).to_have_value("Bob")
    box(page, "day").fill("04/05/2026")
    for action in ("Next row", "Export CSV", "Review row 3"):
        press(page, action)
        expect(button(page, "4 May 2026")).to_be_focused()
    box(page, "name").fill("Bob Le")
    page.reload()
    expect(box(page, "day")).to_have_value("04/05/2026")
    expect(box(page, "name")).to_have_value("Bob Le")
    press(page, "Next row")
    press(page, "4 May 2026")
    assert exported(page, "day") == ["2026-03-01", "2026-05-04", "2026-03-01"]
    assert exported(page, "name") == ["Ada", "Bob Le", "Cy"]


@pytest.mark.slow
def test_an_update_waits_for_what_is_being_typed_and_shows_what_it_changed(app):
    ada, bob, cy = ({**each, "name": f"{each['name']} Lee"} for each in PEOPLE)
    page = started(app, ada, *PEOPLE[1:], [Stall(), json.dumps(bob)], cy)
    press(page, "Confirm row")
    expect(box(page, "name")).to_have_value("Bob")
    box(page, "day").fill("2026-03-0")
    page.wait_for_function("() => scriptedModel.requests.length === 4")
    release(page)
    expect(page.get_by_role("cell", name="Cy Lee", exact=True)).to_be_visible()
    expect(box(page, "day")).to_have_value("2026-03-0")
    expect(box(page, "name")).to_have_value("Bob")

    # The click is on its way as the update is drawn.
    page.evaluate("""() => new MutationObserver((_, observer) => {
        observer.disconnect();
        setTimeout(() => document.querySelector("[data-click=confirm]").click());
    }).observe(document.querySelector("#review-note-0"), { childList: true })""")
    page.keyboard.type("9\n")
    expect(box(page, "name")).to_have_value("Bob Lee")
    expect(page.locator("#review-note-0")).to_contain_text("Updated")
    expect(page.get_by_role("alert")).to_contain_text("have just been updated")
    expect(page.get_by_text("1 confirmed")).to_be_visible()
    assert exported(page, "day")[1] == "2026-03-09"


@pytest.mark.slow
def test_a_refused_confirmation_and_a_failed_run_hide_no_values(app):
    page = started(app, REFUSAL, *PEOPLE[1:], PEOPLE[0], default=REFUSAL)
    press(page, "Confirm row")
    expect(page.get_by_text("This field needs a value")).to_be_visible()
    press(page, "Retry failed rows")
    expect(box(page, "name")).to_have_value("Ada")
    expect(page.get_by_text("This field needs a value")).to_have_count(0)
    press(page, "Run the rest again")
    expect(page.locator(".results").get_by_text("The latest run failed")).to_have_count(3)
    assert exported(page, "name") == [*NAMES]


@pytest.mark.slow
def test_the_items_of_a_list_are_corrected_added_and_removed(app):
    fields = {"what": {"type": "string"}, "price": {"type": "number"}}
    items = {
        "type": "array",
        "items": {"type": "object", "properties": fields, "required": [*fields]},
    }
    found = [{"what": "Tea", "price": 9}, {"what": "Total", "price": 6.5}]
    page = app("batch", {"shop": "Oak", "items": found})
    define(page, {"type": "object", "properties": {"shop": {"type": "string"}, "items": items}})
    upload(page.locator("#batch-drop input"), bill_txt=b"Oak: Tea 2.50, Jam 4.00, Total 6.50")
    press(page, "Start")
    expect(statuses(page)).to_have_text("1 to check")
    expect(box(page, "price")).to_have_accessible_description("Not in the text")
    box(page, "price").fill("2.50")
    page.get_by_role("cell", name="Total", exact=True).click()
    expect(box(page, "what")).to_be_focused()
    expect(box(page, "price")).to_have_value("6.50")
    press(page, "Remove this record")
    expect(button(page, "Restore this record")).to_be_visible()
    press(page, "Add a record")
    expect(box(page, "what")).to_be_focused()
    page.keyboard.type("Jam")
    press(page, "Confirm row")
    expect(page.get_by_text("This field needs a value")).to_be_visible()
    expect(box(page, "price")).to_be_focused()
    page.keyboard.type("4")
    page.keyboard.press("Control+Enter")
    expect(statuses(page)).to_have_text("Confirmed")
    page.reload()
    rows = csv.DictReader(io.StringIO(downloaded(page, "Export CSV").decode("utf-8-sig")))
    assert [(row["shop"], row["items.what"], row["items.price"]) for row in rows] == [
        ("Oak", "Tea", "2.5"),
        ("Oak", "Jam", "4"),
    ]
