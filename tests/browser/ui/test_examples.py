import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browser.ui.steps import button, press, say
from pagelm.testing import Call, Stall


@pytest.mark.slow
def test_the_plain_html_page(visit):
    page = visit("examples/embed.html", {"name": "Ada", "guests": 4}, "Soup.").page
    page.get_by_label("Text", exact=True).fill("Four of us, for Ada")
    press(page, "Extract")
    expect(page.locator("output")).to_have_text("A table for 4, in the name of Ada.")
    say(page, "What is good today?")
    expect(page.get_by_role("log")).to_contain_text("Soup.")


@pytest.mark.slow
def test_the_pyscript_page_needs_only_the_wheel(visit):
    replies = Call("add_item", {"name": "milk"}), "Added.", Call("clear_list"), ["Clear", Stall()]
    page = visit("examples/pyscript.html", *replies).page
    say(page, "We need milk")
    expect(page.locator("#list")).to_have_text("milk")
    expect(button(page, "Send")).to_have_css("background-color", "rgb(13, 107, 94)")
    say(page, "Start again")
    press(page, "Approve")
    expect(page.locator("#draft")).to_have_text("Clear")
    expect(page.locator("#list")).to_have_text("The list is empty.")
    page.evaluate("() => document.querySelector('#box').remove()")
    page.wait_for_function("() => scriptedModel.aborted === 1 && scriptedModel.liveSessions === 0")
    fetched = page.evaluate("performance.getEntriesByType('resource').map((each) => each.name)")
    assert not [url for url in fetched if "/ui/" in url or url.endswith("pagelm.js")]

    page.reload()  # From now on PyScript asks for the wheel in another way.
    expect(button(page, "Send")).to_be_enabled()


@pytest.mark.slow
def test_the_plain_pyodide_page(visit):
    reply = {"name": "Ada Lovelace", "born": 1815}
    page = visit("examples/pyodide.html", reply, availability="downloadable").page
    press(page, "Download a model (a few GB) and extract")
    expect(page.get_by_role("status")).to_have_text("Person(name='Ada Lovelace', born=1815)")
    expect(button(page, "Extract")).to_be_enabled()


def test_the_python_in_the_manual(embed):
    manual = (Path(__file__).parents[3] / "docs/components.md").read_text(encoding="utf-8")
    tab = embed('<div id="box"></div>', Call("book_table", {"guests": 2}), "Done.")
    tab.run(re.search("```python\n(.*?)```", manual, re.DOTALL)[1])
    expect(tab.page.locator("pagelm-extract dt")).to_have_text(["name", "guests"])
    say(tab.page, "A table for two")
    press(tab.page, "Approve")
    expect(tab.page.locator(".call summary")).to_contain_text("Booked for 2.")
