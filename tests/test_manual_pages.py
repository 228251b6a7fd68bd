"""The manual's links lead somewhere, and its index leads everywhere."""

import posixpath
import re
from itertools import pairwise
from urllib.parse import urlsplit

import pytest

from manual import PAGES, ROOT, tokens


def inline(page):
    return [child for token in tokens(page) for child in token.children or ()]


def links(page):
    """Each link and picture within the repository, as a path from its root and an anchor."""
    for token in inline(page):
        if (address := token.attrGet("href") or token.attrGet("src")) is not None:
            url = urlsplit(address)
            if not url.scheme:
                path = posixpath.join(posixpath.dirname(page), url.path) if url.path else page
                yield posixpath.normpath(path), url.fragment


def anchors(page):
    """As GitHub makes them from the headings."""
    titles = [title for tag, title in pairwise(tokens(page)) if tag.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.content.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    broken = [
        (path, anchor)
        for path, anchor in links(page)
        if not (ROOT / path).exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_every_file_that_a_page_names_exists():
    pattern = r"(?<![\w/.])(?:pysrc|tests|web)/[\w/.-]*\w"
    named = {
        (page, path)
        for page in PAGES
        for path in re.findall(pattern, (ROOT / page).read_text(encoding="utf-8"))
    }
    assert sorted(each for each in named if not (ROOT / each[1]).exists()) == []


def test_every_page_that_the_code_names_exists():
    files = [*ROOT.glob("pysrc/**/*.py"), *ROOT.glob("web/**/*.js")]
    source = "".join(file.read_text(encoding="utf-8") for file in files)
    assert set(re.findall(r"docs/[\w-]+\.md", source)) - set(PAGES) == set()


def test_the_index_lists_every_page():
    listed = {path for path, _ in links("docs/README.md")}
    assert set(PAGES) - listed == {"README.md", "docs/README.md"}


def test_every_picture_is_shown():
    shown = {path for page in PAGES for path, _ in links(page)}
    assert {f"docs/pictures/{file.name}" for file in ROOT.glob("docs/pictures/*")} - shown == set()
