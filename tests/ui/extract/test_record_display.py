import re

from pagelm import Schema, Span
from pagelm._extraction.doubt import Evidence
from pagelm.ui._extract.record_display import RecordDisplay

SCHEMA = Schema(
    {
        "type": "object",
        "properties": {"a/b": {"type": "integer"}, "name": {"type": "string"}},
        "required": ["a/b", "name"],
        "maxProperties": 0,
        "additionalProperties": False,
    }
)


def field(markup, path):
    return re.search(f'data-path="{path}">(.*?)</div>', markup)[1]


def test_each_problem_shows_once_and_beside_its_field():
    value = {"a/b": "x", "extra": 1}
    markup = RecordDisplay(value, ["a/b", "name"], SCHEMA.problems(value)).draw()
    assert "is not of type" in field(markup, "/a~1b")
    assert "required" in field(markup, "/name")
    assert "not allowed" in field(markup, "/extra")
    assert markup.count("problem") == 4


def test_zero_and_false_are_values():
    markup = RecordDisplay({"n": 0, "b": False}).draw()
    assert ">0<" in field(markup, "/n")
    assert ">false<" in field(markup, "/b")


def test_an_amount_has_the_decimals_of_its_text_in_a_record_and_in_a_table():
    text, spans = "1.204,50 € for 3", {"/sum": Span(0, 8), "/count": Span(15, 16)}
    value = {"sum": 1204.5, "count": 3.0}
    markup = RecordDisplay(value, evidence=Evidence(spans), text=text).draw()
    assert ">1204.50<" in field(markup, "/sum")
    assert ">3<" in field(markup, "/count")
    found = Evidence({"/0/sum": spans["/sum"], "/0/count": None})
    markup = RecordDisplay([value], evidence=found, text=text).draw()
    assert ">1204.50<" in markup
    assert 'class="doubtful" data-path="/0/count" title="Not in the text"' in markup


def test_only_a_low_confidence_or_a_value_that_the_text_lacks_is_marked():
    value = {"low": None, "edge": 1, "unknown": 2, "lacking": 3, "empty": ""}
    spans = {"/edge": Span(0, 1), "/unknown": Span(2, 3), "/lacking": None, "/empty": None}
    found = Evidence.of(value, spans, {"/low": 0.799, "/edge": 0.8, "/unknown": None})
    markup = RecordDisplay(value, evidence=found).draw()
    assert sorted(found.doubts) == ["/lacking", "/low"]
    assert "Only 79% sure" in field(markup, "/low")
    assert "Not in the text" in field(markup, "/lacking")
    assert markup.count("badge") == 2
