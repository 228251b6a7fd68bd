"""The wheel in somebody's own Pyodide, and the site's interpreter in their PyScript page."""

import json

import pytest
from playwright.sync_api import expect

ASK = """
import js, pagelm
from pagelm._browser.host import site_url
model = pagelm.get_model()
await model.load()
reply = await model.prompt("ahoy")
valid = pagelm.Schema({"type": "string", "format": "hostname"}).is_valid("no spaces")
js.document.title = f"{'ahoy' in reply.text} {valid} {site_url()}"
"""


def pyscript_page(config, source):
    core = '<!doctype html><script type="module" src="pyscript/core.js"></script>'
    return f"{core}<script type='py' config='{config}'>{source}</script>".encode()


@pytest.fixture
def wheel(server):
    return next(name for name in server.site if name.startswith("pagelm-"))


@pytest.mark.slow
def test_the_wheel_alone_is_enough_in_stock_pyodide(open_page, server, wheel):
    stock = next(
        name for name in server.site if name.startswith("static/") and name.endswith("/pyodide.mjs")
    )
    page = open_page(boot=False).page
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.evaluate(
        """async ([stock, wheel]) => {
          globalThis.python = await (await import(stock)).loadPyodide({ packages: ["micropip"] });
          await python.pyimport("micropip").install(wheel);
        }""",
        [server.url + stock, server.url + wheel],
    )
    page.evaluate("(source) => python.runPythonAsync(source)", ASK)

    assert page.title() == f"True False {server.url}"
    distribution = (server.url + stock.rpartition("/")[0], server.url + wheel, "data:")
    assert [url for url in requested if not url.startswith(distribution)] == []


@pytest.mark.slow
def test_the_wheel_may_be_listed_for_an_interpreter_that_has_it(open_page, server, wheel):
    config = json.dumps({"interpreter": "./interpreter.js", "packages": [f"./{wheel}"]})
    server.site["listed.html"] = pyscript_page(config, "import js; js.document.title = 'ran'")
    tab = open_page("listed.html", boot=False)
    expect(tab.page).to_have_title("ran")

    tab.run(ASK)
    assert tab.page.title() == f"True False {server.url}"


@pytest.mark.slow
def test_pyscript_and_boot_share_the_sites_interpreter(open_page, server):
    # On the second load, PyScript asks for the packages in another way.
    config = json.dumps({"interpreter": "./interpreter.js", "packages": ["annotated-types"]})
    server.site["own.html"] = pyscript_page(
        config, "import js; mine = 7; js.document.title = 'ran'"
    )
    tab = open_page("own.html", boot=False)
    for _ in range(2):
        expect(tab.page).to_have_title("ran")
        assert tab.run("import importlib.metadata as m; m.version('annotated-types') and mine") == 7
        tab.reload()
