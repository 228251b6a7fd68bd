import re

from pagelm import Schema, Span
from pagelm.ui._base.evidence import Evidence, highlighted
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


def test_overlapping_spans_repeat_no_text():
    markup = highlighted(
        "<abcdef", {Span(2, 5): "plain", Span(1, 3): "plain", Span(3, 4): "active"}
    )
    assert re.sub("<.*?>", "", markup) == "&lt;abcdef\n"
    assert "".join(re.findall(">(\\w+)</mark", markup)) == "abcd"
    assert re.findall('"active"[^>]*>(\\w+)', markup) == ["c"]


def test_only_a_low_confidence_or_a_value_that_the_text_lacks_is_marked():
    value = {"low": None, "edge": 1, "unknown": 2, "lacking": 3, "empty": ""}
    spans = {"/edge": Span(0, 1), "/unknown": Span(2, 3), "/lacking": None, "/empty": None}
    found = Evidence.of(value, spans, {"/low": 0.799, "/edge": 0.8, "/unknown": None})
    markup = RecordDisplay(value, evidence=found).draw()
    assert sorted(found.doubts) == ["/lacking", "/low"]
    assert "Only 79% sure" in field(markup, "/low")
    assert "Not in the text" in field(markup, "/lacking")
    assert markup.count("badge") == 2
