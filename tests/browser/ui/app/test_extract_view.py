"""Whatever the visitor does in Extract, their own texts, documents and fields are not lost."""

import json

import pytest
from playwright.sync_api import expect

from browser.ui.steps import button, paste, press, upload
from sample_files import pdf_writer, saved

CLIPBOARD = {"permissions": ["clipboard-write"]}


def box(page):
    return page.locator("section#extract").get_by_label("Text", exact=True)


def name(page, number):
    return page.get_by_label(f"Name of field {number}")


@pytest.mark.slow
def test_an_edited_sample_a_paste_and_a_second_tab_take_nothing_away(app):
    first = app("extract", browser_options=CLIPBOARD, default="{}")
    second = app("extract", context=first.context, default="{}")
    first.bring_to_front()
    box(first).click()
    paste(box(first), "One line")
    expect(box(first)).to_have_value("One line")
    press(first, "Invoice")
    box(first).fill("An edited sample")
    press(first, "Receipt")
    for text in ("An edited sample", "One line", "An edited sample"):
        press(first, "Back to mine")
        expect(box(first)).to_have_value(text)

    name(first, 2).fill("shop")
    first.get_by_label("Type of field 3").select_option("choice")
    press(second, "Invoice")
    first.reload()
    for page in (first, second):
        if page is second:
            press(page, "Back to mine")
        expect(name(page, 1)).to_have_value("shop")
        expect(name(page, 2)).to_have_value("shop")
        expect(page.get_by_label("Type of field 3")).to_have_value("choice")
        expect(page.locator("#schema").get_by_role("alert")).to_contain_text("Two fields")


@pytest.mark.slow
def test_typing_while_python_starts_loses_neither_kept_text(app):
    page, held = app("extract"), []
    box(page).fill("First")
    press(page, "Invoice")
    box(page).fill("Second")
    page.route("**/pyscript/core.js", lambda route: held.append(route))
    with page.expect_request("**/pyscript/core.js"):
        page.reload(wait_until="commit")
    box(page).fill("Third")
    page.unroute_all()
    for text in ("Second", "First", "Third"):
        press(page, "Back to mine")
        expect(box(page)).to_have_value(text)


@pytest.mark.slow
def test_a_locked_pdf_takes_the_place_of_a_text_and_its_pages_outlast_a_reload(app):
    page = app("extract")
    writer = pdf_writer([["Harbour Cafe"]])
    writer.encrypt("1815")
    box(page).fill("Typed")
    upload(page.locator("section#extract #picker"), bill_pdf=saved(writer.write))

    def unlock():
        page.get_by_label("Password of bill.pdf").fill("1815")
        press(page, "Open")
        expect(page.get_by_alt_text("Page 1 of bill.pdf")).to_be_visible()

    unlock()
    press(page, "Invoice")
    page.reload()
    press(page, "Back to mine")
    unlock()
    press(page, "Back to mine")
    expect(box(page)).to_have_value("Typed")
    expect(button(page, "Page")).to_have_count(0)
    assert "1815" not in page.evaluate("Object.values({...localStorage, ...sessionStorage})")


@pytest.mark.slow
def test_a_new_field_wipes_no_found_record(app):
    page = app("extract", json.dumps([{"shop": "Oak"}, {"shop": "Elm"}]))
    for _ in range(3):
        press(page, "Remove field 2")
    box(page).fill("We went to Oak, and then to Elm.")
    page.get_by_label("Find every such record").check()
    press(page, "Extract")
    expect(button(page, "Copy JSON")).to_be_visible()
    press(page, "+ Add a field")
    page.keyboard.type("town")
    expect(page.locator("#verdict")).to_have_text("2 recordsThe fields have changed")
    expect(page.locator(".value")).to_have_text(["Oak", "Elm"])
