"""Real Chromium against the real server. Browsers are shared, and every context is fresh."""

import functools

import pytest
from playwright.sync_api import expect, sync_playwright

from browsers import BLANK, FAST_LINK, Tab, launch, report, running, site_server
from pagelm._site.vendor import npm_install

# Generous, because a passing test never waits this long and the machine may be busy.
PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def server():
    """A test may add pages of its own to `server.site`, as name -> bytes."""
    with running(site_server()) as server:
        yield server


@pytest.fixture(scope="session")
def site_url(server):
    return server.url


@pytest.fixture(scope="session")
def axe_source():
    modules = npm_install({"axe-core": "4.14.1"}, report)
    return (modules / "axe-core/axe.min.js").read_text(encoding="utf-8")


# Playwright keeps an event loop running in this thread, which async tests elsewhere cannot share.
@pytest.fixture(scope="package")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="package")
def browser_with(playwright):
    """Gives the browser for a tuple of command-line flags."""
    return functools.cache(functools.partial(launch, playwright))


@pytest.fixture
def new_context(browser_with):
    """Gives a fresh profile. The options are those of Playwright's `new_context`."""
    contexts = []

    def new_context(flags=(), fast_link=True, **options):
        context = browser_with(tuple(flags)).new_context(**options)
        context.set_default_timeout(PATIENCE_MS)
        if fast_link:
            context.add_init_script(FAST_LINK)
        contexts.append(context)
        return context

    yield new_context
    for context in contexts:
        context.close()


@pytest.fixture
def open_page(new_context, site_url):
    """Gives a `Tab`. Pass another tab's `page.context` for a second tab of the same profile."""

    def open_page(path=BLANK, flags=(), init_script=None, context=None, boot=True):
        page = (context or new_context(flags)).new_page()
        if init_script:
            page.add_init_script(init_script)
        page.goto(site_url + path)
        tab = Tab(page, site_url)
        if boot:
            tab.run("None")
        return tab

    return open_page
