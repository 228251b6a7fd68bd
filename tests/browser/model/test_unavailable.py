"""Each reason for having no model is named, with what to do about it."""

import re

import pytest

from browsers import BLANK, BLANK_PAGE, Tab
from pagelm.testing import language_model_script

ASK = """
import pagelm
model = pagelm.get_model(**globals().get("options", {}))
found = await model.probe()
try:
    await model.load()
except pagelm.UnavailableError as error:
    said = str(error)
assert (found.availability, found.reason) == ("unavailable", said)
said
"""


def test_no_api(open_page):
    tab = open_page(init_script="delete globalThis.LanguageModel")
    assert re.search("no LanguageModel API.*fallback=True", tab.run(ASK))


@pytest.mark.slow
def test_an_unsupported_language(open_page):
    tab = open_page()
    assert re.search("language.*languages=", tab.run(ASK, options={"languages": ["fr"]}))
    assert re.search("language.*languages=", tab.run(ASK, options={"languages": ["not a tag"]}))


@pytest.mark.slow
def test_an_ineligible_device(open_page):
    tab = open_page(init_script=language_model_script(availability="unavailable"))
    assert re.search("not eligible.*fallback=True", tab.run(ASK))


def test_a_missing_gesture(open_page, server):
    # Playwright's evaluate() counts as a gesture, so the page has to ask by itself.
    server.site["no-gesture.html"] = (
        BLANK_PAGE + b'<script type="module" src="no-gesture.js"></script>'
    )
    server.site["no-gesture.js"] = b"""
        import { boot } from "./pagelm.js";
        const load = "import pagelm; await pagelm.get_model().load()";
        (await boot()).runPythonAsync(load).catch((error) => console.info(error.message));
    """
    page = open_page(boot=False).page
    with page.expect_console_message(lambda message: "UnavailableError" in message.text) as said:
        page.goto(server.url + "no-gesture.html")
    assert re.search("needs a user gesture.*from a click", said.value.text)


@pytest.mark.slow
def test_a_worker(open_page, server):
    server.site["worker.js"] = b"""
        import { boot } from "./pagelm.js";
        onmessage = ({ data }) => boot().then((python) => python.runPythonAsync(data))
          .then(postMessage, (error) => postMessage(String(error)));
    """
    said = open_page(boot=False).page.evaluate(
        """(source) => new Promise((resolve) => {
          const worker = new Worker("worker.js", { type: "module" });
          worker.onmessage = ({ data }) => resolve(data);
          worker.onerror = ({ message }) => resolve(message);
          worker.postMessage(source);
        })""",
        ASK,
    )
    assert re.match("LanguageModel does not exist in a worker.*main thread", said)


@pytest.mark.slow
def test_a_frame_without_permission(open_page, server):
    frame = f"<iframe src={BLANK} allow=\"language-model 'none'\"></iframe>"
    server.site["framing.html"] = BLANK_PAGE + frame.encode()
    page = open_page("framing.html", boot=False).page
    assert re.search('frame.*allow="language-model"', Tab(page.frames[1], server.url).run(ASK))


@pytest.mark.slow
def test_an_insecure_origin(new_context, site_url):
    origin, context = "http://pagelm.test/", new_context()

    def from_loopback(route):
        route.fulfill(response=route.fetch(url=route.request.url.replace(origin, site_url)))

    context.route(origin + "**", from_loopback)
    page = context.new_page()
    page.goto(origin + BLANK)
    assert re.search("insecure.*HTTPS", Tab(page, origin).run(ASK))
