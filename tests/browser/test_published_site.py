"""A build on Debian's nginx, in Chromium and in Debian's Firefox, with real models and packages."""

import pytest

from browsers import TEST_MODEL, Tab, running, wait_until_kept
from firefox import firefox_page
from pagelm._site.cli import main
from pagelm._site.vendor import download_wheels
from static_hosts import SUB_PATH, PlainHost, debian_program, nginx
from wheels import write_distribution

pytestmark = pytest.mark.slow

# In JavaScript, because Playwright's locators do not reach a stock Firefox.
FIND = """async ([selector, words, action]) => {
  const roots = () => [document, ...[...document.querySelectorAll("*")].map((e) => e.shadowRoot)];
  const all = () => roots().flatMap((root) => [...(root?.querySelectorAll(selector) ?? [])]);
  const fits = (e) => e.checkVisibility() && (e.ariaLabel ?? e.textContent).includes(words);
  for (const deadline = Date.now() + 120_000; Date.now() < deadline; ) {
    const found = all().find((each) => fits(each) && !(action && each.disabled));
    if (found && action === "click") found.click();
    else if (found && action) {
      found.value = action;
      found.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    }
    if (found) return;
    await new Promise((done) => setTimeout(done, 100));
  }
  const shown = roots().map((root) => root?.querySelector("main, div")?.innerText);
  throw new Error(`No ${selector} says "${words}". ${shown.join(" ")}`);
}"""
OWN_PAGE = '<script type="module" src="pagelm.js"></script><pagelm-chat fallback></pagelm-chat>'


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("www")
    main(["build", str(root / SUB_PATH), "--model", TEST_MODEL, "--isolate"])
    (root / SUB_PATH / "own.html").write_text(OWN_PAGE)
    return root


@pytest.fixture(params=["chromium", "firefox"])
def page(request, tmp_path):
    if request.param == "chromium":
        context = request.getfixturevalue("new_context")()
        context.add_init_script("delete globalThis.LanguageModel")
        yield context.new_page()
    else:
        with firefox_page(debian_program("firefox-esr"), tmp_path / "profile") as page:
            yield page


def see(page, selector, words="", action=None):
    """Wait for such an element. `action` is "click", or a text to put in it."""
    page.evaluate(FIND, [selector, words, action])


def extract_the_shop(page, name):
    see(page, "textarea#input", action=f"{name}\nTotal 12.50")
    see(page, "button#run", "Extract", "click")
    see(page, "mark", name.split()[0])
    see(page, "#footer", "SmolLM2-135M")


@pytest.mark.needs_program
def test_nginx_under_a_sub_path_extracts_goes_offline_and_extracts_again(root, page, tmp_path):
    with nginx(root, tmp_path) as url:
        page.goto(url)
        see(page, "button", "Load open model", "click")
        for _ in range(3):
            see(page, "button", "Remove field 2", "click")
        extract_the_shop(page, "Harbour Cafe")
        wait_until_kept(page)
    log = (tmp_path / "access.log").read_text().splitlines()
    assert [line for line in log if line.split()[8] not in ("200", "304")] == []

    page.goto(url + "?offline")
    assert page.evaluate("() => crossOriginIsolated")
    see(page, "#model-about", "Ready")
    extract_the_shop(page, "Corner Bakery")


@pytest.mark.needs_program
@pytest.mark.parametrize("name", ["examples/pyscript.html", "examples/pyodide.html", "own.html"])
def test_a_page_works_offline_and_has_threads_after_one_visit(root, page, tmp_path, name):
    offer = ("button", "MB")  # Python shows the model's size.
    with nginx(root, tmp_path) as url:
        page.goto(url + name)
        see(page, *offer)
        wait_until_kept(page)
    page.goto(f"{url}{name}?offline")
    see(page, *offer)
    assert page.evaluate("() => crossOriginIsolated")


def test_real_packages_from_pypi_and_from_a_distribution_run(tmp_path, new_context):
    """Pyodide's own distribution is on no registry, so PyPI's compiled numpy stands in for it."""
    (folder := tmp_path / "pyodide").mkdir()
    download_wheels(["numpy==2.6.0rc1"], folder)
    write_distribution(folder, {next(folder.glob("*.whl")): []})
    with running(PlainHost(tmp_path)) as host:
        packages = ["--package", "numpy", "--package", "python-slugify==8.0.4"]
        main(["build", str(host.folder), *packages, "--distribution", str(folder)])
        (host.folder / "mine.html").write_text("<!doctype html><title>Mine</title>")
        tab = Tab(new_context().new_page(), host.url)
        source = "import numpy, slugify; [int(numpy.arange(5).sum()), slugify.slugify('Über uns')]"
        for _ in ("first visit", "from the snapshot"):
            tab.page.goto(host.url + "mine.html")
            assert tab.run(source) == [10, "uber-uns"]
