"""The tutorial, from its build to the page that it publishes under a sub-path of a plain host."""

import shutil

import pytest
from playwright.sync_api import expect

import tutorial
from browsers import TEST_MODEL, running, wait_until_kept
from pagelm.testing import language_model_script
from static_hosts import PlainHost

EXPENSE = {"shop": "Harbour Cafe", "day": "2026-03-14", "total": 10.3}


@pytest.fixture
def host(tmp_path):
    with running(PlainHost(tmp_path / "www")) as host:
        shutil.move(tutorial.build_site(tmp_path, TEST_MODEL), host.folder)
        yield host


def test_the_page_lists_an_expense(host, new_context):
    tutorial.add_own_python(host.folder)
    page = new_context().new_page()
    page.add_init_script(language_model_script(EXPENSE, {"label": "food"}))
    page.goto(host.url)
    tutorial.extract_receipt(page)
    expect(page.locator("mark")).to_have_text(["Harbour Cafe", "14 March 2026", "10.30"])
    expect(page.locator("#expenses li")).to_have_text("2026-03-14, Harbour Cafe: 10.30 for food")


@pytest.mark.slow
def test_with_a_real_model_it_takes_an_edit_and_then_works_offline(host, new_context):
    page = new_context().new_page()
    page.goto(host.url)
    page.get_by_role("button", name="Load open model").click()
    tutorial.extract_receipt(page)
    expect(page.get_by_role("button", name="Copy JSON")).to_be_visible()

    tutorial.add_own_python(host.folder)
    for host.is_down in (False, True):
        page.reload()
        tutorial.extract_receipt(page)
        expect(page.locator("#expenses li")).to_contain_text("2026-03-14")
        wait_until_kept(page)
