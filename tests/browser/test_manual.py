"""The examples in the README and the manual run as they are printed."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from browsers import BLANK_PAGE
from manual import examples
from pagelm.testing import Call, language_model_script


def test_the_readme_s_python(open_page):
    replies = [
        {"vendor": "Harbour Cafe", "total": 12.5},
        Call("delete_note", {"note_id": 3}),
        "Done.",
    ]
    tab = open_page(init_script=language_model_script(*replies, availability="downloadable"))
    for source in examples("README.md", "python"):
        tab.run(source)
    assert tab.run("[repr(bill), spans, chat.messages[2].parts[0].value, reply.text]") == [
        "Bill(vendor='Harbour Cafe', total=12.5)",
        {"/vendor": [0, 12], "/total": [33, 38]},
        "Note 3 is deleted.",
        "Done.",
    ]


@pytest.mark.parametrize(
    ("index", "calls", "fed"),
    [(0, [], "Eggs?"), (1, [Call("minutes_to_boil", {"eggs": 2})], "minutes_to_boil: 7")],
)
def test_the_readme_s_pages(open_page, server, index, calls, fed):
    server.site["readme.html"] = BLANK_PAGE + examples("README.md", "html")[index].encode()
    script = language_model_script(*calls, "Seven minutes.")
    page = open_page("readme.html", init_script=script, boot=False).page
    page.get_by_role("textbox").fill("Eggs?")
    page.get_by_role("button", name="Send").click()
    expect(page.locator("pagelm-chat")).to_contain_text("Seven minutes.")
    assert fed in page.evaluate("scriptedModel.requests.at(-1).text")


def test_the_conversation_examples(open_page):
    tab = open_page(
        init_script=language_model_script("Once.", "Noted.", "29.5", "29.53", default="Ok.")
    )
    tab.run("import js, pagelm\nmodel, box = pagelm.get_model(), js.document.body")
    for source in examples("docs/conversations.md", "python"):
        tab.run(source + "\nNone")
    assert tab.run("[box.textContent, reply.output, len(chat.messages), len(branch.messages)]") == [
        "Once.",
        29.5,
        4,
        2,
    ]


def test_the_tests_in_the_manual_pass(new_context, site_url):
    defined = {}
    for source in examples("docs/testing.md", "python"):
        exec(source, defined)
    defined["test_the_cook_answers"](new_context().new_page(), site_url)
    with ThreadPoolExecutor() as threads:  # Playwright's event loop is running in this one
        threads.submit(defined["test_a_broken_stream_does_not_pay_twice"]).result()
        threads.submit(defined["test_a_double_charge_is_for_billing"]).result()
