"""The examples in the README, the manual and the docstrings run as they are printed."""

import doctest
import importlib
import inspect
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browser.ui.steps import press, say
from browsers import BLANK, BLANK_PAGE, FAST_LINK, Tab, running
from chat_server import ChatServer, says
from embedders_tests import run_manuals_test
from manual import PAGES, examples
from pagelm.testing import Call, language_model_script
from public_names import MODULES, definitions
from sample_files import pdf

# Every other page's Python is run in the scene.
RUN_ELSEWHERE = {
    "README.md": "here",
    "docs/testing.md": "here",
    "docs/development.md": "here",
    "docs/tutorial.md": "test_tutorial.py",
}
# These need a notebook, or a site with more packages. The slow tests make such sites.
NEEDS_ANOTHER_SITE = re.compile(r"%pip |micropip|notebook\.connect|import rules")
# What the model says, where None is a failure, and an expression with its value at the end.
OUTCOMES = {
    "docs/conversations.md": (
        ["Once.", "Noted.", "29.5", "A boat.", "29.53"],
        "box.textContent, reply.output, len(branch.messages), (await store.list())[0].id",
        ("Once.", 29.5, 2, "copy"),
    ),
    "docs/sessions.md": ([None, "Booked."], "reply.text", "Booked."),
    "docs/schemas.md": ([], "item.name, item.price", ("tea", 3.0)),
    "docs/questions.md": (
        ["12.50", "12.50"],
        "answer.text, chat.citations_of(-1)[0].page",
        ("12.50", 1),
    ),
    "docs/tasks.md": ([], "change.replacement", "Café"),
    "docs/tools.md": ([], "chat.messages[2].parts[0].value", "Note 3 is deleted."),
}
DOCSTRINGS = {
    name: found
    for name, value in ({m: importlib.import_module(m) for m in MODULES} | definitions()).items()
    if (found := doctest.DocTestParser().get_examples(inspect.getdoc(value) or ""))
    and not NEEDS_ANOTHER_SITE.search("".join(each.source for each in found))
}
# Chromium has no Translator or Proofreader, and its Summarizer only echoes.
TASK_APIS = """
globalThis.Translator = globalThis.Summarizer = class {
  static availability = async () => "downloadable";
  static create = async () => ({ destroy() {} });
};
globalThis.Proofreader = class {
  static availability = async () => "available";
  static create = async () => ({
    proofread: async (text) => ({ correctedInput: text.replace("Cafe", "Café") }),
    destroy() {},
  });
};"""


@pytest.fixture(scope="module")
def play(browser_with, site_url):
    """Runs examples in one page, with a stand-in for the model server that they name."""
    with browser_with(()).new_context() as context, running(ChatServer()) as server:
        context.add_init_script(FAST_LINK)
        context.add_init_script(language_model_script(default="Ok.") + TASK_APIS)
        tab = Tab(context.new_page(), site_url)
        tab.page.goto(site_url + BLANK)
        tab.run(Path(__file__).with_name("manual_scene.py").read_text(encoding="utf-8"))
        tab.run("await set_up(invoice)", invoice=list(pdf([["Total", "12.50"]])))

        def play(sources, replies=()):
            server.replies += [says("Ok.")] * len(sources)
            sources = [re.sub(r"http://[\w.]+:\d+/v1", server.url, each) for each in sources]
            return tab.run("await play(sources, replies)", sources=sources, replies=replies)

        yield play


def python_of(page):
    return [each for each in examples(page, "python") if not NEEDS_ANOTHER_SITE.search(each)]


def case(name, source):
    """Reading a PDF starts a second Python."""
    return pytest.param(name, marks=[pytest.mark.slow] if "invoice.pdf" in source else [])


@pytest.mark.parametrize(
    "page",
    [case(p, "".join(python_of(p))) for p in PAGES if p not in RUN_ELSEWHERE and python_of(p)],
)
def test_the_python_of_a_page(play, page):
    replies, expression, value = OUTCOMES.get(page, ([], "None", None))
    assert play([*python_of(page), expression], replies)[-1]["value"] == repr(value)


def test_the_printed_evidence(play):
    printed = [each["printed"] for each in play(examples("docs/evidence.md", "python"))]
    assert "".join(printed) == "".join(examples("docs/evidence.md", "text"))


@pytest.mark.parametrize(
    "name", [case(n, "".join(each.source for each in lines)) for n, lines in DOCSTRINGS.items()]
)
def test_the_example_of_a_docstring(play, name):
    lines = DOCSTRINGS[name]
    outcomes = zip(lines, play([line.source for line in lines]), strict=True)
    shown = [(line.want.strip(), outcome["value"]) for line, outcome in outcomes if line.want]
    assert [(want, value) for want, value in shown if want != value] == []


def test_the_readme_s_python(open_page):
    replies = [
        {"vendor": "Harbour Cafe", "total": 12.5},
        Call("delete_note", {"note_id": 3}),
        "Done.",
    ]
    tab = open_page(init_script=language_model_script(*replies, availability="downloadable"))
    for source in examples("README.md", "python"):
        tab.run(source)
    shown = "[repr(found.output), found.spans, chat.messages[2].parts[0].value, reply.text]"
    assert tab.run(shown) == [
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


def test_the_tests_in_the_manual_pass(tmp_path):
    run_manuals_test(tmp_path, "test_the_cook_answers")
    defined = {}
    for source in examples("docs/testing.md", "python"):
        exec(source, defined)
    with ThreadPoolExecutor() as threads:  # Playwright's event loop is running in this one
        threads.submit(defined["test_a_broken_stream_does_not_pay_twice"]).result()
        threads.submit(defined["test_a_double_charge_is_for_billing"]).result()


@pytest.mark.slow
def test_the_browser_test_in_the_manual_passes(open_page):
    defined = {}
    exec(examples("docs/development.md", "python")[0], defined)
    defined["test_formats_are_checked"](open_page)


@pytest.mark.slow
@pytest.mark.parametrize("markup", examples("docs/components.md", "html")[1:], ids=["py", "boot"])
def test_the_pages_that_start_python(new_context, server, markup):
    server.site["own.html"] = BLANK_PAGE + markup.encode()
    page = new_context().new_page()
    page.add_init_script(language_model_script())
    with page.expect_console_message(lambda line: "availability='available'" in line.text):
        page.goto(server.url + "own.html")


@pytest.mark.slow
def test_the_components_in_html(open_page, server):
    (markup, *_), (tools,) = (examples("docs/components.md", kind) for kind in ("html", "js"))
    server.site["own.html"] = BLANK_PAGE + markup.replace("/pagelm/", "/").encode()
    replies = Call("book_table", {"guests": 2}), "Done.", {"name": "Ada", "guests": 4}
    page = open_page("own.html", init_script=language_model_script(*replies), boot=False).page
    page.evaluate(f"() => {{ {tools} }}")
    say(page, "A table for two")
    with page.expect_console_message(lambda line: line.text == "Done."):
        press(page, "Approve")
    expect(page.locator(".call summary")).to_contain_text("Booked for 2.")
    page.get_by_label("Text", exact=True).fill("Four of us, for Ada")
    with page.expect_console_message(lambda line: line.text == "{name: Ada, guests: 4}"):
        press(page, "Extract")
