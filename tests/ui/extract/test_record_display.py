import re

from pagelm import Schema, Span
from pagelm.ui._base.records import highlighted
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
    markup = highlighted("<abcdef", [Span(2, 5), None, Span(1, 3), Span(3, 4)])
    assert re.sub("<.*?>", "", markup) == "&lt;abcdef\n"
    assert "".join(re.findall(">(\\w+)</mark", markup)) == "abcd"
