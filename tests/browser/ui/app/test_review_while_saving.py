"""A user goes on while the last change is still being stored, and none of it is undone."""

import json
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from browser.ui.steps import button, define, press, press_at_once, requests, upload
from pagelm.testing import Stall

FIELDS = {"name": {"type": "string"}, "town": {"type": "string"}}
PEOPLE = [{"name": name, "town": "Oslo"} for name in ("Ada", "Bob", "Cy")]
# Every later transaction waits for this one, which lasts as long as it keeps asking.
HOLD = """async () => {
  const opening = indexedDB.open("pagelm-app");
  await new Promise((resolve) => (opening.onsuccess = resolve));
  const table = opening.result.transaction("results", "readwrite").objectStore("results");
  const ask = () => window.isStorageHeld && (table.count().onsuccess = ask);
  window.isStorageHeld = true;
  ask();
  opening.result.close();
}"""


@contextmanager
def storage_held(page):
    page.evaluate(HOLD)
    yield
    page.evaluate("isStorageHeld = false")


def box(page, name):
    return page.get_by_role("group", name="Review").get_by_label(name, exact=True)


@pytest.fixture
def page(app):
    page = app("batch", *PEOPLE, default=Stall())
    define(page, {"type": "object", "properties": FIELDS, "required": [*FIELDS]})
    upload(page.locator("#batch-drop input"), a_csv=b"text\nAda of Oslo\nBob of Oslo\nCy of Oslo\n")
    press(page, "Start")
    expect(page.locator(".results .badge")).to_have_text(["Not checked"] * 3)
    press(page, "File order")
    press(page, "Review row 1")
    expect(box(page, "name")).to_be_focused()
    return page


def test_a_row_chosen_after_confirming_stays_open(page):
    with storage_held(page):
        press(page, "Confirm row")
        press(page, "Review row 3")
    expect(page.locator(".results .badge")).to_have_text(
        ["Confirmed", "Not checked", "Not checked"]
    )
    expect(button(page, "Review row 3")).to_have_attribute("aria-current", "true")
    expect(box(page, "name")).to_have_value("Cy")

    press_at_once(page, "Confirm row", "Review row 2")
    expect(page.locator(".results .badge")).to_have_text(["Confirmed", "Not checked", "Confirmed"])


@pytest.mark.slow
def test_every_key_lands_in_its_box_and_stays(page):
    with storage_held(page):
        box(page, "name").fill("Ada L")
        page.keyboard.type("\n, Norway")
        box(page, "name").press("End")
        page.keyboard.type("ovelace")
    expect(page.locator(".results .corrected")).to_have_count(2)
    expect(box(page, "name")).to_have_value("Ada Lovelace")
    assert ", Norway" in box(page, "town").input_value()
    expect(box(page, "name")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".results .corrected").first).to_have_text("Ada Lovelace")


@pytest.mark.slow
def test_an_export_and_a_second_run_have_the_last_changes(page):
    with page.expect_download() as download, storage_held(page):
        box(page, "name").fill("Ada Lovelace")
        box(page, "town").fill("London")
        press(page, "Export JSON Lines")
    first = json.loads(download.value.path().read_bytes().splitlines()[0])
    assert (first["name"], first["town"]) == ("Ada Lovelace", "London")

    press(page, "Confirm row")
    expect(box(page, "name")).to_have_value("Bob")
    page.wait_for_function("() => scriptedModel.requests.length > 3")
    with storage_held(page):
        box(page, "name").fill("Bob King")
        box(page, "town").fill("Ockham")
        press(page, "Confirm row")
        press(page, "Run the rest again")
    page.wait_for_function("() => scriptedModel.requests.length > 4")
    asked = requests(page)[4]
    assert "Cy of Oslo" in asked["text"]
    assert "Ockham" in json.dumps(asked["history"])
