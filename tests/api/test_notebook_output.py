"""What a notebook shows, and what its users pass in. tests/browser has the real notebooks."""

import sys
from contextlib import contextmanager
from xml.etree.ElementTree import fromstring

import pytest

import pagelm
import pagelm.notebook
from pagelm import Extraction, Span
from pagelm._api import extract_many
from pagelm.testing import ScriptedModel

NAMED = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}


def model_saying(*replies):
    return pagelm.get_model(backend=ScriptedModel(*replies))


def shown(result):
    return fromstring(result._repr_html_())


def test_overlapping_values_are_marked_and_all_text_stays_text():
    text = '<b>Ada & Co</b>, "London"'
    output = {"firm": "Ada & Co", '"><i>': "Ada", "city": "<Paris>", "tax": None}
    spans = {"/firm": Span(3, 11), '/"><i>': Span(3, 6), "/city": None}
    html = shown(Extraction(output, spans, {"/firm": 0.9, "/tax": None}, text))
    assert "".join(html.find("pre").itertext()) == text
    marks = [(mark.text, mark.get("title")) for mark in html.iter("mark")]
    assert marks == [("Ada", '/"><i>, /firm'), (" & Co", "/firm")]
    assert [["".join(cell.itertext()) for cell in row] for row in html.find("table")][1:] == [
        ["/firm", '"Ada & Co"', "in the text, 90% sure"],
        ['/"><i>', '"Ada"', "in the text"],
        ["/city", '"<Paris>"', "not in the text"],
        ["/tax", "null", ""],
    ]


def test_what_was_not_read_or_not_used_is_shown():
    text = "Tea 2\n<Cake> 3\nMilk 1"
    html = shown(Extraction([], {}, {}, text, read=(Span(0, 14),), unused=(Span(6, 14),)))
    assert html.find("p").text == "Only 14 of the text's 21 characters were read."
    assert html.findall("pre")[1].text == "<Cake> 3"
    assert shown(Extraction([], {}, {}, text, read=(Span(0, 5), Span(6, 21)))).find("p") is None


async def test_of_a_long_document_only_what_is_near_the_evidence_is_shown():
    document = await pagelm.read_document(b"word " * 2000 + b"Ada")
    html = shown(await model_saying({"name": "Ada"}).extract_with_evidence(document, NAMED))
    assert html.find("pre/mark").text == "Ada"
    assert html.find("pre/em").text.strip() == "[9,200 more characters]"


async def test_a_batch_advances_the_bar_and_a_missing_cell_is_one_failed_row(monkeypatch):
    seen = []

    @contextmanager
    def progress(total):
        yield lambda done, failed: seen.append((done, failed, total))
        seen.append("closed")

    monkeypatch.setattr(extract_many, "show_progress", progress)
    batch = model_saying({"name": "Ada"}).extract_many([float("nan"), "To Ada"], NAMED)
    missing, found = [result async for result in batch]
    assert seen == [(1, 1, 2), (2, 1, 2), "closed"]
    assert shown(missing).text == "TypeError: The text must be a str, not float."
    assert shown(found).find("pre/mark").text == "Ada"


def test_a_whole_table_is_refused_with_advice():
    class DataFrame(dict):
        columns = property(dict.keys)

    with pytest.raises(TypeError, match=r'not a whole DataFrame.*table\["text"\]'):
        model_saying().extract_many(DataFrame(text=["To Ada"]), NAMED)


async def test_connect_says_what_kind_of_python_it_needs(monkeypatch):
    with pytest.raises(pagelm.UnavailableError, match="does not run in a browser"):
        await pagelm.notebook.connect()
    monkeypatch.setattr(sys, "platform", "emscripten")
    with pytest.raises(pagelm.UnavailableError, match="not a notebook"):
        await pagelm.notebook.connect()
