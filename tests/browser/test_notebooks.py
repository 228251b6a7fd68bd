"""The examples for PyScript's worker, JupyterLite and marimo, each on the real thing."""

import base64
import json
import textwrap
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from browsers import running
from manual import ROOT, examples
from notebook_sites import build_jupyterlite, build_marimo, file_server
from pagelm.testing import language_model_script
from sample_files import pdf

EXAMPLE_SITE = "http://localhost:8000/"
KERNEL_START_MS = 200_000
BILLS = [
    {"vendor": "Harbour Cafe", "total": 12.5},
    {"vendor": "Pier Books", "total": 30},
    {"vendor": "Quay Bakery", "total": 4.2},
]
# One more cell, for what needs no relay. The open model and the classifier are real.
THE_REST = f"""
import base64
await pagelm.notebook.connect()
data = base64.b64decode({base64.b64encode(pdf([["Ada Lovelace"], ["Born", "1815"]]))!r})
document = await pagelm.read_document(data, name="ada.pdf")
small = pagelm.get_model(backend="fallback")
await small.load()
year = {{"type": "object", "properties": {{"born": {{"type": "integer"}}}}, "required": ["born"]}}
born = (await small.extract(document, year))["born"]
await small.load(task="classify")
verdict = await small.classify("I was charged twice", ["billing", "weather"])
store = pagelm.IndexedDBStore("notebook")
await (await model.conversation(id="kept", store=store)).prompt("Hello")
kept = await model.conversation(id="kept", store=pagelm.IndexedDBStore("notebook"))
said = f"The rest: {{born}} {{verdict.label}} {{kept.messages[-1].text}} {{len(bills)}}"
"""


def example(name, site_url):
    source = (ROOT / "web/examples" / name).read_text(encoding="utf-8")
    return source.replace(EXAMPLE_SITE, site_url)


@pytest.fixture
def open_notebook(new_context):
    def open_notebook(site, path):
        server = servers.enter_context(running(file_server(site)))
        page = new_context(viewport={"width": 1100, "height": 1500}).new_page()
        page.add_init_script(language_model_script(*BILLS, "Ahoy."))
        page.goto(f"http://127.0.0.1:{server.server_port}/{path}")
        return page

    with ExitStack() as servers:
        yield open_notebook


def check_outputs(page):
    marks = page.locator("mark[title]")
    expect(marks).to_have_text(["Harbour Cafe", "12.50"], timeout=KERNEL_START_MS)
    expect(page.get_by_text("2 of 2 done")).to_be_visible()
    expect(page.get_by_role("progressbar").first).to_be_visible()
    expect(page.get_by_text("The rest: 1815 billing Ahoy. 2")).to_be_visible(
        timeout=KERNEL_START_MS
    )


@pytest.mark.slow
@pytest.mark.needs_program
def test_jupyterlite(open_notebook, site_url, tmp_path):
    notebook = json.loads(example("jupyterlite.ipynb", site_url))
    first, *_, last = (cell for cell in notebook["cells"] if cell["cell_type"] == "code")
    (in_readme,) = examples("README.md", "py")
    assert in_readme.replace(EXAMPLE_SITE, site_url).startswith("".join(first["source"]))
    notebook["cells"].append(last | {"id": "rest", "source": f"bills = _{THE_REST}said"})

    page = open_notebook(build_jupyterlite(tmp_path, notebook), "lab/index.html?path=example.ipynb")
    expect(page.get_by_text("Python (Pyodide) |")).to_be_visible(timeout=KERNEL_START_MS)
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_role("menuitem", name="Run All Cells", exact=True).click()
    check_outputs(page)


@pytest.mark.slow
@pytest.mark.needs_program
def test_marimo(open_notebook, site_url, tmp_path):
    body = textwrap.indent(f"{THE_REST}said\nreturn\n", "    ")
    cell = f"@app.cell\nasync def _(bills, model, pagelm):{body}\n\nif __name__"
    notebook = example("marimo_notebook.py", site_url).replace("if __name__", cell)
    check_outputs(open_notebook(build_marimo(tmp_path, notebook), "index.html"))


@pytest.mark.parametrize("isolated", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_pyscripts_worker(new_context, site_url, isolated):
    context = new_context()
    context.add_init_script(language_model_script({"name": "Ada Lovelace", "born": 1815}))
    address = site_url + "examples/worker.html"
    if not isolated:
        page_file = ROOT / "web/examples/worker.html"
        context.route(address, lambda route: route.fulfill(path=page_file))
    page = context.new_page()
    page.goto(address)
    page.get_by_role("button", name="Extract", exact=True).click()
    expect(page.get_by_role("status")).to_have_text("Person(name='Ada Lovelace', born=1815)")
    assert page.evaluate("crossOriginIsolated") is isolated
