"""`pagelm build`, hosted under a sub-path by Python's own file server."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from browsers import Tab, report, running, wait_until_kept
from file_host import FileHost, Served
from pagelm._site import build as building
from sample_files import scanned_pdf, written
from static_hosts import PlainHost
from wheels import write_wheel

WORKER_IN_CHARGE = """async () => {
  if (!navigator.serviceWorker.controller)
    await new Promise((done) => (navigator.serviceWorker.oncontrollerchange = done));
}"""
PYDANTIC_KEPT = """async () => {
  const { pydantic } = (await import("./manifest.js")).default;
  while (!(await caches.match(pydantic.url)));
}"""
OWNERS_PAGE = """<!doctype html><script type="module" src="../pyscript/core.js"></script>
<script type="py" src="main.py" config='{"interpreter": "../interpreter.js"}'></script>
<iframe src="OTHER/frame.html"></iframe>"""
OWNERS_PYTHON = "import js, shop; await js.fetch('orders'); js.document.title = shop.NAME"
SITE_CACHES = "async () => (await caches.keys()).filter((name) => name.startsWith('pagelm-site'))"


@pytest.fixture
def host(tmp_path):
    with running(PlainHost(tmp_path)) as host:
        building.build(host.folder, None, report)
        yield host


def visit(page, url):
    page.goto(url)
    expect(page.locator("html[data-ready]")).to_be_attached()
    page.evaluate(WORKER_IN_CHARGE)


def test_the_app_works_from_a_sub_path_and_then_offline(host, new_context):
    context = new_context()
    requested, failed = [], []
    context.on("request", lambda request: requested.append(request.url))
    context.on("response", lambda response: response.ok or failed.append(response.url))
    page = context.new_page()
    host.refused.add("examples/marimo_notebook.py")
    with page.expect_console_message(lambda line: "marimo_notebook.py" in line.text):
        visit(page, host.url)
    assert [url for url in failed if "marimo" not in url] == []
    assert [url for url in requested if not url.startswith((host.url, "blob:", "data:"))] == []
    assert [url for url in requested if "wllama" in url or "pydantic" in url] == []
    Tab(page, host.url).run("import pydantic")
    page.evaluate(PYDANTIC_KEPT)

    host.is_down = True
    context.new_cdp_session(page).send("Network.clearBrowserCache")
    visit(page, host.url + "?offline#chat")
    assert page.evaluate("crossOriginIsolated")
    assert Tab(page, host.url).run("import pydantic; pydantic.TypeAdapter(int).validate_json('3')")


@pytest.mark.slow
def test_the_engines_for_pdfs_and_scans_are_fetched_on_use_and_then_kept(host, new_context):
    page = new_context().new_page()
    visit(page, host.url)
    assert [name for name in host.requested if name.startswith(("pdfium/", "tesseract/"))] == []
    scan = scanned_pdf((written(["Closing balance 912.40"]), b"")).hex()
    read = "import pagelm; await pagelm.read_document(bytes.fromhex(scan))"
    assert Tab(page, host.url).run(read, scan=scan) == "Closing balance 912.40"

    host.is_down = True
    page.context.new_cdp_session(page).send("Network.clearBrowserCache")
    visit(page, host.url + "?offline")
    assert Tab(page, host.url).run(read, scan=scan) == "Closing balance 912.40"


@pytest.mark.slow
def test_the_app_and_the_examples_open_while_the_host_hangs(host, new_context):
    page = new_context().new_page()
    visit(page, host.url)
    page.context.new_cdp_session(page).send("Network.clearBrowserCache")
    host.is_awake.clear()
    try:
        visit(page, host.url)
        host.is_down = True
    finally:
        host.is_awake.set()
    page.goto(host.url + "examples/pyodide.html")
    expect(page.get_by_role("button")).to_be_enabled()
    page.goto(host.url + "examples/pyscript.html")
    expect(page.locator("pagelm-chat")).to_be_attached()


@pytest.mark.slow
def test_a_page_outside_the_folder_is_told_what_it_lacks(host, new_context):
    (host.folder.parent / "mine.html").write_text("<!doctype html><title>Mine</title>")
    page = new_context().new_page()
    page.goto(host.url + "../mine.html")
    with page.expect_console_message(lambda line: "no offline use and no threads" in line.text):
        Tab(page, host.url).run("None")


@pytest.mark.slow
def test_a_new_build_replaces_the_cached_one(host, new_context, monkeypatch):
    page = new_context().new_page()
    visit(page, host.url)
    (old_cache,) = page.evaluate(SITE_CACHES)
    page.evaluate("caches.open('pagelm-models')")
    page.evaluate("fetch('wllama/index.js').then((response) => response.text())")

    def assemble(*arguments, real=building.assemble, **options):
        site = real(*arguments, **options)
        return site | {
            "index.html": site["index.html"].read_bytes().replace(b"<html", b"<html data-new")
        }

    monkeypatch.setattr(building, "assemble", assemble)
    building.build(host.folder, None, report)
    visit(page, host.url)
    assert page.locator("html[data-new]").count()
    page.evaluate("async (old) => { while (await caches.has(old)); }", old_cache)
    assert len(page.evaluate(SITE_CACHES)) == 1
    assert page.evaluate("caches.has('pagelm-models')")

    host.is_down = True
    visit(page, host.url)
    assert page.evaluate("fetch('wllama/index.js').then((response) => response.ok)")
    assert page.locator("html[data-new]").count()


@pytest.mark.slow
def test_the_owners_page_works_offline_with_threads_its_packages_and_its_embeds(
    host, new_context, tmp_path
):
    wheel = write_wheel(tmp_path, "shop", requires=["pagelm"], source="NAME = 'Corner shop'")
    building.build(host.folder, None, report, packages=[str(wheel)])
    with running(FileHost()) as other:
        other.files["frame.html"] = Served(b"Elsewhere", headers={"Content-Type": "text/html"})
        files = {
            "shop/index.html": OWNERS_PAGE.replace("OTHER/", other.url),
            "shop/main.py": OWNERS_PYTHON,
            "shop/orders": "A service's answer",
            "plain.html": "<title>No pagelm here</title>",
        }
        (host.folder / "shop").mkdir()
        for name, content in files.items():
            (host.folder / name).write_text(content)
        page = new_context().new_page()
        page.goto(host.url + "shop/")
        expect(page).to_have_title("Corner shop")
        wait_until_kept(page)
        assert host.requested.count("shop/orders") == 1
        page.goto(host.url + "plain.html")
        assert not page.evaluate("crossOriginIsolated")

        (host.folder / "shop/main.py").write_text("import js, shop; js.document.title = 'Edited'")
        page.context.new_cdp_session(page).send("Network.clearBrowserCache")
        assert "Edited" in page.evaluate("fetch('shop/main.py').then((answer) => answer.text())")
        host.is_down = True
        page.context.new_cdp_session(page).send("Network.clearBrowserCache")
        page.goto(host.url + "shop/?offline")
        expect(page).to_have_title("Edited")
        assert page.evaluate("crossOriginIsolated")
        expect(page.frame_locator("iframe").locator("body")).to_have_text("Elsewhere")


@pytest.mark.slow
def test_a_page_on_another_origin_can_boot_from_the_server(host, new_context, site_url):
    (host.folder / "mine.html").write_text("<!doctype html><title>Mine</title>")
    page = new_context().new_page()
    page.goto(host.url + "mine.html")
    assert urlsplit(page.url).port != urlsplit(site_url).port

    tab = Tab(page, site_url)
    assert tab.run("from pagelm._browser.host import site_url; site_url()") == site_url
