"""What both elements have in common: their life cycle, their model and their looks."""

import pytest
from playwright.sync_api import expect

from browser.ui.steps import button, heard, press, release, requests, say
from browsers import PythonError
from pagelm.testing import Stall

CHAT = "<pagelm-chat></pagelm-chat>"
EXTRACT = """<pagelm-extract schema='{"type": "object"}'></pagelm-extract>"""
VIEWS_ALIVE = """
    import asyncio, gc
    from pagelm.ui._base.view import View
    await asyncio.sleep(0)
    gc.collect()
    sum(issubclass(type(each), View) for each in gc.get_objects())
"""


def test_elements_share_one_model(embed):
    page = embed(CHAT + EXTRACT, "Unused", availability="downloadable").page
    expect(button(page, "Load built-in model")).to_have_count(2)
    button(page, "Load built-in model").first.click()
    expect(page.get_by_text("Ready, in your browser")).to_have_count(2)


def test_removal_aborts_and_frees_everything(embed):
    tab = embed(CHAT + EXTRACT, ["Chat", Stall()], ['{"a": "Record', Stall()], "Back")
    page = tab.page
    say(page, "Go")
    expect(page.locator("#draft")).to_have_text("Chat")
    page.get_by_label("Text", exact=True).fill("Go")
    press(page, "Extract")
    expect(page.locator(".value")).to_have_text("Record")
    assert tab.run(VIEWS_ALIVE) > 0
    page.evaluate(
        "(window.chat = document.querySelector('pagelm-chat')).parentNode.replaceChildren()"
    )
    page.wait_for_function("() => scriptedModel.aborted === 2 && scriptedModel.liveSessions === 0")
    assert tab.run(VIEWS_ALIVE) == 0

    page.evaluate("() => document.body.append(chat)")
    say(page, "Again")
    expect(page.locator("#history :is(.bubble, .prose)")).to_have_text(["Again", "Back"])


@pytest.mark.slow
def test_moving_one_element_and_removing_another_leave_its_turn_running(embed):
    page = embed(CHAT + EXTRACT, ["Still", Stall(), " here"]).page
    say(page, "Go")
    expect(page.locator("#draft")).to_have_text("Still")
    page.evaluate("() => document.querySelector('pagelm-extract').remove()")
    page.evaluate("() => document.body.append(document.querySelector('pagelm-chat'))")
    release(page)
    assert heard(page, 1)[0]["text"] == "Still here"


@pytest.mark.slow
def test_a_component_that_is_put_back_keeps_its_options_until_it_is_removed(embed):
    tab = embed("", "Aye")
    tab.run("""
        import js
        from pagelm.ui import Chat
        chat = Chat(system="Talk like a pirate").mount("main")
        chat.element.remove()
    """)
    tab.run("js.document.body.append(chat.element)")
    say(tab.page, "Hello")
    heard(tab.page, 1)
    assert requests(tab.page)[0]["system"] == "Talk like a pirate"
    tab.run("chat.remove()")
    expect(tab.page.locator("pagelm-chat")).to_have_count(0)
    assert tab.run(VIEWS_ALIVE) == 0


@pytest.mark.slow
def test_variables_theme_an_element_and_the_page_cannot_break_it(embed):
    centred = '<p style="display:grid; place-items:center">{}<p style="display:flex">{}'
    style = "<style>main { --pagelm-accent: rgb(1, 2, 3) } button { display: none }</style>"
    page = embed(style + centred.format(EXTRACT, CHAT), "Unused").page
    expect(button(page, "Send")).to_have_css("background-color", "rgb(1, 2, 3)")
    expect(button(page, "Extract")).to_be_enabled()
    page.set_viewport_size({"width": 360, "height": 700})
    for name in ("pagelm-chat", "pagelm-extract"):
        assert page.locator(name).bounding_box()["width"] == 344


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ('Chat().mount("#nowhere")', "No element matches '#nowhere'"),
        ("Chat(tools=[lambda: 1])", "cannot name a tool"),
    ],
)
def test_a_mistake_in_python_raises_where_it_is_made(embed, source, cause):
    with pytest.raises(PythonError, match=cause):
        embed("", "Unused").run(f"from pagelm.ui import Chat\n{source}")
