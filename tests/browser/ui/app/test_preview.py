"""The preview of a table that does not settle how it is read."""

import pytest
from playwright.sync_api import expect

from browser.ui.steps import upload


@pytest.mark.slow
def test_a_title_is_left_out_and_doubtful_quotes_are_asked_about(app):
    page = app("batch")
    table = 'Bestand, März\nNr\tWare\n1\t"Big screen\n2\tCable\n3\tabout 24"\n'
    upload(page.locator("#batch-drop input"), stock_tsv=table.encode("cp1252"))
    expect(page.get_by_role("alert")).to_contain_text("the quote on line 3 may open a cell")
    page.get_by_label("Quotes").select_option("Are ordinary text")
    expect(page.locator("td.chosen")).to_have_text(['"Big screen', "Cable", 'about 24"'])
    expect(page.locator(".left-out pre")).to_have_text("Bestand, März")
